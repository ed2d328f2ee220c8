use json_patch::PatchOperation;
use serde_json::{Value, json};

use super::{Encoder, Restored, journal, version1};
use crate::bytes::checksum;
use crate::config::Config;
use crate::metrics::Extent;

/// Made up, so that every field has a value of its own.
const VERSION_1: &str = include_str!("../../tests/fixtures/state/version-1-every-field.json");
/// The same apiserver's progress in version 2.
const VERSION_2: &str = include_str!("../../tests/fixtures/state/version-2-every-field.json");

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// The progress of the only apiserver, as the next save has it.
fn saved_again(mut restored: Restored) -> Value {
    let (_, (progress, mut store)) = restored.apiservers.pop_first().unwrap();
    let apiservers = [("name", progress, &mut store)].into_iter();
    let save = Encoder::default().encode(Extent::Whole, apiservers, &mut restored.own);
    let lines = std::io::read_to_string(flate2::read::GzDecoder::new(&save.unwrap().bytes[..]));
    let progress = |line| parsed(line).get("progress").cloned();
    lines.unwrap().lines().find_map(progress).unwrap()
}

fn from_version_1(state: &str) -> Value {
    saved_again(version1::read(state, &Config::default()).unwrap())
}

fn from_version_2(progress: &str) -> Value {
    let line = json!({"apiserver": "name", "progress": parsed(progress), "added_later": {}});
    saved_again(journal::read_lines(line.to_string().as_bytes(), &Config::default()).unwrap())
}

/// `found` may have more fields, since the schema may gain some.
#[track_caller]
fn assert_has(found: &Value, expected: &Value) {
    let changes = json_patch::diff(expected, found).0;
    let is_loss = |change: &&PatchOperation| !matches!(change, PatchOperation::Add(_));
    assert_eq!(changes.iter().find(is_loss), None);
}

/// What version 3 keeps of a progress of version 2, with these fields changed.
fn migrated(version_2: &str, changes: Value) -> Value {
    let mut progress = parsed(version_2);
    let file = &mut progress["logs"][0]["files"][0];
    let fingerprint = json!({"head": null, "head_length": 4, "head_checksum": checksum(b"head")});
    json_patch::merge(file, &fingerprint);
    progress["bursts"][0]["labels"] = 0.into();
    let unfinished = progress["unfinished"].as_array_mut().unwrap();
    unfinished.remove(0);
    (unfinished[..2].iter_mut()).for_each(|line| line["bytes"] = "".into());
    json_patch::merge(&mut progress, &changes);
    progress
}

#[test]
fn every_field_of_version_1_survives() {
    assert_has(&from_version_1(VERSION_1), &migrated(VERSION_2, json!({})));
}

#[test]
fn the_fields_that_version_1_has_gained_survive() {
    let mut state = VERSION_1.to_owned();
    for (neighbour, gained) in [
        ("has_line_feeds", r#""is_json": false"#),
        ("serving", r#""minor_version": 36, "is_verbose": true"#),
        ("is_first_boot", r#""is_bootstrapped": true"#),
        ("latest", r#""awaits_storage": false, "failed_list": 7"#),
        ("wordings", r#""key": 9"#),
    ] {
        let key = format!("\"{neighbour}\"");
        assert_eq!(state.matches(&key).count(), 1);
        state = state.replace(&key, &format!("{gained}, {key}"));
    }
    let expected = migrated(
        VERSION_2,
        json!({
            "format": {"is_json": false},
            "process": {
                "minor_version": 36,
                "is_verbose": true,
                "readiness": {"is_bootstrapped": true, "awaits_storage": false, "failed_list": 7},
            },
        }),
    );
    assert_has(&from_version_1(&state), &expected);
}

#[test]
fn every_field_of_versions_2_and_3_survives() {
    let run = |phase: &str| {
        json!({
            "phase": phase, "has_start": true, "start": 1, "end": 2, "version": "v1", "records": 3, "period": [4, 5],
            "milestones": {"serving": 6, "caches_synced": 7, "ready": 8},
            "visible": {"tls_handshake": false, "trace": true},
            "reason": "hung", "detail": "failing check etcd", "message": "no answer", "is_ready_confirmed": true,
            "heaviest": {"period": [1, 2], "clients": [{"user": "a", "user_agent": "b", "requests": 3, "time": 4, "is_exact": true}]},
        })
    };
    let origin = json!({"voice": "neighbour"});
    let part = |part: &str| json!({"part": part, "bytes": "eA==", "origin": origin});
    let mut progress = migrated(
        VERSION_2,
        json!({
            "audit": {"resources": ["widgets"], "feed": "without_reads", "has_unmarked_events": true, "last_request": 1},
            "format": {
                "has_audit_events": true, "instance": "YQ==", "file": {"envelope": "CRI", "dump_section": "Yg=="},
                "alias": 1, "is_etcds": true, "has_heard_etcd": true, "cut_event": [2, true, 3], "has_line_ends": [true, false],
            },
            "earlier_runs": (["no_start_seen", "starting", "ready", "stopped"].map(run)),
            "process": {
                "etcd_address": "etcd:2379", "revived": 1, "last_record": 2, "failed_checks": [["etcd"], 3], "oom_in_unit": 4,
                "has_listened": true, "has_answered": true, "is_known_unready": true, "livez_failing": [5, 6],
                "serving_address": "[::]:6443", "is_k3s": true, "told_to_stop": 6, "has_exited": true,
                "doubted": {"words": "panic", "reason": "panic", "detail": "a", "message": "b", "clock": 7, "at": 8, "is_complete": true},
            },
            "etcd_member": {
                "id": 1, "is_embedded": true, "last_line": 2, "started": 3, "stop": [4, 5], "is_stopped": true, "death": "corrupt",
                "defragmenting_since": 6, "last_late_heartbeat": 7, "has_peer_certificate_fault": true, "waits": {"1": 2},
                "episodes": [{"cause": "quota", "period": [1, 2], "lines": 3, "is_over": true}],
                "leadership": {"latest": 1, "leaderless_since": 2, "is_unanswered": true, "is_joining": true, "former": 3, "change": [4, 5]},
                "peers": [{"id": 1, "absence": [2, 3], "departure": "cut", "is_back": true, "is_counted": true}],
            },
            "standing": {"state": "starting", "since": 7, "failing_checks": ["etcd"]},
            "outside": {
                "boot_id": "a", "oom_count": ["b", 8], "probe_url": "c", "has_reached": true,
                "verdict": {"state": "unready", "since": 9, "failing_checks": ["etcd"]},
                "incidents": [{"reason": "signal", "period": [1, 2], "is_certain": true, "evidence": "d"}],
            },
            "doubtful_run": {"phase": "unclean_exit", "noticed": 9},
            "unfinished": (["split_line", "record", "held_line"].map(part)),
            "bursts": [{"metric": "etcd_client_errors_total", "labels": 10, "has_other_clock": true}],
        }),
    );
    let more_of_file = json!({"head_time": 11, "resume_at": 12});
    json_patch::merge(&mut progress["logs"][0]["files"][0], &more_of_file);
    assert_has(&from_version_2(&progress.to_string()), &progress);
    assert_has(&from_version_2(VERSION_2), &migrated(VERSION_2, json!({})));
}

#[test]
fn what_a_later_release_added_does_not_cost_the_rest() {
    let expected = migrated(&VERSION_2.replace("etcd_full", "other"), json!({}));
    let later = |state: &str| {
        let later = (state.replace("\"has_worked\"", "\"added_later\": [1], \"has_worked\""))
            .replace("etcd_full", "added_later");
        assert_eq!(later.matches("added_later").count(), 2);
        later
    };
    assert_has(&from_version_1(&later(VERSION_1)), &expected);
    assert_has(&from_version_2(&later(VERSION_2)), &expected);
}

#[test]
fn a_time_that_could_overflow_is_brought_within_range() {
    let (mut progress, far) = (parsed(VERSION_2), i64::MAX);
    let process = json!({
        "began": far, "last_words": ["panic", far], "livez_failing": [far, far], "doubted": {"clock": far},
        "readiness": {"latest": far, "failed_check": {"at": far}},
    });
    json_patch::merge(&mut progress["process"], &process);
    let saved = from_version_2(&progress.to_string()).to_string();
    assert!(!saved.contains(&far.to_string()), "{saved}");
}

/// Replaces each word of the state in turn.
#[test]
fn no_unknown_word_discards_a_state() {
    let text = crate::bytes::pattern(r#"("[a-zA-Z0-9_-]+")\s*[,\]}]"#);
    for (state, read) in [
        (VERSION_1, from_version_1 as fn(&str) -> Value),
        (VERSION_2, from_version_2),
    ] {
        let words: Vec<_> = (text
            .captures_iter(state.as_bytes())
            .filter_map(|found| found.get(1)))
        .collect();
        assert!(words.len() > 10);
        for word in words {
            let mut state = state.to_owned();
            state.replace_range(word.range(), "\"nonsense\"");
            assert_eq!(
                read(&state)["logs"][0]["files"][0]["offset"],
                25,
                "{word:?}"
            );
        }
    }
}
