//! `--log.level` sets how much the exporter itself says.

use crate::running::run;
use crate::support::{Exporter, repository};

#[test]
fn each_level_leaves_out_what_is_less_severe() {
    let directory = tempfile::tempdir().unwrap();
    let other = directory.path().join("empty.log");
    std::fs::write(&other, "").unwrap();
    let log = repository("examples/kube-apiserver.log");
    let files = [log.to_str().unwrap(), other.to_str().unwrap()];
    let said = |level: &[&str]| {
        let ran = run(&[&["backfill"], level, &files].concat());
        assert_eq!(ran.code, 0, "{}", ran.stderr);
        ["INFO", "WARN"].map(|word| ran.stderr.contains(word))
    };
    assert_eq!(said(&[]), [true, true]);
    assert_eq!(said(&["--log.level=info"]), [true, true]);
    assert_eq!(said(&["--log.level=warn"]), [false, true]);
    assert_eq!(said(&["--log.level=error"]), [false, false]);
}

#[test]
fn debug_tells_of_each_save() {
    let state = tempfile::tempdir().unwrap();
    let log = repository("examples/kube-apiserver.log");
    let exporter = Exporter::start(&[
        format!("--log.path={}", log.display()),
        format!("--state.dir={}", state.path().display()),
        "--log.level=debug".to_owned(),
    ]);
    exporter.scrape();
    exporter.wait_for_stderr("bytes of state");
}
