//! Idle, slow and stuck clients cost little and keep nobody out.

use std::fmt::Write;
use std::net::{SocketAddr, TcpStream};

use socket2::{Domain, Socket, Type};

use crate::setup::{START, Setup, TLS_CONFIG, assert_has_metrics};
use crate::support::client::{Client, connect, connect_tls, get};
use crate::support::peak_memory;

/// Three times the server's limit.
const CROWD: usize = 192;

/// Enough to make a scrape larger than the kernel's socket buffers.
const SUBNETS: u32 = 45_000;

fn tls_errors(subnets: std::ops::Range<u32>) -> String {
    subnets.fold(String::new(), |mut log, subnet| {
        let client = std::net::Ipv4Addr::from(0x0a00_0001 + (subnet << 8));
        writeln!(log, "I0102 03:04:05.000000       1 log.go:245] http: TLS handshake error from {client}:4711: EOF").unwrap();
        log
    })
}

/// Asks for the metrics, with so small a window that the answer stays with the server.
fn ask_without_reading(address: SocketAddr) -> Client<TcpStream> {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.set_recv_buffer_size(4096).unwrap();
    socket.connect(&address.into()).unwrap();
    let mut client = Client::over(socket.into());
    client.ask("GET", "/metrics", &[]).unwrap();
    client
}

#[test]
fn idle_connections_make_room_for_a_scraper() {
    let setup = Setup::new();
    let exporter = setup.start(&[]);
    let mut crowd = Vec::new();
    for _ in 0..CROWD {
        // After an answer, so that only eviction can close it within the client's patience.
        let mut client = connect(exporter.address());
        assert_eq!(client.get("/-/healthy", &[]).unwrap().status, 200);
        client.send("GET /metrics HTTP/1.1\r\nHost").unwrap();
        crowd.push(client);
    }
    assert_has_metrics(&get(exporter.address(), "/metrics", &[]));

    let (oldest, newest) = crowd.split_at_mut(CROWD - 63);
    assert!(oldest.iter_mut().all(Client::is_closed_by_server));
    for client in newest {
        client.send(": exporter\r\n\r\n").unwrap();
        assert_has_metrics(&client.receive().unwrap());
    }
}

#[test]
fn stalled_handshakes_make_room_and_time_out() {
    let (setup, authority) = Setup::with_certificates();
    let exporter = setup.start_with_config(TLS_CONFIG);
    let mut crowd: Vec<_> = (0..CROWD).map(|_| connect(exporter.address())).collect();
    let mut scraper = connect_tls(exporter.address(), authority.client(None));
    assert_has_metrics(&scraper.get("/metrics", &[]).unwrap());
    assert!(crowd.iter_mut().all(Client::is_closed_by_server));
    assert_has_metrics(&scraper.get("/metrics", &[]).unwrap());
}

#[test]
fn an_oversized_header_is_refused() {
    let setup = Setup::new();
    let exporter = setup.start(&[]);
    let mut client = connect(exporter.address());
    // Exactly the limit: with more unread, the server's close could discard its answer.
    client
        .send(&format!("{:x<32768}", "GET / HTTP/1.1\r\nCookie: "))
        .unwrap();
    assert_eq!(client.receive_head().unwrap().status, 431);

    // A header that arrives whole can overshoot the read buffer.
    for (size, status) in [(32_768, 200), (32_769, 431)] {
        let mut client = connect(exporter.address());
        let header = "GET / HTTP/1.1\r\nCookie: ";
        client
            .send(&format!("{header:x<0$}\r\n\r\n", size - 4))
            .unwrap();
        assert_eq!(client.receive_head().unwrap().status, status, "{size}");
    }
}

#[test]
fn stuck_scrapers_hold_little_memory_and_stop_neither_reading_nor_scraping() {
    let setup = Setup::new();
    setup.append_to_log(&tls_errors(0..SUBNETS));
    let limits = setup.write("exporter.yml", "limits: {series_per_metric: 100000}");
    let later = format!("later={}", setup.path("later.log"));
    let exporter = setup.start(&["--config.file", &limits, "--log.path", &later]);
    let address = exporter.address();
    let wait_for_subnets = |subnets: u32| {
        exporter.wait_for(&[("tls_handshake_errors_total", subnets)]);
    };
    wait_for_subnets(SUBNETS);
    let scrape_mib = get(address, "/metrics", &[]).body.len() as f64 / f64::from(1 << 20);
    let memory_before = peak_memory(exporter.pid());

    // One after another, so that each has a render of its own, and then all at once.
    let mut stuck = Vec::new();
    for _ in 0..12 {
        let mut client = ask_without_reading(address);
        assert_eq!(client.receive_head().unwrap().status, 200);
        stuck.push(client);
    }
    // Only three documents are kept.
    assert!(stuck[..9].iter_mut().all(Client::is_closed_by_server));
    // No scrape is under way, so only the reader can find this.
    setup.write("later.log", START);
    exporter.wait_for_stderr("following later");
    stuck.extend((0..CROWD).map(|_| ask_without_reading(address)));

    assert_eq!(get(address, "/-/healthy", &[]).status, 200);
    setup.append_to_log(&tls_errors(SUBNETS..SUBNETS + 1));
    wait_for_subnets(SUBNETS + 1);
    // Each client has only a decompressor and its buffers. A copy for each would be 64 scrapes.
    let growth = peak_memory(exporter.pid()) - memory_before;
    assert!(
        growth < 8.0 * scrape_mib,
        "{growth} MiB more, for scrapes of {scrape_mib}"
    );
}

#[test]
fn many_healthy_scrapers_are_all_served() {
    let setup = Setup::new();
    let exporter = setup.start(&[]);
    let address = exporter.address();
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| {
                let mut client = connect(address);
                for _ in 0..20 {
                    assert_has_metrics(&client.get("/metrics", &[]).unwrap());
                }
            });
        }
    });
}
