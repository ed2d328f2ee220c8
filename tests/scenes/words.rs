//! The vocabulary in `words.txt`, which turns a scene's short words into basic actions.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

pub(super) struct Words {
    /// By a name of one or two words.
    actions: HashMap<String, Vec<String>>,
    phrases: HashMap<String, String>,
}

impl Words {
    pub(super) fn read(path: &Path) -> Self {
        let (mut actions, mut phrases) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        let (text, mut name) = (fs::read_to_string(path).unwrap(), "");
        for line in (text.lines()).filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if let Some(action) = line.strip_prefix("  ") {
                let body = actions.entry(name.to_owned()).or_default();
                body.push(action.to_owned());
            } else if let Some((name, phrase)) = line.split_once(" = ") {
                phrases.insert(name.to_owned(), phrase.to_owned());
            } else {
                name = line;
            }
        }
        Self { actions, phrases }
    }

    pub(super) fn expand(&self, action: &str) -> Vec<String> {
        let words = Vec::from_iter(action.split(' '));
        if let Some(Ok(count)) = words[0].strip_suffix('x').map(str::parse) {
            return vec![self.expand(&words[1..].join(" ")); count].concat();
        }
        let definition = [2, 1].into_iter().find_map(|length| {
            let (name, arguments) = words.split_at_checked(length)?;
            Some((self.actions.get(&name.join(" "))?, arguments))
        });
        let Some((body, arguments)) = definition else {
            return vec![self.with_phrases(action)];
        };
        let fill = |line: &String| {
            let numbered = arguments.iter().zip(1..);
            let line = numbered.fold(line.clone(), |line, (argument, number)| {
                line.replace(&format!("${number}"), argument)
            });
            assert!(!line.contains('$'), "{action:?} lacks an argument");
            self.expand(&line)
        };
        body.iter().flat_map(fill).collect()
    }

    fn with_phrases(&self, text: &str) -> String {
        let Some((before, rest)) = text.split_once('<') else {
            return text.to_owned();
        };
        let (name, after) = rest.split_once('>').unwrap();
        let phrase = self.phrases.get(&format!("<{name}>"));
        let phrase = phrase.unwrap_or_else(|| panic!("words.txt lacks <{name}>"));
        before.to_owned() + &self.with_phrases(phrase) + &self.with_phrases(after)
    }
}
