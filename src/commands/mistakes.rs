//! Says in one line what is wrong with a command line, and what to type instead.

use std::path::Path;

use clap::error::{ContextKind, ErrorKind};

const PATH_FLAGS: [&str; 3] = ["--log.path", "--audit.path", "--etcd.path"];
const FILE_COMMANDS: [&str; 3] = ["report", "replay", "backfill"];

/// `words` are the arguments that `error` refuses.
pub(super) fn explain(error: &clap::Error, words: &[String]) -> String {
    if let Some(advice) = advice(error, words) {
        return format!("error: {advice}");
    }
    let text = error.to_string();
    let paragraphs = text
        .split("\n\n")
        .filter(|part| !part.starts_with("Usage:") && !part.starts_with("For more"));
    let paragraphs: Vec<_> = paragraphs
        .map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    format!("{} (see --help)", paragraphs.join("; "))
}

/// For a file that is given in the wrong way.
fn advice(error: &clap::Error, words: &[String]) -> Option<String> {
    let stray = match error.kind() {
        ErrorKind::UnknownArgument => error.get(ContextKind::InvalidArg),
        _ => error.get(ContextKind::InvalidSubcommand),
    };
    let stray = stray?.to_string();
    let words: Vec<&str> = words.iter().flat_map(|word| flag_and_value(word)).collect();
    let command = *words.first()?;
    if FILE_COMMANDS.contains(&command) {
        let flag = words.iter().position(|word| *word == stray);
        let flag = flag.filter(|_| PATH_FLAGS.contains(&stray.as_str()))?;
        let file = words.get(flag + 1).map_or("FILE", |it| without_name(it));
        return Some(format!(
            "{command} takes files as arguments: {command} {file}"
        ));
    }
    if !looks_like_a_file(&stray) {
        return None;
    }
    let expanded = (words.windows(3)).find(|it| PATH_FLAGS.contains(&it[0]) && it[2] == stray);
    Some(match expanded {
        Some([flag, ..]) => format!("{flag} takes one pattern; quote it: {flag} '*.log'"),
        _ => r#"to summarise this file, run "report FILE"; to follow it, give --log.path FILE"#
            .to_owned(),
    })
}

/// Makes two words of `--flag=value`.
fn flag_and_value(word: &str) -> impl Iterator<Item = &str> {
    word.splitn(if word.starts_with("--") { 2 } else { 1 }, '=')
}

/// The file in `NAME=FILE`.
fn without_name(value: &str) -> &str {
    let named = value.split_once('=').filter(|_| !Path::new(value).exists());
    named.map_or(value, |(_, file)| file)
}

/// Any other word is a misspelt command or flag, for which clap has a suggestion.
fn looks_like_a_file(word: &str) -> bool {
    !word.starts_with('-') && (word.contains(['.', '/']) || Path::new(word).is_file())
}
