//! The value of `--probe.url`.

use std::net::{Ipv4Addr, SocketAddr};
use std::str::FromStr;

use hyper::Uri;
use rustls::pki_types::ServerName;

use crate::bytes::printable;

/// `[NAME=]URL`.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    /// The `apiserver` label that it belongs to.
    pub name: Option<String>,
    /// Without a slash at its end.
    pub url: String,
    pub(super) host: ServerName<'static>,
    pub(super) port: u16,
    /// The `Host` header.
    pub(super) authority: String,
    /// What stands before `/readyz`.
    pub(super) prefix: String,
    pub(super) uses_tls: bool,
}

impl Target {
    /// `None` if the URL has a host name or a path, and so may lead anywhere.
    pub(crate) fn address(&self) -> Option<SocketAddr> {
        let ip = match &*self.host.to_str() {
            "localhost" => Ipv4Addr::LOCALHOST.into(),
            host => host.parse().ok()?,
        };
        (self.prefix.is_empty()).then(|| SocketAddr::new(ip, self.port))
    }
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "not a URL such as https://127.0.0.1:6443, or NAME=URL";
        let (name, url) = match text.split_once('=') {
            Some((name, url)) if !name.contains("://") => (Some(name), url),
            _ => (None, text),
        };
        let uri: Uri = url.parse().map_err(|_| FORM)?;
        let (scheme, given) = uri.scheme_str().zip(uri.authority()).ok_or(FORM)?;
        let prefix = uri.path().trim_end_matches('/');
        if name == Some("") || !matches!(scheme, "https" | "http") || uri.query().is_some() {
            return Err(FORM);
        } else if given.as_str().contains('@') {
            return Err("it must hold no user or password; use --probe.token-file");
        } else if ["/readyz", "/livez", "/healthz"]
            .iter()
            .any(|path| prefix.ends_with(path))
        {
            return Err("give the apiserver's base URL, to which /readyz and /livez are added");
        }
        let uses_tls = scheme == "https";
        let port = match given.as_str()[given.host().len()..].strip_prefix(':') {
            Some(port) => port.parse().ok().filter(|port| *port > 0).ok_or(FORM)?,
            None if uses_tls => 443,
            None => 80,
        };
        // A manifest puts the node's address in brackets, because it may be of either family.
        let host = given.host().trim_matches(['[', ']']);
        let authority = match host.parse::<Ipv4Addr>() {
            Ok(_) => given.as_str().replace(['[', ']'], ""),
            Err(_) => given.to_string(),
        };
        Ok(Self {
            name: name.map(printable),
            url: format!("{scheme}://{authority}{prefix}"),
            host: host.to_owned().try_into().map_err(|_| FORM)?,
            port,
            authority,
            prefix: prefix.to_owned(),
            uses_tls,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_read_in_each_of_its_forms() {
        for (text, name, url, port) in [
            (
                "https://[192.0.2.1]:6443/",
                None,
                "https://192.0.2.1:6443",
                6443,
            ),
            (
                "a/b=https://[::1]:6443",
                Some("a/b"),
                "https://[::1]:6443",
                6443,
            ),
            (
                "https://api.example/k=8",
                None,
                "https://api.example/k=8",
                443,
            ),
        ] {
            let target: Target = text.parse().unwrap();
            assert_eq!(
                (target.name.as_deref(), &*target.url, target.port),
                (name, url, port)
            );
        }
        for text in [
            "127.0.0.1:6443",
            "=https://a",
            "ftp://a",
            "https://[]:6443",
            "https://a:99999",
            "https://user:secret@a",
            "https://a/readyz",
            "https://a?verbose",
        ] {
            assert!(text.parse::<Target>().is_err(), "{text}");
        }
    }
}
