//! `tls_server_config`.

use std::net::SocketAddr;

use rustls::version::{TLS12, TLS13};
use rustls::{CipherSuite, ClientConfig, NamedGroup};

use crate::setup::{Setup, TLS_CONFIG, assert_has_metrics};
use crate::support::certificates::Authority;
use crate::support::client::{connect, connect_tls};

fn is_served(address: SocketAddr, client: ClientConfig) -> bool {
    let response = connect_tls(address, client).get("/metrics", &[]);
    response.inspect(assert_has_metrics).is_ok()
}

#[test]
fn paths_are_relative_to_the_file_and_plain_http_is_not_served() {
    let (setup, authority) = Setup::with_certificates();
    let exporter = setup.start_with_config(TLS_CONFIG);
    for version in [&TLS12, &TLS13] {
        assert!(is_served(
            exporter.address(),
            authority.client_of(&[version], None)
        ));
    }
    assert!(connect(exporter.address()).get("/metrics", &[]).is_err());
}

#[test]
fn certificates_can_be_inline() {
    let (setup, authority) = (Setup::new(), Authority::new("ca"));
    let server = authority.issue("127.0.0.1");
    let config = serde_json::json!({"tls_server_config": {
        "cert": server.certificate.pem(),
        "key": server.key.serialize_pem(),
        "client_ca": authority.pem(),
        "client_auth_type": "RequireAndVerifyClientCert",
    }});
    let exporter = setup.start_with_config(&config.to_string());
    assert!(is_served(
        exporter.address(),
        authority.client(Some(&authority.issue("client")))
    ));
}

#[test]
fn client_certificates_are_verified() {
    let (setup, authority) = Setup::with_certificates();
    let (trusted, stranger) = (
        authority.issue("client"),
        Authority::new("other").issue("client"),
    );
    for (auth_type, serves_anonymous) in [
        ("RequireAndVerifyClientCert", false),
        ("VerifyClientCertIfGiven", true),
    ] {
        let config =
            format!("{TLS_CONFIG}  client_ca_file: ca.crt\n  client_auth_type: {auth_type}\n");
        let exporter = setup.start_with_config(&config);
        let served = [Some(&trusted), Some(&stranger), None]
            .map(|identity| is_served(exporter.address(), authority.client(identity)));
        assert_eq!(served, [true, false, serves_anonymous], "{auth_type}");
    }
}

#[test]
fn only_allowed_names_are_served() {
    let (setup, authority) = Setup::with_certificates();
    let exporter = setup.start_with_config(&format!(
        "{TLS_CONFIG}  client_ca_file: ca.crt\n  client_auth_type: RequireAndVerifyClientCert\n  \
         client_allowed_sans: [prometheus.monitoring.svc, 192.0.2.7, 'spiffe://cluster/prometheus']\n"
    ));
    for (san, expected) in [
        ("prometheus.monitoring.svc", true),
        ("192.0.2.7", true),
        ("spiffe://cluster/prometheus", true),
        ("grafana.monitoring.svc", false),
        ("*.monitoring.svc", false),
        ("192.0.2.8", false),
    ] {
        let client = authority.client(Some(&authority.issue(san)));
        assert_eq!(is_served(exporter.address(), client), expected, "{san}");
    }
}

#[test]
fn versions_suites_and_curves_are_honoured() {
    let (setup, authority) = Setup::with_certificates();
    let exporter = setup.start_with_config(&format!("{TLS_CONFIG}  min_version: TLS13\n"));
    assert!(is_served(
        exporter.address(),
        authority.client_of(&[&TLS13], None)
    ));
    assert!(!is_served(
        exporter.address(),
        authority.client_of(&[&TLS12], None)
    ));

    setup.write_config(&format!(
        "{TLS_CONFIG}  max_version: TLS12\n  curve_preferences: [CurveP256]\n  \
         cipher_suites: [TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256]\n"
    ));
    let mut client = connect_tls(exporter.address(), authority.client(None));
    assert_has_metrics(&client.get("/metrics", &[]).unwrap());
    let session = &client.0.get_ref().conn;
    assert_eq!(
        session.negotiated_cipher_suite().unwrap().suite(),
        CipherSuite::TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256
    );
    assert_eq!(
        session.negotiated_key_exchange_group().unwrap().name(),
        NamedGroup::secp256r1
    );
}

#[test]
fn a_renewed_certificate_is_served_once_its_key_arrives() {
    let (setup, old) = Setup::with_certificates();
    let exporter = setup.start_with_config(TLS_CONFIG);
    let new = Authority::new("new");
    let renewed = new.issue("127.0.0.1");
    let served =
        || [&old, &new].map(|authority| is_served(exporter.address(), authority.client(None)));

    setup.write("tls.crt", &renewed.certificate.pem());
    assert_eq!(served(), [true, false]);
    setup.write("tls.key", &renewed.key.serialize_pem());
    assert_eq!(served(), [false, true]);

    exporter.wait_for_stderr("reloaded --web.config.file");
    assert_eq!(
        exporter
            .stderr()
            .matches("keeping the previous web configuration")
            .count(),
        1
    );
}

#[test]
fn an_emptied_file_does_not_turn_tls_off() {
    let (setup, authority) = Setup::with_certificates();
    let exporter = setup.start_with_config(TLS_CONFIG);
    setup.write_config("");
    assert!(is_served(exporter.address(), authority.client(None)));
    exporter.wait_for_stderr("turning TLS on or off needs a restart");
}
