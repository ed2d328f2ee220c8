//! Turns each address that a flag gives into a listening socket.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, ToSocketAddrs};

use socket2::{Domain, Socket, Type};

use super::error::WebError;

/// Connections that the kernel holds until they are accepted.
const BACKLOG: i32 = 512;

/// Where to listen.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Address {
    EveryInterface { port: u16 },
    One(SocketAddr),
}

/// Refuses two that overlap, for which the kernel's "in use" would suggest another process.
pub(super) fn resolve_all(texts: &[(&'static str, &str)]) -> Result<Vec<Address>, WebError> {
    let mut addresses: Vec<Address> = Vec::new();
    for &(flag, text) in texts {
        let invalid = |problem| WebError::Address {
            flag,
            address: text.to_owned(),
            problem,
        };
        let address = Address::resolve(text).map_err(invalid)?;
        let overlaps = |earlier: &Address| earlier.covers(&address) || address.covers(earlier);
        if let Some(index) = addresses.iter().position(overlaps) {
            let other = texts[index].1;
            return Err(invalid(format!(
                "it overlaps {other:?}, so give only one of them"
            )));
        }
        addresses.push(address);
    }
    Ok(addresses)
}

impl Address {
    /// Reads `:PORT`, `IPV4:PORT`, `[IPV6]:PORT` or `NAME:PORT`.
    fn resolve(address: &str) -> Result<Self, String> {
        if let Ok(literal) = address.parse() {
            return Ok(Self::One(literal));
        }
        let (host, port) = address
            .rsplit_once(':')
            .ok_or("expected HOST:PORT or :PORT")?;
        let port = port
            .parse()
            .map_err(|_| "the port must be a number from 0 to 65535")?;
        if host.is_empty() {
            return Ok(Self::EveryInterface { port });
        }
        if host.contains([':', '[', '/']) {
            return Err("expected HOST:PORT, [IPV6]:PORT or :PORT".to_owned());
        }
        (host, port)
            .to_socket_addrs()
            .map_err(|error| error.to_string())?
            // Like Go's exporters, take `localhost` to mean 127.0.0.1.
            .min_by_key(SocketAddr::is_ipv6)
            .map(Self::One)
            .ok_or_else(|| "the name has no address".to_owned())
    }

    fn widest(&self) -> SocketAddr {
        match *self {
            Self::One(address) => address,
            Self::EveryInterface { port } => (Ipv6Addr::UNSPECIFIED, port).into(),
        }
    }

    /// Whether it takes every connection that `other` would.
    fn covers(&self, other: &Self) -> bool {
        let (own, other) = (self.widest(), other.widest());
        // `[::]` takes IPv4 too.
        let is_wider = own.ip().is_unspecified() && (own.is_ipv6() || other.is_ipv4());
        own.port() != 0 && own.port() == other.port() && (is_wider || own == other)
    }

    /// Opens a non-blocking listener.
    pub(super) fn listen(&self) -> io::Result<TcpListener> {
        match *self {
            Self::One(address) => listen_on(address),
            Self::EveryInterface { port } => {
                match listen_on(self.widest()) {
                    // The error of a host without IPv6 depends on how it was turned off.
                    Err(error) if error.kind() != ErrorKind::AddrInUse => {
                        listen_on((Ipv4Addr::UNSPECIFIED, port).into())
                    }
                    outcome => outcome,
                }
            }
        }
    }
}

fn listen_on(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        // Take IPv4 too, whatever net.ipv6.bindv6only says.
        socket.set_only_v6(false)?;
    }
    // A restart must not wait for the last run's connections to leave TIME_WAIT.
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_form_of_address() {
        let one = |text: &str| Address::One(text.parse().unwrap());
        for (text, expected) in [
            (":12643", Address::EveryInterface { port: 12643 }),
            ("10.0.0.1:80", one("10.0.0.1:80")),
            ("[::1]:80", one("[::1]:80")),
            ("localhost:80", one("127.0.0.1:80")),
        ] {
            assert_eq!(Address::resolve(text).unwrap(), expected);
        }
    }

    #[test]
    fn only_addresses_that_share_a_socket_overlap() {
        for (first, second, overlap) in [
            (":80", ":80", true),
            (":80", "10.0.0.1:80", true),
            ("0.0.0.0:80", "[::]:80", true),
            ("0.0.0.0:80", "10.0.0.1:80", true),
            ("localhost:80", "127.0.0.1:80", true),
            ("0.0.0.0:80", "[::1]:80", false),
            ("10.0.0.1:80", "10.0.0.2:80", false),
            (":80", ":81", false),
            (":0", ":0", false),
        ] {
            for pair in [[first, second], [second, first]] {
                let resolved = resolve_all(&pair.map(|text| ("--flag", text)));
                assert_eq!(resolved.is_err(), overlap, "{pair:?}");
            }
        }
    }
}
