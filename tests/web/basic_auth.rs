//! `basic_auth_users`.

use std::net::SocketAddr;

use socket2::{Domain, Socket, Type};

use crate::setup::{Setup, assert_has_metrics};
use crate::support::client::{Client, connect, get, login};

fn users(pairs: &[(&str, &str)]) -> String {
    let mut config = "basic_auth_users:\n".to_owned();
    for (user, password) in pairs {
        // The prefix that htpasswd writes.
        let hash = bcrypt::hash_with_result(password, 4)
            .unwrap()
            .format_for_version(bcrypt::Version::TwoY);
        config += &format!("  {user}: {hash}\n");
    }
    config
}

#[test]
fn metrics_and_the_page_need_a_password_and_probes_do_not() {
    let setup = Setup::new();
    let exporter = setup.start_with_config(&users(&[("alice", "with:colon"), ("bob", "other")]));
    let address = exporter.address();

    assert_has_metrics(&get(address, "/metrics", &[&login("alice", "with:colon")]));
    assert_eq!(get(address, "/", &[&login("bob", "other")]).status, 200);
    assert_eq!(get(address, "/-/healthy", &[]).status, 200);
    assert_eq!(get(address, "/-/ready", &[]).status, 200);

    for wrong in [
        "Accept: */*",
        "Authorization: Bearer token",
        "Authorization: Basic !",
        &login("alice", ""),
        &login("alice", "other"),
        // An unknown user's password is checked against a known user's hash.
        &login("carol", "with:colon"),
    ] {
        for path in ["/metrics", "/"] {
            let response = get(address, path, &[wrong]);
            assert_eq!(
                (response.status, response.text()),
                (401, "Unauthorized\n"),
                "{path} {wrong}"
            );
            assert!(response.header("www-authenticate").starts_with("Basic "));
        }
    }
}

#[test]
fn a_changed_password_applies_to_an_open_connection() {
    let setup = Setup::new();
    let exporter = setup.start_with_config(&users(&[("alice", "old")]));
    let mut client = connect(exporter.address());
    let mut status = |password| {
        client
            .get("/metrics", &[&login("alice", password)])
            .unwrap()
            .status
    };

    assert_eq!((status("old"), status("new")), (200, 401));
    setup.write_config(&users(&[("alice", "new")]));
    assert_eq!((status("old"), status("new")), (401, 200));
}

#[test]
fn an_empty_or_broken_file_does_not_open_the_server() {
    let setup = Setup::new();
    let exporter = setup.start_with_config(&users(&[("alice", "secret")]));
    for config in ["", "basic_auth_users: {alice: ["] {
        setup.write_config(config);
        assert_eq!(get(exporter.address(), "/metrics", &[]).status, 401);
        assert_has_metrics(&get(
            exporter.address(),
            "/metrics",
            &[&login("alice", "secret")],
        ));
    }
    exporter.wait_for_stderr("turning basic authentication off needs a restart");
}

#[test]
fn the_first_user_can_be_added_while_serving() {
    let setup = Setup::new();
    let exporter =
        setup.start_with_config("tls_server_config:\nbasic_auth_users:\n  # alice: hash\n");
    assert_has_metrics(&get(exporter.address(), "/metrics", &[]));
    setup.write_config(&users(&[("alice", "secret")]));
    assert_eq!(get(exporter.address(), "/metrics", &[]).status, 401);
}

#[test]
fn wrong_passwords_from_others_do_not_hold_up_a_first_scrape() {
    // The same name from another address, and another name from the same one.
    for (source, name) in [([127, 0, 0, 2], "alice"), ([127, 0, 0, 1], "mallory")] {
        let setup = Setup::new();
        let hash = bcrypt::hash("right", 10).unwrap();
        let exporter = setup.start_with_config(&format!("basic_auth_users: {{alice: '{hash}'}}"));
        let guess = |attempt: u32| {
            let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
            socket.bind(&SocketAddr::from((source, 0)).into()).unwrap();
            socket.connect(&exporter.address().into()).unwrap();
            let mut client = Client::over(socket.into());
            let wrong = login(name, &attempt.to_string());
            client.ask("GET", "/metrics", &[&wrong]).unwrap();
            client.0.into_inner()
        };
        let crowd: Vec<_> = (0..60).map(guess).collect();
        let scrape = get(exporter.address(), "/metrics", &[&login("alice", "right")]);
        assert_has_metrics(&scrape);
        let still_waiting = crowd.iter().filter(|stream| {
            stream.set_nonblocking(true).unwrap();
            stream.peek(&mut [0]).is_err()
        });
        assert!(still_waiting.count() > 30, "it waited behind {name}");
    }
}
