//! `--web.listen-address`, given more than once.

use std::net::{SocketAddr, TcpListener};

use crate::setup::{LOG, Setup, TLS_CONFIG, assert_has_metrics};
use crate::support::client::{Client, connect, connect_tls, get};
use crate::support::{Exporter, command, eventually};

const FLAG: &str = "--web.listen-address";

/// The tests' usual address comes after this one.
const ANOTHER: [&str; 2] = [FLAG, "127.0.0.1:0"];

fn both_addresses(exporter: &Exporter) -> [SocketAddr; 2] {
    eventually(|| {
        let log = exporter.stderr();
        let lines = log
            .lines()
            .filter_map(|line| line.split_once("listening on "));
        let found: Vec<SocketAddr> = lines.map(|(_, address)| address.parse().unwrap()).collect();
        <[_; 2]>::try_from(found).map_err(|_| log)
    })
}

#[test]
fn every_address_serves_and_they_share_the_limit_on_connections() {
    let setup = Setup::new();
    let exporter = setup.start(&ANOTHER);
    let addresses = both_addresses(&exporter);
    let mut crowds = addresses.map(|address| {
        assert_has_metrics(&get(address, "/metrics", &[]));
        Vec::from_iter((0..64).map(|_| {
            let mut client = connect(address);
            assert_eq!(client.get("/-/healthy", &[]).unwrap().status, 200);
            client
        }))
    });
    assert!(crowds[0].iter_mut().all(Client::is_closed_by_server));
    assert_has_metrics(&crowds[1][63].get("/metrics", &[]).unwrap());
}

#[test]
fn tls_guards_every_address() {
    let (setup, authority) = Setup::with_certificates();
    let config = setup.write_config(TLS_CONFIG);
    let exporter = setup.start(&[ANOTHER, ["--web.config.file", &config]].concat());
    let addresses = both_addresses(&exporter);
    for address in addresses {
        let mut client = connect_tls(address, authority.client(None));
        assert_has_metrics(&client.get("/metrics", &[]).unwrap());
    }
}

#[test]
fn one_address_that_cannot_be_had_stops_the_exporter() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let expected = format!("cannot listen on {address}: Address");
    Setup::new().assert_refused(&[ANOTHER, [FLAG, &address]].concat(), &expected);
}

#[test]
fn check_judges_every_address() {
    let setup = Setup::new();
    for (second, passes, expected) in [
        ("[::1]:9", true, "to listen on 127.0.0.1:9, [::1]:9"),
        ("localhost:9", false, r#"it overlaps "127.0.0.1:9""#),
        ("9", false, "expected HOST:PORT"),
    ] {
        let flags = [FLAG, "127.0.0.1:9", FLAG, second];
        let mut check = command();
        check.args(["check", "--log.path", &setup.path(LOG)]);
        let output = check.args(flags).output().unwrap();
        let said = String::from_utf8(output.stdout).unwrap();
        let said = Vec::from_iter(said.split_whitespace()).join(" ");
        assert_eq!(output.status.success(), passes, "{said}");
        assert!(said.contains(expected), "{said}");
    }
}
