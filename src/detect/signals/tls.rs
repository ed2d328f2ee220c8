//! Failed inbound TLS handshakes.

use std::net::{IpAddr, Ipv4Addr};

use super::claim::Claim;
use crate::bytes::{Text, non_digits, short_number};
use crate::detect::text::message::Message;
use crate::detect::text::phrases::Phrases;
use crate::labels::label_enum;

label_enum! {
    /// Why the handshake failed.
    Reason {
        Eof = "eof",
        Reset = "reset",
        Timeout = "timeout",
        NotTls = "not_tls",
        BadCertificate = "bad_certificate",
        UnknownCa = "unknown_ca",
        BadRecordMac = "bad_record_mac",
        UnsupportedVersion = "unsupported_version",
        NoCipher = "no_cipher",
        Alpn = "alpn",
        Other = "other",
    }
}

static REASONS: Phrases<Reason> = Phrases::new(&[
    // The protocol names in this one are the client's own words, so it comes first.
    ("unsupported application protocols", Reason::Alpn),
    ("connection reset by peer", Reason::Reset),
    ("i/o timeout", Reason::Timeout),
    ("bad certificate", Reason::BadCertificate),
    ("does not look like a TLS handshake", Reason::NotTls),
    ("no application protocol", Reason::Alpn),
    ("broken pipe", Reason::Reset),
    ("timed out", Reason::Timeout),
    ("deadline exceeded", Reason::Timeout),
    ("HTTP request to an HTTPS server", Reason::NotTls),
    ("oversized record", Reason::NotTls),
    ("unknown certificate authority", Reason::UnknownCa),
    ("signed by unknown authority", Reason::UnknownCa),
    ("unknown certificate", Reason::BadCertificate),
    ("expired certificate", Reason::BadCertificate),
    ("revoked certificate", Reason::BadCertificate),
    ("unsupported certificate", Reason::BadCertificate),
    ("provide a certificate", Reason::BadCertificate),
    ("client certificate", Reason::BadCertificate),
    ("x509: ", Reason::BadCertificate),
    ("bad record MAC", Reason::BadRecordMac),
    ("unsupported versions", Reason::UnsupportedVersion),
    ("protocol version", Reason::UnsupportedVersion),
    ("SSLv2", Reason::UnsupportedVersion),
    ("no cipher suite", Reason::NoCipher),
    ("no key exchanges", Reason::NoCipher),
    ("no ECDHE curve", Reason::NoCipher),
    ("no supported elliptic curves", Reason::NoCipher),
    ("signature algorithms", Reason::NoCipher),
    ("EOF", Reason::Eof),
]);

const BEGINNING: &str = "http: TLS handshake error from ";

pub(super) fn needs_no_header(message: &[u8]) -> bool {
    message.begins(BEGINNING)
}

#[inline(always)]
pub(super) fn detect(message: &Message) -> Option<Claim<(Option<IpAddr>, Reason)>> {
    let rest = message.text.skip(BEGINNING)?;
    let (peer, error) = split_peer(rest);
    let reason = match error {
        b"EOF" => Reason::Eof,
        _ => REASONS
            .find_cause(error.until(b'\n'))
            .unwrap_or(Reason::Other),
    };
    Some(Claim::Event((peer, reason)))
}

/// Splits `192.0.2.7:4711: error`.
#[inline(always)]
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
#[inline(always)]
fn ipv4(text: &[u8]) -> Option<(Ipv4Addr, &[u8])> {
    // With the places of all separators known at once, no number waits for the one before.
    let (mut separators, mut start, mut bits) = (non_digits(text.first_chunk()?), 0, 0);
    for separator in *b"...:" {
        let end = separators.trailing_zeros() as usize;
        let octet = u8::try_from(short_number(text.get(start..)?, end - start)?).ok()?;
        bits = bits << 8 | u32::from(octet);
        text.get(end).filter(|&&byte| byte == separator)?;
        (separators, start) = (separators & separators.wrapping_sub(1), end + 1);
    }
    Some((bits.into(), &text[start..]))
}
