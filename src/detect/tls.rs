//! Failed inbound TLS handshakes.

use std::net::{IpAddr, Ipv4Addr};

use super::event::{Emit, Event, TlsReason};
use super::phrases::Phrases;
use crate::bytes::{Text, leading_number};

static REASONS: Phrases<TlsReason> = Phrases::new(&[
    // The protocol names in this one are the client's own words, so it comes first.
    ("unsupported application protocols", TlsReason::Alpn),
    ("connection reset by peer", TlsReason::Reset),
    ("i/o timeout", TlsReason::Timeout),
    ("bad certificate", TlsReason::BadCertificate),
    ("does not look like a TLS handshake", TlsReason::NotTls),
    ("no application protocol", TlsReason::Alpn),
    ("broken pipe", TlsReason::Reset),
    ("timed out", TlsReason::Timeout),
    ("deadline exceeded", TlsReason::Timeout),
    ("HTTP request to an HTTPS server", TlsReason::NotTls),
    ("oversized record", TlsReason::NotTls),
    ("unknown certificate authority", TlsReason::UnknownCa),
    ("signed by unknown authority", TlsReason::UnknownCa),
    ("unknown certificate", TlsReason::BadCertificate),
    ("expired certificate", TlsReason::BadCertificate),
    ("revoked certificate", TlsReason::BadCertificate),
    ("unsupported certificate", TlsReason::BadCertificate),
    ("provide a certificate", TlsReason::BadCertificate),
    ("client certificate", TlsReason::BadCertificate),
    ("x509: ", TlsReason::BadCertificate),
    ("bad record MAC", TlsReason::BadRecordMac),
    ("unsupported versions", TlsReason::UnsupportedVersion),
    ("protocol version", TlsReason::UnsupportedVersion),
    ("SSLv2", TlsReason::UnsupportedVersion),
    ("no cipher suite", TlsReason::NoCipher),
    ("no key exchanges", TlsReason::NoCipher),
    ("no ECDHE curve", TlsReason::NoCipher),
    ("no supported elliptic curves", TlsReason::NoCipher),
    ("signature algorithms", TlsReason::NoCipher),
    ("EOF", TlsReason::Eof),
]);

#[inline]
pub(super) fn detect(text: &[u8], emit: &mut Emit) -> Option<()> {
    let rest = text.skip("http: TLS handshake error from ")?;
    let (peer, error) = split_peer(rest);
    let reason = match error {
        b"EOF" => TlsReason::Eof,
        _ => REASONS
            .find_cause(error.until(b'\n'))
            .unwrap_or(TlsReason::Other),
    };
    emit(Event::TlsError { peer, reason });
    Some(())
}

/// Splits `192.0.2.7:4711: error`.
#[inline]
fn split_peer(text: &[u8]) -> (Option<IpAddr>, &[u8]) {
    if let Some((address, rest)) = ipv4(text)
        && let Some(error) = rest.digits().1.skip(": ")
    {
        return (Some(address.into()), error);
    }
    let (peer, error) = text.cut(": ").unwrap_or((text, b""));
    let host = match peer.skip("[") {
        Some(bracketed) => bracketed.until(b']').until(b'%'),
        None => peer.until(b':'),
    };
    let address = str::from_utf8(host)
        .ok()
        .and_then(|host| host.parse::<IpAddr>().ok());
    (address.map(|address| address.to_canonical()), error)
}

/// Reads `192.0.2.7:` in place, as a storm is mostly these.
#[inline]
fn ipv4(mut text: &[u8]) -> Option<(Ipv4Addr, &[u8])> {
    let mut octets = [0; 4];
    for (octet, separator) in octets.iter_mut().zip([".", ".", ".", ":"]) {
        let (number, length) = leading_number(text, 8);
        *octet = u8::try_from(number).ok().filter(|_| length > 0)?;
        text = text[length..].skip(separator)?;
    }
    Some((octets.into(), text))
}
