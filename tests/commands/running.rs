//! Runs a command, and checks what it says.

use std::process::Command;

use serde_json::Value;

use crate::support::{command, process};

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

pub fn run(arguments: &[&str]) -> Ran {
    Ran::of(command().args(arguments))
}

/// The standard output of a run that must succeed.
#[track_caller]
pub fn output(arguments: &[&str]) -> String {
    process::run(command().args(arguments))
}

/// The error of a run that must fail and print nothing else.
#[track_caller]
pub fn refusal(arguments: &[&str]) -> String {
    let ran = run(arguments);
    assert!(ran.code != 0 && ran.stdout.is_empty(), "{ran:?}");
    ran.stderr
}

/// The apiservers of `report --format json`.
#[track_caller]
pub fn reported(arguments: &[&str]) -> Vec<Value> {
    whole_report(arguments)["apiservers"]
        .as_array()
        .unwrap()
        .clone()
}

#[track_caller]
pub fn whole_report(arguments: &[&str]) -> Value {
    let text = output(&[&["report", "--format=json"], arguments].concat());
    serde_json::from_str(&text).unwrap()
}

/// Fails unless `text` has each of `parts`, in order. Runs of white space count as one space.
#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    let squeezed = text.split_whitespace().collect::<Vec<_>>().join(" ");
    parts.iter().fold(squeezed.as_str(), |rest, part| {
        match rest.split_once(part) {
            Some((_, after)) => after,
            None => panic!("no {part:?} at its place in:\n{text}"),
        }
    });
}
