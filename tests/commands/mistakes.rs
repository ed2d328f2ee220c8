//! A wrong command line gets one line that says what to type.

use crate::running::run;

#[track_caller]
fn answer(line: &str) -> String {
    let ran = run(&line.split(' ').collect::<Vec<_>>());
    assert_eq!((ran.code, ran.stderr.lines().count()), (2, 1), "{ran:?}");
    ran.stderr
}

#[test]
fn a_bare_file_is_told_both_ways_to_read_it() {
    for line in [
        "kube-apiserver.log",
        "logs/",
        "--state.dir state a.log",
        "check a.log",
    ] {
        assert_eq!(
            answer(line),
            "error: to summarise this file, run \"report FILE\"; to follow it, give --log.path FILE\n"
        );
    }
}

#[test]
fn a_pattern_that_the_shell_expanded_is_told_to_be_quoted() {
    for (line, flag) in [
        ("--log.path a.log b.log", "--log.path"),
        ("--log.path=a.log b.log c.log", "--log.path"),
        ("check --log.path a.log b.log", "--log.path"),
        ("--log.path a.log --audit.path b.log c.log", "--audit.path"),
    ] {
        assert_eq!(
            answer(line),
            format!("error: {flag} takes one pattern; quote it: {flag} '*.log'\n")
        );
    }
}

#[test]
fn a_command_for_saved_logs_shows_its_file_as_an_argument() {
    for (line, command, file) in [
        ("report --log.path api.log", "report", "api.log"),
        ("replay --log.path=cp1=api.log", "replay", "api.log"),
        ("backfill a.log --audit.path b.log", "backfill", "b.log"),
        ("report --log.path", "report", "FILE"),
    ] {
        assert_eq!(
            answer(line),
            format!("error: {command} takes files as arguments: {command} {file}\n")
        );
    }
}

#[test]
fn a_misspelling_still_gets_the_right_word() {
    for (line, word) in [
        ("reprot a.log", "'report'"),
        ("--log.pth a.log", "'--log.path'"),
        ("report --log.timezon UTC a.log", "'--log.timezone'"),
        ("--log.level verbose", "debug, info, warn, error"),
    ] {
        assert!(answer(line).contains(word), "{line}");
    }
}
