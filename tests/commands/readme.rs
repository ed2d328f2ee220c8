//! The output that the README shows is what its commands print.

use crate::logs::ROOT;
use crate::support::{Exporter, command, eventually};

const README: &str = include_str!("../../README.md");

/// What follows `opening`, to the end of its code block.
fn block_after(opening: &str) -> &'static str {
    let (_, rest) = README.split_once(opening).unwrap();
    rest.split_once("```").unwrap().0
}

#[test]
fn its_first_command_serves_the_lines_shown() {
    let flags = block_after("cargo run -- ").lines().next().unwrap();
    let exporter = Exporter::spawn(command().current_dir(ROOT).args(flags.split(' ')));
    let shown: Vec<_> = block_after("```text\n").lines().collect();
    assert!(shown.len() >= 5, "{shown:?}");
    for line in shown {
        eventually(|| {
            let (_, metrics) = exporter.get("/metrics");
            let is_served = metrics.lines().any(|served| served == line);
            is_served.then_some(()).ok_or(format!("no {line}"))
        });
    }
}

#[test]
fn its_report_is_real() {
    let block = block_after("$ apiserver-log-exporter ");
    let (arguments, shown) = block.split_once('\n').unwrap();
    let mut report = command();
    report.current_dir(ROOT).args(arguments.split(' '));
    let printed = report.output().unwrap().stdout;
    let (printed, shown) = (
        String::from_utf8(printed).unwrap(),
        shown.trim_end_matches("…\n"),
    );
    assert!(
        shown.lines().count() > 10 && printed.starts_with(shown),
        "{printed}"
    );
}
