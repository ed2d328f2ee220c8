//! An apiserver's port, with answers that a test chooses. The benchmark uses it too.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use rcgen::{CertificateParams, KeyPair, date_time_ymd};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use socket2::{Domain, Socket, Type};

/// When its certificate expires: the first second of 2099.
pub const EXPIRY: u32 = 4_070_908_800;

#[derive(Default)]
pub struct Record {
    /// Whole responses.
    readyz: String,
    livez: String,
    /// Connections are accepted, and then wait.
    pub is_frozen: bool,
    /// The head of each request.
    pub requests: Vec<String>,
    pub connections: Vec<TcpStream>,
    pub failed_handshakes: usize,
}

pub struct Port {
    pub url: String,
    /// It signs itself.
    pub certificate: String,
    /// Bound without listening, so that no other server gets the port while this one is closed.
    reservation: Socket,
    listener: Option<Socket>,
    tls: Arc<ServerConfig>,
    record: Arc<Mutex<Record>>,
}

pub fn response(status: u16, body: &str) -> String {
    format!(
        "HTTP/1.1 {status} X\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
}

/// As an apiserver lists its checks.
pub fn failing(checks: &[&str]) -> String {
    let failed = checks
        .iter()
        .map(|check| format!("[-]{check} failed: reason withheld\n"));
    response(
        500,
        &format!(
            "[+]ping ok\n{}readyz check failed\n",
            failed.collect::<String>()
        ),
    )
}

fn bound(address: SocketAddr) -> Socket {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.set_reuse_address(true).unwrap();
    socket.bind(&address.into()).unwrap();
    socket
}

impl Port {
    /// It refuses connections until it is opened, and is ready from then on.
    #[allow(deprecated, reason = "ring is the only provider that is built")]
    pub fn closed() -> Self {
        let mut params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        params.not_after = date_time_ymd(2099, 1, 1);
        let key = KeyPair::generate().unwrap();
        let certificate = params.self_signed(&key).unwrap();
        let provider = rustls::crypto::ring::default_provider();
        let tls = ServerConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(
                vec![certificate.der().clone()],
                key.serialize_der().try_into().unwrap(),
            );
        let reservation = bound(([127, 0, 0, 1], 0).into());
        let address = reservation.local_addr().unwrap().as_socket().unwrap();
        let port = Self {
            url: format!("https://{address}"),
            certificate: certificate.pem(),
            reservation,
            listener: None,
            tls: tls.unwrap().into(),
            record: Arc::default(),
        };
        port.answer(&response(200, "ok"));
        port
    }

    pub fn ready() -> Self {
        let mut port = Self::closed();
        port.open();
        port
    }

    pub fn flag(&self) -> String {
        format!("--probe.url={}", self.url)
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap()
    }

    /// For `/readyz` and `/livez`.
    pub fn answer(&self, response: &str) {
        self.answer_each(response, response);
    }

    pub fn answer_each(&self, readyz: &str, livez: &str) {
        let mut record = self.record();
        (record.readyz, record.livez) = (readyz.to_owned(), livez.to_owned());
    }

    pub fn open(&mut self) {
        let listener = bound(self.reservation.local_addr().unwrap().as_socket().unwrap());
        listener.listen(16).unwrap();
        self.listener = Some(listener.try_clone().unwrap());
        let (tls, record) = (self.tls.clone(), self.record.clone());
        thread::spawn(move || {
            while let Ok((socket, _)) = listener.accept() {
                let (stream, tls, record) = (TcpStream::from(socket), tls.clone(), record.clone());
                record
                    .lock()
                    .unwrap()
                    .connections
                    .push(stream.try_clone().unwrap());
                thread::spawn(move || serve(stream, tls, &record));
            }
        });
    }

    /// As when its process dies.
    pub fn close(&mut self) {
        if let Some(listener) = self.listener.take() {
            _ = listener.shutdown(Shutdown::Both);
        }
        if let Ok(mut record) = self.record.lock() {
            (record.connections.iter()).for_each(|stream| _ = stream.shutdown(Shutdown::Both));
            record.is_frozen = false;
        }
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        self.close();
    }
}

fn serve(mut stream: TcpStream, tls: Arc<ServerConfig>, record: &Mutex<Record>) -> io::Result<()> {
    let thaw = || {
        while record.lock().unwrap().is_frozen {
            thread::sleep(Duration::from_millis(10));
        }
    };
    thaw();
    let mut session = ServerConnection::new(tls).map_err(io::Error::other)?;
    let handshake = session.complete_io(&mut stream);
    handshake.inspect_err(|_| record.lock().unwrap().failed_handshakes += 1)?;
    let mut stream = BufReader::new(StreamOwned::new(session, stream));
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if stream.read_line(&mut head)? == 0 {
                return Ok(());
            }
        }
        thaw();
        let response = {
            let mut record = record.lock().unwrap();
            record.requests.push(head.clone());
            match head.starts_with("GET /livez ") {
                true => record.livez.clone(),
                false => record.readyz.clone(),
            }
        };
        stream.get_mut().write_all(response.as_bytes())?;
    }
}
