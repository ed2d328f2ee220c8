//! An HTTP/1.1 client that hides nothing: one connection, and the headers and body as they came.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::{ClientConfig, ClientConnection, StreamOwned};

/// Below the server's 60 s and 90 s, so that no test passes by waiting those out.
const PATIENCE: Duration = Duration::from_secs(45);

pub struct Response {
    pub status: u16,
    headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    /// Every value of the header, joined by commas.
    pub fn header(&self, name: &str) -> String {
        let values = self.headers.iter().filter(|(own, _)| own == name);
        values
            .map(|(_, value)| value.as_str())
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }
}

pub struct Client<S>(pub BufReader<S>);

pub type TlsClient = Client<StreamOwned<ClientConnection, TcpStream>>;

impl Client<TcpStream> {
    pub fn over(stream: TcpStream) -> Self {
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(BufReader::new(stream))
    }
}

pub fn connect(address: SocketAddr) -> Client<TcpStream> {
    Client::over(TcpStream::connect(address).unwrap())
}

/// The handshake happens with the first request.
pub fn connect_tls(address: SocketAddr, config: ClientConfig) -> TlsClient {
    let session = ClientConnection::new(Arc::new(config), address.ip().into()).unwrap();
    Client(BufReader::new(StreamOwned::new(
        session,
        connect(address).0.into_inner(),
    )))
}

/// One request on a new connection.
pub fn get(address: SocketAddr, path: &str, headers: &[&str]) -> Response {
    connect(address).get(path, headers).unwrap()
}

pub fn login(user: &str, password: &str) -> String {
    format!(
        "Authorization: Basic {}",
        BASE64_STANDARD.encode(format!("{user}:{password}"))
    )
}

impl<S: Read + Write> Client<S> {
    pub fn get(&mut self, path: &str, headers: &[&str]) -> io::Result<Response> {
        self.ask("GET", path, headers)?;
        self.receive()
    }

    pub fn ask(&mut self, method: &str, path: &str, headers: &[&str]) -> io::Result<()> {
        let mut request = format!("{method} {path} HTTP/1.1\r\nHost: exporter\r\n");
        request.extend(headers.iter().flat_map(|header| [header, "\r\n"]));
        self.send(&(request + "\r\n"))
    }

    pub fn send(&mut self, text: &str) -> io::Result<()> {
        self.0.get_mut().write_all(text.as_bytes())
    }

    pub fn receive(&mut self) -> io::Result<Response> {
        let mut response = self.receive_head()?;
        response.body = vec![
            0;
            response
                .header("content-length")
                .parse()
                .map_err(io::Error::other)?
        ];
        self.0.read_exact(&mut response.body)?;
        Ok(response)
    }

    /// Leaves the body unread.
    pub fn receive_head(&mut self) -> io::Result<Response> {
        let mut lines = self.0.by_ref().lines();
        let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
        let status = first
            .strip_prefix("HTTP/1.1 ")
            .and_then(|rest| rest.get(..3)?.parse().ok());
        let status = status.ok_or_else(|| io::Error::other(format!("not HTTP: {first:?}")))?;
        let mut headers = Vec::new();
        for line in lines {
            let line = line?;
            let Some((name, value)) = line.split_once(": ") else {
                break;
            };
            headers.push((name.to_lowercase(), value.to_owned()));
        }
        Ok(Response {
            status,
            headers,
            body: Vec::new(),
        })
    }

    /// Reads and discards until the server closes the connection, and says whether it did.
    pub fn is_closed_by_server(&mut self) -> bool {
        match io::copy(&mut self.0, &mut io::sink()) {
            Ok(_) => true,
            Err(error) => error.kind() == io::ErrorKind::ConnectionReset,
        }
    }
}
