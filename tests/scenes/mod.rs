//! Plays the scenes in `alerts/scenes` through the real follower, and gives its scrapes to promtool.
//! `alerts/scenes/README.md` explains how to write and run them.

mod advice;
mod apiserver;
mod cast;
mod collector;
mod exporter;
mod labels;
mod logs;
mod manifest;
#[allow(dead_code)]
#[path = "../support/otlp.rs"]
mod otlp;
mod outcome;
mod promtool;
mod rules;
mod scene;
mod scene_file;
mod series;
mod stage;
mod times;
mod words;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, thread};

use rules::Rules;
use scene::Scene;
use scene_file::SceneFile;
use words::Words;

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn scene_files() -> Vec<SceneFile> {
    SceneFile::all_in(&in_project("alerts/scenes"))
}

fn rules() -> Rules {
    let path = env::var("RULES").unwrap_or("alerts/rules.yaml".to_owned());
    Rules::read(&in_project(&path))
}

#[test]
fn every_alert_fires_in_a_scene_or_in_a_case_about_up() {
    let files = scene_files();
    let cases = fs::read_to_string(in_project("alerts/tests/up.yaml")).unwrap();
    let mut alerts = rules().alerts;
    alerts.retain(|(name, severity)| {
        let mut scenes = files.iter().flat_map(|file| &file.scenes);
        !scenes.any(|scene| outcome::has_alert(&scene.expected, name, severity))
            && !cases.contains(&format!("labels: '{{alertname=\"{name}\""))
    });
    assert!(alerts.is_empty(), "these never fire: {alerts:?}");
}

#[test]
fn the_advice_of_every_alert_that_a_managed_cluster_can_get_is_checked() {
    let files = scene_files();
    let mut alerts = rules().alerts;
    alerts.retain(|(name, severity)| {
        let scenes = files.iter().flat_map(|file| &file.scenes);
        let mut managed = scenes.filter(|scene| scene.is_managed());
        let fires = managed.any(|scene| outcome::has_alert(&scene.expected, name, severity));
        fires != advice::needs_managed_scene(name, severity)
    });
    assert!(
        alerts.is_empty(),
        "the managed scenes and tests/scenes/advice.rs disagree on {alerts:?}"
    );
}

#[test]
#[ignore = "needs promtool, from scripts/install-tools"]
fn every_scene_fires_the_alerts_that_it_expects() {
    let (files, rules) = (scene_files(), rules());
    let words = Words::read(&in_project("alerts/scenes/words.txt"));
    let filter = env::var("SCENE").unwrap_or_default();
    let scenes = files.iter().flat_map(|file| &file.scenes);
    let scenes: Vec<_> = scenes.filter(|it| it.title().contains(&filter)).collect();
    assert!(!scenes.is_empty(), "no scene's name holds {filter:?}");

    let results = on_all_cores(&scenes, |scene| check(scene, &words, &rules));
    let updates = env::var_os("UPDATE_GOLDEN").is_some();
    let (mut failures, mut changed) = (Vec::new(), Vec::new());
    for (scene, result) in scenes.iter().zip(results) {
        let (title, expected) = (scene.title(), &scene.expected);
        let Some((actual, faults)) = result else {
            failures.push(format!("{title}\ncannot be played; see its panic above\n"));
            continue;
        };
        failures.extend(faults.iter().map(|fault| format!("{title}\n{fault}\n")));
        if actual != *expected && updates {
            changed.push((title, actual));
        } else if actual != *expected {
            failures.push(format!("{title}\nexpected:\n{expected}actual:\n{actual}"));
        }
    }
    files.iter().for_each(|file| file.update(&changed));
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

/// Returns what fired, and what is wrong with its descriptions.
fn check(scene: &Scene, words: &Words, rules: &Rules) -> (String, Vec<String>) {
    let input = series::for_promtool(&stage::play(scene, words), rules);
    let test = promtool::Test {
        scene,
        rules,
        input,
    };
    let firings = test.firings();
    if let Some(directory) = env::var_os("SCENE_TESTS") {
        test.save(&firings, Path::new(&directory));
    }
    let faults = advice::faults(scene, &firings);
    (outcome::in_words(scene, &firings), faults)
}

/// A scene that panics gives `None`. Each has a thread of its name, so that the panic names it.
fn on_all_cores<T: Send>(scenes: &[&Scene], work: impl Fn(&Scene) -> T + Sync) -> Vec<Option<T>> {
    let next = AtomicUsize::new(0);
    let results = parking_lot::Mutex::new(Vec::from_iter(scenes.iter().map(|_| None)));
    let take = || {
        let index = next.fetch_add(1, Ordering::Relaxed);
        scenes.get(index).map(|scene| (index, scene))
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let Some((index, scene)) = take() {
                    let result = thread::scope(|scope| {
                        let thread = thread::Builder::new().name(scene.title());
                        thread.spawn_scoped(scope, || work(scene)).unwrap().join()
                    });
                    results.lock()[index] = result.ok();
                }
            });
        }
    });
    results.into_inner()
}
