//! What `completions` prints, and that a shell can use it.

use std::process::Command;

use crate::running::output;
use crate::support::{BINARY, process};

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = output(&["completions", shell]);
        for word in ["backfill", "state.dir", "since"] {
            assert!(script.contains(word), "{shell} lacks {word}");
        }
    }
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_a_flag() {
    let script = r#"
        source <("$0" completions bash)
        read -ra words <<<"$(complete -p apiserver-log-exporter)"
        COMP_WORDS=(apiserver-log-exporter report --sin) COMP_CWORD=2
        "${words[-2]}" apiserver-log-exporter --sin report
        echo "${COMPREPLY[@]}""#;
    assert_eq!(
        process::run(Command::new("bash").args(["-c", script, BINARY])),
        "--since\n"
    );
}
