//! What the commands say of the files and the lines that they do not read.

use serde_json::json;

use crate::copies::opening;
use crate::logs::*;
use crate::running::*;

fn bundle() -> Folder {
    let folder = Folder::new();
    folder.write("api.log", &opening(9));
    folder.write("api.log.bak", &opening(5));
    folder.write("who\x1b[2J.log", &tls(50, "10.0.0.9"));
    for at in 1000..3000 {
        folder.write(&format!("objects/{at}.yaml"), "kind: Pod\n");
    }
    folder
}

#[test]
fn report_groups_the_files_by_reason_and_names_a_few() {
    let folder = bundle();
    let text = output(&["report", &folder.path("")]);
    assert_says(
        &text,
        &[
            "Set aside who\u{fffd}[2J.log: nothing in its first lines shows which program wrote it",
            "api.log.bak: it is a copy",
            "objects/1000.yaml: no line in it looks like kube-apiserver's. Likewise objects/1001.yaml,",
            "and 1,995 more",
        ],
    );
    let files = &whole_report(&[&folder.path("")])["set_aside"]["files"];
    let sizes = |at: usize| {
        json!([
            files[at]["count"],
            files[at]["paths"].as_array().unwrap().len()
        ])
    };
    assert_eq!(
        [0, 1, 2].map(sizes),
        [json!([1, 1]), json!([1, 1]), json!([2000, 20])]
    );
    assert_eq!(files[1]["paths"], json!([folder.path("api.log.bak")]));
}

#[test]
fn the_other_commands_warn_only_of_what_may_be_missed() {
    let folder = bundle();
    for command in ["replay", "backfill"] {
        let warnings = run(&[command, &folder.path("")]).stderr;
        assert_says(
            &warnings,
            &["set aside", "[2J.log", "give it as an argument"],
        );
        assert_eq!(warnings.matches("set aside").count(), 1, "{warnings}");
    }
}

#[test]
fn an_audit_log_in_a_form_that_is_not_read_is_warned_of() {
    let folder = Folder::new();
    folder.write("api.log", &opening(9));
    let legacy = "2024-03-05T10:00:00.5Z AUDIT: id=\"1f\" ip=\"10.0.0.1\" method=\"get\"\n";
    folder.write("requests", legacy);
    let warnings = run(&["replay", &folder.path("")]).stderr;
    assert_says(&warnings, &["set aside", "requests", "legacy text format"]);
}

#[test]
fn a_directory_without_a_log_is_warned_of_beside_one_that_has_one() {
    let folder = Folder::new();
    folder.write("cp1/api.log", &opening(9));
    folder.write("cp2/notes.txt", "nothing to see\n");
    let warnings = run(&["replay", &folder.path("cp1"), &folder.path("cp2")]).stderr;
    assert_says(&warnings, &["cp2: no file in it is an apiserver's log"]);
}

const ETCD_JSON: &str = r#"{"level":"warn","ts":"2024-03-05T10:00:01.5Z","caller":"wal/wal.go:805","msg":"slow fdatasync","took":"1.2s"}"#;
const ETCD_TEXT: &str =
    "2024-03-05 10:00:01.500000 W | wal: sync duration of 1.2s, expected less than 1s";

#[test]
fn etcds_log_is_read_as_a_members_whatever_its_name() {
    for line in [ETCD_JSON, ETCD_TEXT] {
        let folder = Folder::new();
        let api = folder.write("a.log", &opening(9));
        let etcd = folder.write("kube-apiserver.log", &format!("{line}\n{line}\n"));
        for arguments in [&["report", &folder.path("")][..], &["report", &api, &etcd]] {
            let text = output(arguments);
            assert_says(&text, &["in the logs of 1 apiserver and 1 etcd member"]);
            assert!(!text.contains("Set aside"), "{text}");
        }
        assert!(reported(&[&etcd]).is_empty());
    }
}

#[test]
fn report_counts_the_lines_that_it_set_aside_and_the_others_warn_of_doubtful_ones() {
    let (folder, own) = (Folder::new(), without_timestamps(&opening(0)));
    let tagged = |tag: &str, line: &str| format!("Mar  5 10:00:00 cp1 {tag}[7]: {line}\n");
    let handshake = "I0305 10:00:01.000000       7 log.go:172] http: TLS handshake error from 10.0.0.1:4000: EOF";
    let mut lines = Vec::from_iter(own.lines().map(|line| tagged("k3s", line)));
    lines.extend([
        tagged("k3s", handshake),
        tagged("sshd", "Connection closed").repeat(3),
    ]);
    let log = folder.write("syslog", &lines.concat());
    assert_says(
        &output(&["report", &log]),
        &[
            "Set aside 3 lines: another program wrote them",
            "1 line: they are TLS errors",
        ],
    );
    let first = &whole_report(&[&log])["set_aside"]["lines"][0];
    let expected = json!({"apiserver": log, "reason": "another program wrote them", "count": 3});
    assert_eq!(first, &expected);
    for command in ["replay", "backfill"] {
        let warnings = run(&[command, &log]).stderr;
        assert_says(
            &warnings,
            &["lines set aside because they are TLS errors", ": 1"],
        );
        assert_eq!(warnings.matches("set aside").count(), 1, "{warnings}");
    }
}

#[test]
fn nothing_is_listed_when_everything_is_read() {
    let folder = Folder::new();
    let log = folder.write("api.log", &opening(9));
    assert!(!output(&["report", &log]).contains("Set aside"));
    assert_eq!(
        whole_report(&[&log])["set_aside"],
        json!({"files": [], "lines": []})
    );
}
