//! A file of scenes, whose expectations can be rewritten in place.

use std::fs;
use std::path::{Path, PathBuf};

use super::outcome;
use super::scene::{HEADING, Scene};

pub(super) struct SceneFile {
    path: PathBuf,
    /// Each is a scene or a comment. Blank lines part them.
    paragraphs: Vec<String>,
    pub scenes: Vec<Scene>,
}

fn is_scene(paragraph: &str) -> bool {
    !paragraph.lines().all(|line| line.starts_with('#'))
}

impl SceneFile {
    pub(super) fn all_in(directory: &Path) -> Vec<Self> {
        let entries = fs::read_dir(directory).unwrap();
        let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
        paths.retain(|path| path.extension().is_some_and(|it| it == "scenes"));
        paths.sort();
        paths.into_iter().map(Self::read).collect()
    }

    fn read(path: PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap();
        let paragraphs = text.split("\n\n").map(|it| it.trim().to_owned() + "\n");
        let paragraphs: Vec<_> = paragraphs.collect();
        let file = path.file_stem().unwrap().to_str().unwrap();
        let scenes = paragraphs.iter().filter(|it| is_scene(it));
        let scenes: Vec<_> = scenes.map(|text| Scene::parse(file, text)).collect();
        for (index, scene) in scenes.iter().enumerate() {
            let is_new = scenes[..index].iter().all(|it| it.name != scene.name);
            assert!(is_new, "{file} has {HEADING}{} twice", scene.name);
        }
        Self {
            path,
            paragraphs,
            scenes,
        }
    }

    /// Takes the titles of scenes, of any file, each with its new expectations.
    pub(super) fn update(&self, changed: &[(String, String)]) {
        let mut paragraphs = self.paragraphs.clone();
        let texts = paragraphs.iter_mut().filter(|it| is_scene(it));
        for (text, scene) in texts.zip(&self.scenes) {
            if let Some((_, actual)) = changed.iter().find(|(title, _)| *title == scene.title()) {
                let lines = text.split_inclusive('\n');
                let kept: String = lines.filter(|it| !outcome::is_expectation(it)).collect();
                *text = kept + actual;
            }
        }
        if paragraphs != self.paragraphs {
            fs::write(&self.path, paragraphs.join("\n")).unwrap();
        }
    }
}
