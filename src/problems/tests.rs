//! The limits of the memory. What it makes fire is tested by the scenes in `alerts/`.

use serde_json::{Value, json};

use super::{Kind, Problem, Problems, Situation};
use crate::config::Config;
use crate::detect::{CurrentState, Signal, State};
use crate::labels::OVERFLOW;
use crate::time::{DAY, HOUR, MINUTE, Micros, SECOND};

const START: Micros = 20_000 * DAY;

fn fail_webhook(problems: &mut Problems, name: &str, at: Micros) {
    let labels = [name, "closed", "timeout"].map(str::as_bytes);
    let config = Config::default();
    problems.note_labels(Signal::WebhookFailure, &labels, at, &config.reading(at));
}

/// Lets the time pass from `first` to `last` in this `state`, and gives the open problems then.
fn watch(problems: &mut Problems, state: State, first: Micros, last: Micros) -> Vec<Problem> {
    let state = CurrentState {
        state,
        since: Some(first),
        failing_checks: Vec::from_iter((state == State::Unready).then(|| "etcd".to_owned())),
    };
    let periods = Config::default().periods;
    for now in (first..=last).step_by(5 * SECOND as usize) {
        problems.watch(&Situation::at(now, &state, periods));
    }
    problems
        .judge(&Situation::at(last, &state, periods))
        .open_problems()
}

#[test]
fn a_flood_of_names_is_one_more_problem_until_old_ones_make_room() {
    let mut problems = Problems::default();
    problems.limit_to(20);
    (0..1000).for_each(|name| fail_webhook(&mut problems, &name.to_string(), START));
    let open = watch(&mut problems, State::Ready, START, START);
    assert_eq!(open.len(), 21);
    assert!(open.iter().any(|problem| problem.subject == OVERFLOW));

    fail_webhook(&mut problems, "later", START + HOUR);
    let open = watch(&mut problems, State::Ready, START + HOUR, START + HOUR);
    assert_eq!(
        Vec::from_iter(open.iter().map(|it| &it.subject[..])),
        ["later"]
    );
}

#[test]
fn a_name_that_is_no_plain_text_is_one_problem_and_stays_text() {
    let mut problems = Problems::default();
    let name = format!("\x1b[2J\n{}", "w".repeat(1000));
    (0..3).for_each(|minute| fail_webhook(&mut problems, &name, START + minute * MINUTE));
    let now = START + 2 * MINUTE;
    let [problem] = &watch(&mut problems, State::Ready, now, now)[..] else {
        panic!("{problems:?}");
    };
    assert_eq!(problem.duration, Some(2 * MINUTE));
    assert!(problem.subject.len() <= 253 && !problem.subject.contains(char::is_control));
}

#[test]
fn a_step_of_the_clock_is_no_time_down() {
    let mut problems = Problems::default();
    watch(&mut problems, State::Stopped, START, START + 30 * SECOND);
    let later = START + HOUR;
    let open = watch(&mut problems, State::Stopped, later, later + 20 * SECOND);
    assert_eq!(
        (open[0].kind, open[0].duration),
        (Kind::Down, Some(30 * SECOND))
    );
}

#[test]
fn a_healthy_apiserver_has_nothing_new_to_save() {
    let mut problems = Problems::default();
    watch(&mut problems, State::Unready, START, START + MINUTE);
    watch(
        &mut problems,
        State::Ready,
        START + MINUTE,
        START + 5 * MINUTE,
    );
    let saved = problems.saved();
    watch(
        &mut problems,
        State::Ready,
        START + 5 * MINUTE,
        START + 10 * MINUTE,
    );
    assert_eq!(problems.saved(), saved);
}

#[test]
fn a_start_is_saved_only_once_it_is_long() {
    let state = CurrentState {
        state: State::Starting,
        since: Some(START),
        failing_checks: Vec::new(),
    };
    let (mut problems, periods) = (Problems::default(), Config::default().periods);
    let is_saved = |second: &Micros| {
        problems.watch(&Situation {
            is_probed: true,
            ..Situation::at(START + second * SECOND, &state, periods)
        })
    };
    assert_eq!(Vec::from_iter((0..=80).filter(is_saved)), [60, 70, 80]);
}

/// Each number in `saved` becomes `number`, as far as its type allows.
fn with_every_number(saved: &Value, number: i64) -> Value {
    match saved {
        Value::Number(_) => number.into(),
        Value::Array(all) => all.iter().map(|it| with_every_number(it, number)).collect(),
        Value::Object(all) => (all.iter().map(|(key, it)| {
            (
                key,
                with_every_number(
                    it,
                    if key == "count" {
                        number.max(0)
                    } else {
                        number
                    },
                ),
            )
        }))
        .collect(),
        other => other.clone(),
    }
}

/// As the state has it. These names must never change.
fn saved() -> Value {
    let outage = json!({"level": MINUTE, "peak": 3 * MINUTE, "calm": 0});
    let long_ago = json!([1, 2]);
    let fault = json!({"first": START - 9 * MINUTE, "last": START, "burst_began": START, "longest_burst": 0});
    json!({
        "failures": [{"kind": "webhook_closed", "subject": "w", "reason": "dns", "at": START, "seen": START, "opened": START, "fault": fault}],
        "conditions": [{"kind": "unreadable", "subject": "", "began": START, "ended": null}],
        "starts": {
            "latest": {"at": START, "seen": START, "time_to_ready": SECOND, "is_explained": true, "was_failing": true},
            "lost": [START], "ready": START, "stopped": START,
        },
        "outages": {"watched": [START, START], "down": outage, "starting": outage, "unready": outage, "checks": [["etcd", outage]]},
        "amounts": {
            "traced_etcd": {}, "audited_etcd": {}, "throttled": {}, "abandoned": {}, "abandoned_before": {},
            "handshakes_visible_since": START,
        },
        "etcd": {
            "calls": {
                "dials": [{"address": "etcd:2379", "reason": "dns", "period": long_ago, "failing_for": 1}],
                "failed": long_ago, "leaderless": long_ago,
            },
            "harm": long_ago, "covered": long_ago,
            "diagnosis": {"verdict": "stopped", "member": "a1", "address": "etcd:2379", "period": long_ago},
            "outage": {"period": long_ago, "is_over": true, "has_paged": true},
        },
        "backlog": {"news_since": START, "last_read": START},
        "chronicle": {
            "entries": [{
                "program": "etcd", "happening": "fault", "reason": "slow_disk", "subject": "s", "period": long_ago,
                "count": 2, "took": 3, "words": "w",
            }],
            "first_line": START, "address": "::1", "control_plane": "c", "is_failing": true, "is_overdue": true, "is_dead": true,
        },
    })
}

#[test]
fn every_saved_field_survives_and_a_later_kind_costs_nothing_else() {
    let problems: Problems = serde_json::from_value(saved()).unwrap();
    assert_eq!(serde_json::to_value(problems.saved()).unwrap(), saved());

    let later = saved().to_string().replace("unreadable", "added_later");
    let mut problems: Problems = serde_json::from_str(&later).unwrap();
    problems.forget_old(START);
    let open = watch(&mut problems, State::Ready, START, START);
    let kinds = Vec::from_iter(open.iter().map(|problem| problem.kind));
    assert_eq!(kinds, [Kind::Down, Kind::Unready, Kind::WebhookClosed]);
}

#[test]
fn no_saved_number_overflows() {
    for number in [i64::MIN, -1, 0, i64::MAX] {
        let mut problems: Problems =
            serde_json::from_value(with_every_number(&saved(), number)).unwrap();
        problems.rewind(START);
        fail_webhook(&mut problems, "w", START);
        for state in [State::Starting, State::Unready, State::Dead] {
            let open = watch(&mut problems, state, START, START + MINUTE);
            assert!(open.iter().any(|problem| problem.subject == "w"));
        }
    }
}
