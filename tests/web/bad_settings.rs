//! A setting that cannot be honoured stops the exporter with one line that names it.

use std::net::TcpListener;

use crate::setup::{LOG, Setup, TLS_CONFIG};
use crate::support::command;

#[test]
fn a_port_in_use() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let expected = format!("cannot listen on {address}: Address");
    Setup::new().assert_refused(&["--web.listen-address", &address], &expected);
}

#[test]
fn bad_flags() {
    let setup = Setup::new();
    for (flag, value, expected) in [
        (
            "--web.listen-address",
            "12643",
            "expected HOST:PORT or :PORT",
        ),
        (
            "--web.listen-address",
            ":65536",
            "the port must be a number",
        ),
        ("--web.listen-address", "::1:80", "[IPV6]:PORT"),
        ("--web.telemetry-path", "metrics", "must start with /"),
        ("--web.telemetry-path", "/{name}", "may hold only"),
        ("--web.telemetry-path", "/-/ready", "is taken"),
        ("--web.telemetry-path", "/report", "is taken"),
        (
            "--web.config.file",
            "absent.yml",
            "absent.yml: No such file",
        ),
        ("--web.config.file", "/", "not a regular file"),
    ] {
        setup.assert_refused(&[flag, value], expected);
        let check = command()
            .args(["check", flag, value, "--log.path", &setup.path(LOG)])
            .output()
            .unwrap();
        let report = String::from_utf8(check.stdout).unwrap();
        let is_named = |line: &str| line.starts_with("fault") && line.contains(expected);
        assert!(
            !check.status.success() && report.lines().any(is_named),
            "{report}"
        );
    }
}

#[test]
fn bad_config_files() {
    let (setup, authority) = Setup::with_certificates();
    setup.write("other.key", &authority.issue("other").key.serialize_pem());
    let plain = [
        ("rate_limit: {burst: 1}", "`rate_limit`"),
        ("basic_auth_users: [", "line 1"),
        (
            "basic_auth_users: {alice: plain}",
            "\"alice\" is not a bcrypt hash",
        ),
        (
            "http_server_config: {http2: true}",
            "http2 is not supported",
        ),
        (
            "http_server_config: {headers: {Server: x}}",
            "\"Server\" cannot be set",
        ),
        (
            "http_server_config: {headers: {X-Frame-Options: x}}",
            "must be deny or sameorigin",
        ),
        (
            "tls_server_config: {min_version: TLS13}",
            "cert_file or cert is missing",
        ),
        (
            "tls_server_config: {cert_file: tls.crt}",
            "key_file or key is missing",
        ),
        (
            "tls_server_config: {cert_file: absent.crt}",
            "absent.crt\": No such file",
        ),
        (
            "tls_server_config: {cert_file: tls.key, key_file: tls.key}",
            "expected certificates",
        ),
        (
            "tls_server_config: {cert_file: tls.crt, key_file: tls.crt}",
            "expected an unencrypted private key",
        ),
        (
            "tls_server_config: {cert_file: tls.crt, key_file: other.key}",
            "other.key",
        ),
    ];
    let with_tls = [
        ("cert_fiel: x", "`cert_fiel`"),
        (
            "min_version: TLS10",
            "min_version \"TLS10\" is not supported",
        ),
        (
            "min_version: TLS13\n  max_version: TLS12",
            "min_version is above max_version",
        ),
        (
            "cipher_suites: [TLS_RSA_WITH_AES_128_CBC_SHA]",
            "\"TLS_RSA_WITH_AES_128_CBC_SHA\" is not supported",
        ),
        (
            "curve_preferences: [CurveP521]",
            "\"CurveP521\" is not supported",
        ),
        (
            "client_auth_type: RequireAnyClientCert",
            "\"RequireAnyClientCert\" is not supported",
        ),
        (
            "client_auth_type: RequireAndVerifyClientCert",
            "needs client_ca_file",
        ),
        ("client_ca_file: ca.crt", "needs a client_auth_type"),
        (
            "client_allowed_sans: [a]",
            "client_allowed_sans needs client_auth_type",
        ),
    ];
    let plain = plain.map(|(config, expected)| (config.to_owned(), expected));
    let with_tls = with_tls.map(|(key, expected)| (format!("{TLS_CONFIG}  {key}\n"), expected));
    for (config, expected) in plain.into_iter().chain(with_tls) {
        setup.assert_refused(
            &["--web.config.file", &setup.write_config(&config)],
            expected,
        );
    }
}
