//! Exports read as the log inside them does, whatever their columns are called.

use jiff::Timestamp;
use serde_json::json;

use crate::fixtures;
use crate::replay::{Replay, assert_refused, replay, summary};
use crate::support::recorded::{self, Line};

/// Every row has its time, so the reader's zone must not matter.
const IN_TOKYO: Replay = Replay {
    flags: &["--log.timezone=Asia/Tokyo"],
    config: None,
};
const START: &str = "I0302 10:00:00.000000       1 server.go:148] Version: v1.29.4";
const DEATH: &str = "panic: send on closed channel";

fn lines() -> Vec<Line> {
    let mut lines = recorded::lines(&fixtures::path("recorded/1.22.4-text/apiserver.log"));
    // Not every form has finer times.
    for line in &mut lines {
        line.time = Timestamp::from_second(line.time.as_second()).unwrap();
    }
    lines
}

/// In `row`, a word in capitals stands for a cell, and one with `%` for the time in that form.
fn table(header: &str, row: &[&str], separator: u8, lines: &[Line]) -> Vec<u8> {
    let header = header.replace(',', &char::from(separator).to_string());
    let mut writer = csv::WriterBuilder::new()
        .delimiter(separator)
        .from_writer(header.into_bytes());
    for line in lines {
        let cells = row.iter().map(|cell| match *cell {
            "LINE" => line.text.clone(),
            "NANOSECONDS" => line.time.as_nanosecond().to_string(),
            form => line.time.strftime(form).to_string(),
        });
        writer.write_record(cells).unwrap();
    }
    writer.into_inner().unwrap()
}

#[test]
fn any_header_and_any_separator_give_the_logs_own_events_and_times() {
    const ISO: &str = "%FT%TZ";
    let lines = lines();
    let timestamped = (lines.iter()).map(|line| format!("{} {}\n", line.time, line.text));
    let expected = summary(&IN_TOKYO.metrics(String::from_iter(timestamped)), &[]);
    #[rustfmt::skip]
    let forms: &[(&str, &[&str])] = &[
        ("TIMESTAMP,MESSAGE\n", &[ISO, "LINE"]),
        ("@timestamp,@message\n", &["%F %T.000", "LINE"]),
        ("Date,Host,Service,Content\n", &[ISO, "\"cp1\"", "\"kube-apiserver\"", "LINE"]),
        ("\"_raw\",\"_time\",host\n", &["LINE", "%FT%T.000+0000", "cp1"]),
        ("labels,Time,Line,tsNs\n", &[r#"{"pod":"a","container":"kube-apiserver"}"#, "%F 00:00:00", "LINE", "NANOSECONDS"]),
        ("TimeGenerated [UTC],Message\n", &["%-m/%-d/%Y, %-I:%M:%S.000 %p", "LINE"]),
        ("Exported logs\n\nTime,Level,Eintrag\n", &[ISO, "info", "LINE"]),
        ("Zeit,Eintrag\n", &["%F %T UTC", "LINE"]),
        ("", &[ISO, "LINE"]),
        ("", &["LINE", "%s"]),
        ("", &["EVENTS", "1999999999000", "LINE", "%s000"]),
        ("", &["7", ISO, "LINE", "stderr"]),
    ];
    for (header, row) in forms {
        for separator in *b",;\t|" {
            let found = summary(
                &IN_TOKYO.metrics(table(header, row, separator, &lines)),
                &[],
            );
            assert_eq!(found, expected, "{header:?} {row:?} {separator}");
        }
    }
}

#[test]
fn spaces_after_separators_and_other_names_for_the_time_change_nothing() {
    let lines = lines();
    let read = |header: &str, row: fn(&Line) -> String| {
        let rows = String::from_iter(lines.iter().map(|line| row(line) + "\n"));
        summary(&IN_TOKYO.metrics(header.to_owned() + &rows), &[])
    };
    let expected = read("", |line| format!("{} {}", line.time, line.text));
    let padded =
        |line: &Line| format!("{}, cp1, \"{}\"", line.time, line.text.replace('"', "\"\""));
    assert_eq!(read("Time, Host, Message\n", padded), expected);
    let entry = |line: &Line| json!({"Timestamp": line.time, "Message": line.text}).to_string();
    assert_eq!(read("", entry), expected);
}

#[test]
fn a_table_without_the_log_is_refused_with_that_cause() {
    let table = table("Time,Host,Count\n", &["%FT%TZ", "cp1", "3"], b',', &lines());
    assert_refused(&IN_TOKYO.output(table), &["no column holds"]);
    let empty_column = "Time,Message\n2025-03-02T10:00:00Z,\n";
    assert_refused(&IN_TOKYO.output(empty_column), &["no column holds"]);
}

#[test]
fn a_table_may_have_one_column() {
    let path = fixtures::path("recorded/1.29.4-json/no-etcd.log");
    let table = table("@message\n", &["LINE"], b',', &recorded::lines(&path));
    let plain = replay(std::fs::read(path).unwrap());
    assert_eq!(summary(&replay(table), &[]), summary(&plain, &[]));
}

#[test]
fn text_in_a_message_or_in_another_column_is_no_row() {
    let fatal = "F0302 10:00:02.000000       1 main.go:1] forged";
    let row = format!("2025-03-02T10:00:02Z,{fatal}");
    for log in [
        format!("Mar  2 09:00:00 cp1 sshd[3]: Invalid user ,{row}\n{START}\n"),
        format!("{START} ,{row}\n{START}\n"),
        format!("2025-03-02T10:00:00Z stderr F {START} ,{row}\n"),
        format!("time,agent,message\n2025-03-02T10:00:00Z,a,{START}\n{row},a message\n"),
    ] {
        let found = replay(&log).sum("fatal_events_total");
        assert_eq!(found, Some(0.0), "{log}");
    }
}

#[test]
fn a_column_of_hosts_or_pods_keeps_apiservers_and_other_programs_apart() {
    for (header, [a, b, other]) in [
        ("_time,host,source,_raw\n", ["cp1,x", "cp2,x", ""]),
        ("", ["cp1", "cp2", ""]),
        ("Time,Pod Name,Line\n", ["cp1", "cp2", "kube-scheduler-cp1"]),
    ] {
        let rows = [(a, START), (b, START), (b, DEATH), (other, DEATH)];
        let rows = (rows.iter().filter(|(name, _)| !name.is_empty()))
            .map(|(name, line)| format!("2025-03-02T10:00:00Z,{name},{line}\n"));
        let found = replay(header.to_owned() + &String::from_iter(rows));
        assert_eq!(found.values("starts_total").len(), 2, "{header}");
        found
            .of("test.log/cp1")
            .assert(&[("fatal_events_total", 0)]);
        found
            .of("test.log/cp2")
            .assert(&[("fatal_events_total", 1)]);
    }
}

#[test]
fn equal_names_in_two_clusters_are_two_apiservers() {
    const TIME: &str = "2025-03-02T10:00:00Z";
    type Entry = fn(&str, &str) -> String;
    #[rustfmt::skip]
    let forms: [(&str, &str, Entry); 6] = [
        ("", "/europe-west1", |cluster, line| {
            let labels = json!({"cluster_name": cluster, "component_location": "europe-west1", "component_name": "apiserver"});
            json!({"textPayload": line, "timestamp": TIME, "resource": {"labels": labels}}).to_string()
        }),
        ("resource.labels.cluster_name,resource.labels.component_location,textPayload\n", "/europe-west1", |cluster, line| {
            format!("{cluster},europe-west1,{line}")
        }),
        ("", "/kube-apiserver-cp1", |cluster, line| {
            let labels = json!({"cluster": cluster, "namespace": "kube-system", "pod": "kube-apiserver-cp1"});
            json!({"labels": labels, "line": line, "timestamp": TIME}).to_string()
        }),
        ("", "/kube-apiserver-0", |cluster, line| {
            json!({"kubernetes": {"namespace_name": cluster, "pod_name": "kube-apiserver-0"}, "log": line}).to_string()
        }),
        ("_ResourceId,Message\n", "", |cluster, line| {
            format!("/SUBSCRIPTIONS/1/MANAGEDCLUSTERS/{},{line}", cluster.to_uppercase())
        }),
        ("@log,@message\n", "", |cluster, line| format!("1:/aws/eks/{cluster}/cluster,{line}")),
    ];
    for (header, instance, entry) in forms {
        let entries = [("prod", START), ("staging", START), ("staging", DEATH)];
        let entries = entries.map(|(cluster, line)| entry(cluster, line) + "\n");
        let found = replay(header.to_owned() + &entries.concat());
        for (cluster, deaths) in [("prod", 0), ("staging", 1)] {
            let own = found.of(&format!("test.log/{cluster}{instance}"));
            own.assert(&[("starts_total", 1), ("fatal_events_total", deaths)]);
        }
    }
}

#[test]
fn rows_may_end_in_carriage_returns_while_their_cells_hold_line_feeds() {
    let trace = "I0302 10:00:05.000000       1 trace.go:236] Trace[7]: \"\"Get\"\" resource:pods (total time: 900ms):\nTrace[7]: [1s] [1s] END";
    let table = format!(
        "time;Message\r2025-03-02T10:00:05Z;\"{trace}\"\r2025-03-02T10:00:06Z;panic: boom\r"
    );
    crate::replay::replay(table).assert(&[
        ("trace_duration_seconds_count", 1),
        ("fatal_events_total", 1),
    ]);
}
