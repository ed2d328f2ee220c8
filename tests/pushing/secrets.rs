//! No part of an audit event's body, and no other program's line, waits on disk.

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::json;

use crate::receiver::*;
use crate::support::audit::{REQUESTS, SECRET};
use crate::support::secrets::{event_in_pieces, leaks, seeds};

const NOWHERE: [&str; 0] = [];
const NOT_UNDERSTOOD: &str = "exporter_otlp_dropped_lines_total{reason=\"not_understood\"}";

/// The body of a record, given its text and whether that ends its line.
type Wrap = fn(&str, bool) -> String;

#[test]
fn no_part_of_a_body_is_kept_wherever_its_event_and_its_request_end() {
    let wraps: [(Wrap, bool); 4] = [
        (|text, _| text.to_owned(), false),
        (
            |text, _| format!("{} cp1 kube-apiserver[1]: {text}", Timestamp::now()),
            false,
        ),
        (
            |text, is_last| {
                format!(
                    "{} stdout {} {text}",
                    Timestamp::now(),
                    if is_last { 'F' } else { 'P' }
                )
            },
            true,
        ),
        (
            |text, is_last| {
                let log = format!("{text}{}", if is_last { "\n" } else { "" });
                json!({"log": log, "stream": "stdout", "time": Timestamp::now()}).to_string()
            },
            true,
        ),
    ];
    for (wrap, marks_pieces) in wraps {
        let receiver = Receiver::start(&[AT_ONCE, "--web.show-messages"]);
        let mut in_one_request = 0;
        for (errors, seed) in (1..).zip(seeds(40)) {
            let rng = &mut Rng::with_seed(seed);
            let pieces = event_in_pieces(rng);
            let wrapped = |(at, piece): (usize, &String)| wrap(piece, at + 1 == pieces.len());
            let mut texts = Vec::from_iter(pieces.iter().enumerate().map(wrapped));
            texts.push(wrap(TLS_ERROR, true));
            let records = Vec::from_iter(texts.iter().map(|text| (seconds_ago(0), text.as_str())));
            let (first, second) = records.split_at(rng.usize(..records.len()));
            in_one_request += u32::from(first.is_empty() || second.len() == 1);
            for request in [first, second] {
                receiver.push(&lines(request));
            }
            let metrics = receiver.wait_for(&[(TLS_ERRORS, errors)]);
            assert!(
                !marks_pieces || metrics.sum(REQUESTS).unwrap_or(0.0) >= in_one_request.into(),
                "seed {seed}"
            );
            assert_eq!(
                leaks(receiver.exporter(), &receiver.path("state")),
                NOWHERE,
                "seed {seed}: {texts:#?}"
            );
        }
    }
}

#[test]
fn a_line_is_kept_only_as_a_record_or_a_part_of_one() {
    let receiver = Receiver::start(&[AT_ONCE]);
    let of_sudo = format!("Mar  2 10:00:00 cp1 sudo[7]: COMMAND=etcdctl --password={SECRET}");
    let of_kubelet = format!("Mar  2 10:00:00 cp1 kubelet[8]: {START} {SECRET}");
    let with_a_stray = format!("{TLS_ERROR}\n{SECRET}");
    // A shipper may have trimmed the lines of a value.
    let failure = [
        "E0302 10:00:03.000000       1 run.go:74] \"command failed\" err=<",
        "listen tcp 0.0.0.0:6443: bind: address already in use",
        ">",
    ];
    let texts = [
        &[&*of_sudo, &of_kubelet, SECRET, &with_a_stray][..],
        &failure,
    ]
    .concat();
    receiver.push(&lines(&Vec::from_iter(
        texts.into_iter().map(|text| (seconds_ago(0), text)),
    )));
    let death = "fatal_events_total{reason=\"port_in_use\"}";
    receiver.wait_for(&[(TLS_ERRORS, 1), (death, 1), (NOT_UNDERSTOOD, 3)]);
    assert_eq!(leaks(receiver.exporter(), &receiver.path("state")), NOWHERE);
}
