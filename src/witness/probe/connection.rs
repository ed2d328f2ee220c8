//! One kept-alive connection to an apiserver, made again when it has ended.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use hyper::client::conn::http1::{Builder, SendRequest};
use hyper::{Request, header};
use hyper_util::rt::TokioIo;
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use super::mailbox::Mailbox;
use super::reply::{self, Failure};
use super::target::Target;
use super::trust::{self, Credentials};
use crate::detect::Answer;

/// The limit on the headers, and that on the body. A list of all checks has about 2 KB.
const MOST_BYTES: usize = 64 * 1024;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// A starting or frozen apiserver would log a handshake that we gave up as an error.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(600);
const USER_AGENT: &str = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));

pub(super) struct Connection {
    target: Target,
    credentials: Credentials,
    tls: TlsConnector,
    mailbox: Arc<Mailbox>,
    open: Option<Open>,
}

struct Open {
    sender: SendRequest<Body>,
    /// Dropping it closes the socket.
    _driver: JoinSet<hyper::Result<()>>,
}

impl Connection {
    pub(super) fn new(
        target: Target,
        credentials: Credentials,
        mailbox: Arc<Mailbox>,
    ) -> io::Result<Self> {
        Ok(Self {
            target,
            credentials,
            tls: trust::client_config().map_err(io::Error::other)?.into(),
            mailbox,
            open: None,
        })
    }

    pub(super) async fn ask(&mut self, path: &str) -> Result<Answer, Failure> {
        let mut request = Request::get(format!("{}{path}", self.target.prefix))
            .header(header::HOST, &self.target.authority)
            .header(header::USER_AGENT, USER_AGENT);
        if let Some(token) = self
            .credentials
            .authorization()
            .map_err(Failure::Unusable)?
        {
            request = request.header(header::AUTHORIZATION, token);
        }
        let request = request.body(Body::empty()).map_err(unusable)?;
        let mut open = match self.open.take().filter(|open| !open.sender.is_closed()) {
            Some(open) => open,
            None => self.connect().await?,
        };
        let exchange = async {
            open.sender.ready().await.map_err(of_http)?;
            let response = open.sender.send_request(request).await.map_err(of_http)?;
            let (head, body) = response.into_parts();
            let body = to_bytes(Body::new(body), MOST_BYTES).await;
            let body = body.map_err(|error| match error.into_inner().downcast() {
                Ok(error) => Failure::Broken(axum::Error::to_string(&error)),
                Err(_) => unusable(format_args!("its answer is over {MOST_BYTES} bytes")),
            })?;
            Ok((head.status, body))
        };
        let (status, body) = timeout(REQUEST_TIMEOUT, exchange).await.map_err(late)??;
        self.open = Some(open);
        reply::answer(status, &body)
    }

    async fn connect(&self) -> Result<Open, Failure> {
        let Target { host, port, .. } = &self.target;
        let connecting = TcpStream::connect((host.to_str().into_owned(), *port));
        let stream = timeout(CONNECT_TIMEOUT, connecting).await;
        let stream = stream.unwrap_or_else(|_| Err(ErrorKind::TimedOut.into()));
        let stream = stream.map_err(|error| match error.kind() {
            ErrorKind::ConnectionRefused => Failure::Refused,
            ErrorKind::ConnectionReset => Failure::Broken(error.to_string()),
            _ => Failure::Unreachable(format!("cannot connect: {error}")),
        })?;
        _ = stream.set_nodelay(true);
        // So that a long wait ends if the other machine has been reset meanwhile.
        let keepalive = TcpKeepalive::new().with_time(CONNECT_TIMEOUT);
        _ = SockRef::from(&stream).set_tcp_keepalive(&keepalive.with_interval(CONNECT_TIMEOUT));
        if !self.target.uses_tls {
            return speak_http(stream).await;
        }
        let handshake = timeout(HANDSHAKE_TIMEOUT, self.tls.connect(host.clone(), stream));
        let stream = handshake
            .await
            .map_err(late)?
            .map_err(|error| match error.kind() {
                ErrorKind::InvalidData => {
                    unusable(format_args!("the TLS handshake failed: {error}"))
                }
                _ => Failure::Broken(error.to_string()),
            })?;
        let chain = stream.get_ref().1.peer_certificates().unwrap_or_default();
        (self.mailbox).note_certificate(chain.first().and_then(trust::expiry));
        (self.credentials.verify(chain, host)).map_err(Failure::Unusable)?;
        speak_http(stream).await
    }
}

async fn speak_http(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
) -> Result<Open, Failure> {
    let handshake = Builder::new()
        .max_buf_size(MOST_BYTES)
        .handshake(TokioIo::new(stream));
    let (sender, connection) = handshake.await.map_err(of_http)?;
    let mut driver = JoinSet::new();
    driver.spawn(connection);
    Ok(Open {
        sender,
        _driver: driver,
    })
}

fn unusable(why: impl ToString) -> Failure {
    Failure::Unusable(why.to_string())
}

fn late(_: tokio::time::error::Elapsed) -> Failure {
    Failure::Late("it does not answer".to_owned())
}

fn of_http(error: hyper::Error) -> Failure {
    match error.is_parse() {
        true => unusable(format_args!("it does not speak HTTP: {error}")),
        false => Failure::Broken(error.to_string()),
    }
}
