//! What `/v1/logs` answers to requests that it cannot take, and what they may cost.

use std::fs;
use std::io::Write;

use crate::receiver::*;
use crate::support::certificates::Authority;
use crate::support::client::{connect, connect_tls, get, login};
use crate::support::{gzipped, otlp, peak_memory};

const LIMIT: usize = 8 << 20;

fn good() -> Vec<u8> {
    otlp::protobuf(&lines(&[(seconds_ago(1), TLS_ERROR)]))
}

/// A request whose one scope holds `records`, which are already encoded.
fn around(records: &[u8]) -> Vec<u8> {
    let scope = [&[0x12][..], &otlp::with_length(records)].concat();
    [&[0x0a][..], &otlp::with_length(&scope)].concat()
}

#[test]
fn each_refusal_has_its_status_and_its_cause_and_counts_nothing() {
    let receiver = Receiver::start(&[AT_ONCE]);
    let json = lines(&[(seconds_ago(1), TLS_ERROR)]).to_string();
    let tiny_lines = around(&[0x12, 5, 0x2a, 3, 0x0a, 1, b'x'].repeat(200_001));
    #[rustfmt::skip]
    let cases: [(&[&str], Vec<u8>, u16, &str); 13] = [
        (&[PROTOBUF], [good(), vec![0x0a, 0x7f]].concat(), 400, "cut short or malformed"),
        (&[PROTOBUF], json.clone().into(), 400, "cut short or malformed"),
        (&[PROTOBUF], vec![0x08, 1], 400, "resourceLogs has the wrong type"),
        (&[JSON], json[..json.len() - 1].into(), 400, "invalid JSON: EOF"),
        (&[JSON], b"[]".into(), 400, "not an object"),
        (&[JSON], br#"{"resourceLogs": [{"scopeLogs": "a"}]}"#.into(), 400, "scopeLogs has the wrong type"),
        (&[PROTOBUF, GZIP], good(), 400, "invalid gzip"),
        (&[PROTOBUF, GZIP], gzipped(good())[..40].into(), 400, "invalid gzip"),
        (&[PROTOBUF], vec![0; LIMIT + 1], 413, "larger than 8 MiB"),
        (&[JSON, GZIP], gzipped(json + &" ".repeat(LIMIT)), 413, "larger than 8 MiB"),
        (&[PROTOBUF], tiny_lines, 413, "200000 lines"),
        (&["Content-Type: text/plain"], good(), 415, "Content-Type must be"),
        (&[PROTOBUF, "Content-Encoding: zstd"], good(), 415, "Content-Encoding must be"),
    ];
    for (headers, body, status, cause) in cases {
        let response = receiver.post(headers, &body);
        let said = String::from_utf8_lossy(&response.body);
        assert!(
            response.status == status && said.contains(cause),
            "{cause}: {} {said}",
            response.status
        );
        assert_eq!(
            response.header("content-type").ends_with("protobuf"),
            headers[0] == PROTOBUF
        );
    }
    assert_eq!(get(receiver.address, "/v1/logs", &[]).status, 405);
    assert_eq!(get(receiver.address, "/metrics", &[]).status, 404);
    assert_eq!(
        post(connect(receiver.exporter().address()), &[PROTOBUF], b"").status,
        404
    );
    assert_eq!(receiver.post(&[PROTOBUF], &good()).status, 200);
    let answers = |status| format!("exporter_otlp_requests_total{{code=\"{status}\"}}");
    receiver.wait_for(&[
        (TLS_ERRORS, 1),
        (&answers(200), 1),
        (&answers(400), 8),
        (&answers(413), 3),
        (&answers(503), 0),
    ]);
}

#[test]
fn a_chunked_body_is_taken_up_to_the_limit() {
    let receiver = Receiver::start(&[AT_ONCE]);
    for (body, status) in [(good(), 200), (vec![0; LIMIT + 1], 413)] {
        let mut client = connect(receiver.address);
        client
            .ask(
                "POST",
                "/v1/logs",
                &[PROTOBUF, "Transfer-Encoding: chunked"],
            )
            .unwrap();
        for chunk in body.chunks(1 << 16).chain([&[][..]]) {
            let head = format!("{:x}\r\n", chunk.len());
            client
                .0
                .get_mut()
                .write_all(&[head.as_bytes(), chunk, b"\r\n"].concat())
                .unwrap();
        }
        assert_eq!(client.receive().unwrap().status, status);
    }
    receiver.wait_for(&[(TLS_ERRORS, 1)]);
}

/// Waits until no byte is queued in any connection with this port at one end.
fn wait_until_all_is_read(port: u16) {
    let port = format!(":{port:04X} ");
    crate::support::eventually(|| {
        let sockets = fs::read_to_string("/proc/net/tcp").unwrap();
        let is_busy = |row: &&str| row.contains(&port) && !row.contains(" 00000000:00000000 ");
        (sockets.lines().find(is_busy)).map_or(Ok(()), |row| Err(format!("unread: {row}")))
    });
}

#[test]
fn senders_that_fill_the_room_make_others_wait_only_while_they_do() {
    let receiver = Receiver::start(&[AT_ONCE]);
    let stalled = [(); 2].map(|()| {
        let mut client = connect(receiver.address);
        client
            .ask(
                "POST",
                "/v1/logs",
                &[PROTOBUF, &format!("Content-Length: {LIMIT}")],
            )
            .unwrap();
        client.0.get_mut().write_all(&vec![0; LIMIT - 1]).unwrap();
        client
    });
    // A request that came sooner could take the last of the room, and have one of these refused instead.
    wait_until_all_is_read(receiver.address.port());
    let becomes = |status| {
        crate::support::eventually(|| {
            // An unknown field, twice, which is more than the two bytes of room that are left.
            let response = receiver.post(&[PROTOBUF], &[0x78, 0, 0x78, 0]);
            (response.status == status)
                .then_some(response)
                .ok_or(format!("never {status}"))
        })
    };
    assert_eq!(becomes(503).header("retry-after"), "2");
    receiver.exporter().scrape();
    drop(stalled);
    becomes(200);
}

#[test]
fn lines_that_cannot_be_written_are_not_acknowledged() {
    let (receiver, body) = (Receiver::start(&[AT_ONCE]), good());
    // By now it has looked for an earlier spool.
    receiver.exporter().scrape();
    fs::write(receiver.path("state/otlp"), "in the way").unwrap();
    let response = receiver.post(&[PROTOBUF], &body);
    assert_eq!(
        (response.status, response.header("retry-after")),
        (503, "2".into())
    );
    receiver
        .exporter()
        .wait_for_stderr("cannot write pushed lines to disk");
    fs::remove_file(receiver.path("state/otlp")).unwrap();
    assert_eq!(receiver.post(&[PROTOBUF], &body).status, 200);
    receiver.wait_for(&[(TLS_ERRORS, 1), (DUPLICATES, 0)]);
}

#[test]
fn a_flood_fills_the_spool_to_its_limit_and_not_the_memory() {
    let receiver = Receiver::start(&["--otlp.order-window=5m"]);
    let (long, time) = (format!("{START} {}", "\"".repeat(3950)), seconds_ago(60));
    // What takes the most room for its size: empty records, lines that double when escaped, and a bomb.
    let empty = around(&[0x12, 0].repeat(LIMIT / 2 - 10));
    let bomb = gzipped(vec![0; 16 << 20]).repeat(64);
    let mut full = otlp::protobuf(&lines(&[(time, &long[..]); 2000]));
    assert!(full.len() > LIMIT * 9 / 10);
    let at_rest = peak_memory(receiver.exporter().pid());
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope
                .spawn(|| assert!([200, 503].contains(&receiver.post(&[PROTOBUF], &empty).status)));
            scope.spawn(|| {
                assert!([413, 503].contains(&receiver.post(&[PROTOBUF, GZIP], &bomb).status))
            });
        }
    });
    let first_line = memchr::memmem::find(&full, b"\"\"\"\"").unwrap();
    let taken = (b'a'..=b'z').take_while(|letter| {
        full[first_line] = *letter;
        receiver.post(&[PROTOBUF], &full).status == 200
    });
    assert_eq!(taken.count(), 17);
    let growth = peak_memory(receiver.exporter().pid()) - at_rest;
    assert!(growth < 50.0, "{growth} MiB");
}

#[test]
fn one_huge_line_is_cut_and_counted_whatever_its_bytes() {
    let receiver = Receiver::start(&[AT_ONCE]);
    let huge = format!("{TLS_ERROR} {}", "\u{1}".repeat(LIMIT - 1000));
    receiver.push(&lines(&[(seconds_ago(1), &huge)]));
    receiver.wait_for(&[(TLS_ERRORS, 1), ("exporter_truncated_lines_total", 1)]);
}

#[test]
fn the_port_has_the_tls_and_the_users_of_the_web_configuration() {
    let (directory, authority) = (tempfile::tempdir().unwrap(), Authority::new("ca"));
    let (server, hash) = (
        authority.issue("127.0.0.1"),
        bcrypt::hash("right", 4).unwrap(),
    );
    let config = format!(
        "tls_server_config: {{cert_file: crt, key_file: key}}\nbasic_auth_users: {{otel: '{hash}'}}"
    );
    for (name, text) in [
        ("crt", server.certificate.pem()),
        ("key", server.key.serialize_pem()),
        ("web", config),
    ] {
        fs::write(directory.path().join(name), text).unwrap();
    }
    let flag = format!(
        "--web.config.file={}",
        directory.path().join("web").display()
    );
    let exporter = crate::support::Exporter::start(&["--otlp.listen-address=127.0.0.1:0", &flag]);
    let address = otlp_address(&exporter);
    let status = |header: &str| {
        post(
            connect_tls(address, authority.client(None)),
            &[PROTOBUF, header],
            &good(),
        )
        .status
    };
    let statuses = ["A: b", &login("otel", "wrong"), &login("otel", "right")].map(status);
    assert_eq!(statuses, [401, 401, 200]);
    assert!(connect(address).get("/v1/logs", &[]).is_err());
}
