//! Paths, formats and compression.

use std::io::Read;

use flate2::read::GzDecoder;

use crate::setup::{Setup, assert_has_metrics};
use crate::support::client::{connect, get};

#[test]
fn metrics_are_text_unless_open_metrics_is_preferred() {
    let setup = Setup::new();
    let exporter = setup.start(&[]);

    let text = get(
        exporter.address(),
        "/metrics",
        &["Accept: text/plain, application/openmetrics-text;q=0.5"],
    );
    assert_has_metrics(&text);
    assert_eq!(
        text.header("content-type"),
        "text/plain; version=0.0.4; charset=utf-8"
    );
    assert!(
        text.text()
            .contains("# TYPE apiserver_log_starts_total counter\n")
    );
    assert!(!text.text().contains("# EOF"));

    let as_prometheus = "Accept: application/openmetrics-text;version=1.0.0,text/plain;version=0.0.4;q=0.5,*/*;q=0.1";
    let open = get(exporter.address(), "/metrics", &[as_prometheus]);
    assert_has_metrics(&open);
    assert_eq!(
        open.header("content-type"),
        "application/openmetrics-text; version=1.0.0; charset=utf-8"
    );
    assert!(
        open.text()
            .contains("# TYPE apiserver_log_starts counter\n")
    );
    assert!(open.text().ends_with("# EOF\n"));
}

#[test]
fn metrics_are_gzipped_only_on_request() {
    let setup = Setup::new();
    let exporter = setup.start(&[]);

    let mut response = get(exporter.address(), "/metrics", &["Accept-Encoding: gzip"]);
    assert_eq!(response.header("content-encoding"), "gzip");
    let compressed = std::mem::take(&mut response.body);
    GzDecoder::new(&compressed[..])
        .read_to_end(&mut response.body)
        .unwrap();
    assert_has_metrics(&response);

    for refusal in ["Accept-Encoding: gzip;q=0", "Accept-Encoding: br"] {
        assert_has_metrics(&get(exporter.address(), "/metrics", &[refusal]));
    }
}

#[test]
fn one_connection_serves_every_path() {
    let setup = Setup::new();
    let exporter = setup.start(&[]);
    let mut client = connect(exporter.address());

    // A scrape waits for readiness, so it comes first.
    assert_has_metrics(&client.get("/metrics?ignored=1", &[]).unwrap());
    for (path, status) in [
        ("/-/healthy", 200),
        ("/-/ready", 200),
        ("/", 200),
        ("/nothing", 404),
    ] {
        assert_eq!(client.get(path, &[]).unwrap().status, status, "{path}");
    }
    client.ask("HEAD", "/metrics", &[]).unwrap();
    assert_eq!(client.receive_head().unwrap().status, 200);
    client.ask("POST", "/metrics", &[]).unwrap();
    assert_eq!(client.receive().unwrap().status, 405);
}

#[test]
fn no_page_may_run_a_script() {
    let setup = Setup::new();
    let exporter = setup.start(&[]);
    exporter.wait_for(&[("starts_total", 1)]);
    for path in ["/", "/report?format=html"] {
        let page = get(exporter.address(), path, &[]);
        assert_eq!(page.header("content-type"), "text/html; charset=utf-8");
        let policy = page.header("content-security-policy");
        assert!(
            policy.starts_with("default-src 'none'; style-src 'unsafe-inline';"),
            "{policy}"
        );
        assert!(!policy.contains("script-src"), "{policy}");
    }
}

#[test]
fn the_metrics_can_move_to_another_path() {
    let setup = Setup::new();
    let exporter = setup.start(&["--web.telemetry-path", "/internal/metrics"]);
    assert_has_metrics(&get(exporter.address(), "/internal/metrics", &[]));
    assert_eq!(get(exporter.address(), "/metrics", &[]).status, 404);
}

#[test]
fn configured_headers_are_on_every_response() {
    let setup = Setup::new();
    let exporter = setup.start_with_config(
        "http_server_config:\n  http2: false\n  headers:\n    X-Frame-Options: deny\n    Content-Security-Policy: sandbox\n",
    );
    for path in ["/metrics", "/-/healthy", "/nothing"] {
        assert_eq!(
            get(exporter.address(), path, &[]).header("x-frame-options"),
            "deny",
            "{path}"
        );
    }
    let policies = get(exporter.address(), "/", &[]).header("content-security-policy");
    assert!(
        policies.starts_with("default-src 'none'") && policies.ends_with(", sandbox"),
        "{policies}"
    );
}
