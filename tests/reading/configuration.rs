//! Named networks, custom rules, and files that are refused.

use crate::fixtures;
use crate::replay::{Replay, assert_refused, replay};
use crate::support::command;

pub fn tls_errors(peers: impl IntoIterator<Item: std::fmt::Display>) -> String {
    let line = |peer| {
        format!(
            "I0302 10:00:00.000000       1 log.go:172] http: TLS handshake error from {peer}:4001: EOF\n"
        )
    };
    peers.into_iter().map(line).collect()
}

/// The page's example, and its list of defaults.
fn documented() -> [&'static str; 2] {
    let blocks = include_str!("../../docs/configuration.md")
        .split("```yaml\n")
        .skip(1);
    let blocks: Vec<_> = blocks
        .map(|block| block.split_once("```").unwrap().0)
        .collect();
    blocks.try_into().unwrap()
}

#[test]
fn the_longest_prefix_names_a_network() {
    let config = "
        subnets: {ipv4_prefix: 16, ipv6_prefix: 48}
        networks:
          all: [10.0.0.0/8, '2001:db8::/32']
          load-balancer: [10.0.3.0/28, '2001:db8:3::/64']
          one host: [10.0.3.5]";
    let peers = [
        "10.0.3.4",
        "[::ffff:10.0.3.4]",
        "10.0.3.5",
        "10.0.3.16",
        "[2001:db8:3::1]",
        "[2001:db8:3:1::1]",
        "192.0.2.7",
    ];
    Replay::with_config(config)
        .metrics(tls_errors(peers))
        .assert(&[
            (
                r#"tls_handshake_errors_total{subnet="10.0.0.0/16",network="load-balancer"}"#,
                2,
            ),
            (
                r#"tls_handshake_errors_total{subnet="10.0.0.0/16",network="one host"}"#,
                1,
            ),
            (
                r#"tls_handshake_errors_total{subnet="10.0.0.0/16",network="all"}"#,
                1,
            ),
            (
                r#"tls_handshake_errors_total{subnet="2001:db8:3::/48",network="load-balancer"}"#,
                1,
            ),
            (
                r#"tls_handshake_errors_total{subnet="2001:db8:3::/48",network="all"}"#,
                1,
            ),
            (
                r#"tls_handshake_errors_total{subnet="192.0.0.0/16",network="unknown"}"#,
                1,
            ),
        ]);
}

#[test]
fn the_documented_example_counts_what_it_says() {
    let log = fixtures::text("signals/webhook-denials-are-no-failures.log")
        + "E0302 10:00:00.000000       1 timeout.go:140] \"Post-timeout activity\" logger=\"UnhandledError\" timeElapsed=\"2ms\" method=\"GET\" path=\"/api\" result=null\n"
        + &tls_errors(["10.0.3.5", "10.0.3.99"]);
    let metrics = Replay::with_config(documented()[0]).metrics(log);
    metrics.assert(&[
        (r#"webhook_denials_total{webhook="a.example"}"#, 1),
        (
            r#"post_timeout_activity_seconds_bucket{method="GET",le="0.01"}"#,
            1,
        ),
        (r#"tls_handshake_errors_total{network="load-balancer"}"#, 1),
        (r#"tls_handshake_errors_total{network="nodes"}"#, 1),
    ]);
    assert_eq!(
        metrics.sum("post_timeout_activity_seconds_sum"),
        Some(0.002)
    );
}

#[test]
fn the_documented_defaults_and_an_empty_file_change_nothing() {
    let log = fixtures::text("recorded/1.34.3-text-recommended/apiserver.log");
    for config in [
        documented()[1],
        "",
        "# nothing yet\n",
        "networks:\nrules:\nlimits:\n",
    ] {
        let replayed = Replay {
            flags: &["--year=2025"],
            config: Some(config),
        };
        assert_eq!(
            replayed.metrics(&log).samples,
            replay(&log).samples,
            "{config}"
        );
    }
}

#[test]
fn a_rule_sees_the_decoded_message_and_claims_its_errors() {
    let config = r#"
        rules:
          - {name: any_total, pattern: '^"Sync failed" err="(?<cause>\w+)'}
          - {name: errors_total, pattern: '^"Sync failed"', severity: [error]}
          - {name: in_file_total, pattern: '^"Sync failed"', file: sync.go}
          - {name: waited_seconds, pattern: 'waited (?<time>[^"]+)', value: time, buckets: [1, 100]}"#;
    let log = r#"E0302 10:00:00.000000       1 sync.go:1] "Sync failed" err="busy, waited 1m30s"
2025-03-02T10:00:01Z stderr F W0302 10:00:01.000000       1 sync.go:1] "Sync failed" err="busy, waited 0.5"
{"ts":1740909602000,"caller":"pkg/other.go:1","msg":"Sync failed","err":"gone, waited long"}
E0302 10:00:03.000000       1 sync.go:1] about "Sync failed" err="busy"
"#;
    let metrics = Replay::with_config(config).metrics(log);
    metrics.assert(&[
        (r#"any_total{cause="busy"}"#, 2),
        (r#"any_total{cause="gone"}"#, 1),
        ("errors_total", 2),
        ("in_file_total", 2),
        (r#"waited_seconds_bucket{le="1"}"#, 1),
        ("waited_seconds_count", 2),
        ("unrecognized_errors_total", 1),
    ]);
    assert_eq!(metrics.sum("waited_seconds_sum"), Some(90.5));
}

#[test]
fn a_rule_gives_way_to_a_built_in_metric_and_says_so() {
    let config = r#"
        rules:
          - {name: starts_total, pattern: '^http'}
          - {name: custom_starts_total, pattern: '^never'}
          - {name: time_to_ready_seconds_count_total, pattern: '^http'}
          - {name: records, pattern: ':(?<port>\d+)', value: port}"#;
    let output = Replay::with_config(config).output(tls_errors(["192.0.2.7"]));
    crate::replay::metrics_of(&output).assert(&[
        ("starts_total", 0),
        ("records_total", 1),
        ("custom_starts_total", 0),
        ("custom_custom_starts_total", 1),
        ("custom_time_to_ready_seconds_count_total", 1),
        ("custom_records_count", 1),
    ]);
    let said = crate::replay::stderr(&output);
    assert_eq!(said.matches("has taken the name").count(), 3, "{said}");
    assert!(said.contains("is apiserver_log_custom_records;"), "{said}");
}

#[test]
fn a_file_saved_on_windows_is_read() {
    let directory = tempfile::tempdir().unwrap();
    let (config, log) = (
        directory.path().join("config.yaml"),
        fixtures::path("formats/docker.log"),
    );
    let text = "\u{feff}networks:\r\n  büro: [192.0.2.0/24]\r\n";
    for bytes in [
        text.into(),
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    ] {
        std::fs::write(&config, bytes).unwrap();
        let output = command()
            .args(["replay", "--config.file"])
            .args([&config, &log])
            .output();
        crate::replay::metrics_of(&output.unwrap())
            .assert(&[(r#"tls_handshake_errors_total{network="büro"}"#, 1)]);
    }
}

#[test]
fn a_bad_file_is_refused_with_its_line_and_the_cause() {
    let second_rule =
        |rule: &str| format!("rules:\n  - {{name: a_total, pattern: a}}\n  - {{{rule}}}\n");
    let cases = [
        ("networks: {}\nlimitz: {}\n".to_owned(), 2, "limitz"),
        (
            "limits:\n  line_bytes: 1000\n  line_bytes: 2000\n".to_owned(),
            3,
            "duplicate",
        ),
        ("limits:\n\tline_bytes: 1000\n".to_owned(), 2, "tab"),
        (
            "limits:\n  label_bytes: 99\n  line_bytes: 1MB\n".to_owned(),
            3,
            "whole number",
        ),
        (
            "subnets:\n  ipv6_prefix: 64\n  ipv4_prefix: 33\n".to_owned(),
            3,
            "between 0 and 32",
        ),
        (
            "buckets:\n  trace: [1]\n  time_to_ready: [2, 1]\n".to_owned(),
            3,
            "rising",
        ),
        (
            "networks:\n  a:\n    - 10.0.0.0/8\n    - 10.0.0.0/33\n".to_owned(),
            4,
            "10.0.0.0/33",
        ),
        (
            "networks:\n  a: [10.0.0.0/8]\n  b: [10.0.0.0/8]\n".to_owned(),
            3,
            r#"in both "a" and "b""#,
        ),
        (
            second_rule("name: b_total, pattern: '('"),
            3,
            "unclosed group",
        ),
        (second_rule("name: b_total"), 3, "pattern"),
        (
            second_rule("name: b_total, pattern: b, file: server/logs.go"),
            3,
            "without a directory",
        ),
        (
            second_rule("name: b_total, pattern: b, file: 'logs.go:41'"),
            3,
            "or a line",
        ),
        (second_rule("name: b, pattern: b"), 3, "ends in _total"),
        (
            second_rule("name: b-c_total, pattern: b"),
            3,
            "letters, digits and underscores",
        ),
        (second_rule("name: a_total, pattern: b"), 3, "taken"),
        (second_rule("name: a_count_total, pattern: b"), 3, "taken"),
        (
            second_rule("name: b_total, pattern: '(?<le>.)'"),
            3,
            r#""le" cannot be"#,
        ),
        (
            second_rule("name: b_total, pattern: b, severity: [loud]"),
            3,
            r#""loud" is not one of"#,
        ),
        (
            second_rule("name: b, pattern: b, value: took"),
            3,
            r#"no group named "took""#,
        ),
        (
            second_rule("name: b_total, pattern: b, buckets: [1]"),
            3,
            "need a `value`",
        ),
    ];
    let mut wrong = Vec::new();
    for (config, line, cause) in cases {
        let output = Replay::with_config(&config).output(tls_errors(["192.0.2.7"]));
        assert_refused(&output, &["config.yaml"]);
        let message = crate::replay::stderr(&output);
        // The parser's own wording is for programmers.
        assert!(!message.contains("Options"), "{message}");
        if !message.contains(&format!("line {line}")) || !message.contains(cause) {
            wrong.push(format!("not line {line}, {cause}: {message}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
