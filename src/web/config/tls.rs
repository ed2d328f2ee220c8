//! Turns `tls_server_config` into a TLS acceptor.

use std::io;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use rustls::crypto::ring::kx_group;
use rustls::crypto::{CryptoProvider, SupportedKxGroup};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::server::danger::ClientCertVerifier;
use rustls::server::{NoServerSessionStorage, WebPkiClientVerifier};
use rustls::version::{TLS12, TLS13};
use rustls::{RootCertStore, ServerConfig, SupportedCipherSuite, SupportedProtocolVersion};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use super::schema::TlsSection;
use super::sources::Sources;

const REQUIRE_CLIENT_CERT: &str = "RequireAndVerifyClientCert";

/// The server's side of TLS.
pub(in crate::web) struct Tls {
    acceptor: TlsAcceptor,
    allowed_sans: Option<Vec<String>>,
}

impl Tls {
    /// Relative paths start at `directory`.
    pub(super) fn new(
        section: &TlsSection,
        directory: &Path,
        sources: &mut Sources,
    ) -> Result<Self, String> {
        let mut read = |key, file, inline| Pem::read(key, file, inline, directory, sources);
        let cert = read("cert", &section.cert_file, &section.cert)?
            .ok_or("cert_file or cert is missing")?;
        let key =
            read("key", &section.key_file, &section.key)?.ok_or("key_file or key is missing")?;
        let client_ca = read("client_ca", &section.client_ca_file, &section.client_ca)?;

        let provider = Arc::new(provider(section)?);
        let mut config = ServerConfig::builder_with_provider(Arc::clone(&provider))
            .with_protocol_versions(versions(section)?)
            .map_err(|error| error.to_string())?
            .with_client_cert_verifier(client_verifier(section, client_ca, provider)?)
            .with_single_cert(cert.certificates()?, key.private_key()?)
            .map_err(|error| format!("cannot use {} with {}: {error}", cert.origin, key.origin))?;
        config.alpn_protocols = vec![b"http/1.1".to_vec(), b"http/1.0".to_vec()];
        config.ignore_client_order = section.prefer_server_cipher_suites.unwrap_or(true);
        // A resumed session would skip the check of a client certificate that has since expired.
        config.session_storage = Arc::new(NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
        Ok(Self {
            acceptor: Arc::new(config).into(),
            allowed_sans: allowed_sans(section)?,
        })
    }

    /// Shakes hands, and fails unless the client is allowed.
    pub(in crate::web) async fn accept<'a>(
        &self,
        stream: &'a mut TcpStream,
    ) -> io::Result<TlsStream<&'a mut TcpStream>> {
        let stream = self.acceptor.accept(stream).await?;
        if let Some(allowed) = &self.allowed_sans {
            let leaf = stream
                .get_ref()
                .1
                .peer_certificates()
                .and_then(<[_]>::first);
            if !leaf.is_some_and(|leaf| allowed.iter().any(|san| has_san(leaf, san))) {
                return Err(io::Error::other(
                    "the client's certificate has none of client_allowed_sans",
                ));
            }
        }
        Ok(stream)
    }
}

/// PEM text, and the words that name it in an error.
struct Pem {
    origin: String,
    text: Vec<u8>,
}

impl Pem {
    /// As in exporter-toolkit, `KEY_file` wins over `KEY`, and an empty value is none.
    fn read(
        key: &str,
        file: &Option<String>,
        inline: &Option<String>,
        directory: &Path,
        sources: &mut Sources,
    ) -> Result<Option<Self>, String> {
        let Some(file) = non_empty(file) else {
            return Ok(non_empty(inline).map(|text| Self {
                origin: key.to_owned(),
                text: text.into(),
            }));
        };
        let path = directory.join(file);
        let origin = format!("{key}_file {path:?}");
        let text = sources
            .read(&path)
            .map_err(|error| format!("{origin}: {error}"))?;
        Ok(Some(Self { origin, text }))
    }

    fn certificates(&self) -> Result<Vec<CertificateDer<'static>>, String> {
        CertificateDer::pem_slice_iter(&self.text)
            .collect::<Result<Vec<_>, _>>()
            .ok()
            .filter(|certificates| !certificates.is_empty())
            .ok_or_else(|| format!("{}: expected certificates in PEM format", self.origin))
    }

    fn private_key(&self) -> Result<PrivateKeyDer<'static>, String> {
        PrivateKeyDer::from_pem_slice(&self.text).map_err(|_| {
            format!(
                "{}: expected an unencrypted private key in PEM format",
                self.origin
            )
        })
    }
}

fn non_empty(value: &Option<String>) -> Option<&str> {
    value.as_deref().filter(|text| !text.is_empty())
}

fn versions(section: &TlsSection) -> Result<&'static [&'static SupportedProtocolVersion], String> {
    static ASCENDING: [&SupportedProtocolVersion; 2] = [&TLS12, &TLS13];
    let position = |key, value, default| match non_empty(value).unwrap_or(default) {
        "TLS12" => Ok(0),
        "TLS13" => Ok(1),
        other => Err(format!(
            "{key} {other:?} is not supported; use TLS12 or TLS13"
        )),
    };
    let min = position("min_version", &section.min_version, "TLS12")?;
    let max = position("max_version", &section.max_version, "TLS13")?;
    if min > max {
        return Err("min_version is above max_version".into());
    }
    Ok(&ASCENDING[min..=max])
}

fn provider(section: &TlsSection) -> Result<CryptoProvider, String> {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but is small and links statically"
    )]
    let mut provider = rustls::crypto::ring::default_provider();
    if !section.cipher_suites.is_empty() {
        provider.cipher_suites = cipher_suites(&section.cipher_suites, &provider.cipher_suites)?;
    }
    if !section.curve_preferences.is_empty() {
        provider.kx_groups = section
            .curve_preferences
            .iter()
            .map(|name| curve(name))
            .collect::<Result<_, _>>()?;
    }
    Ok(provider)
}

/// As in Go, the list restricts TLS 1.2 only.
fn cipher_suites(
    names: &[String],
    supported: &[SupportedCipherSuite],
) -> Result<Vec<SupportedCipherSuite>, String> {
    let mut chosen: Vec<_> = supported
        .iter()
        .copied()
        .filter(|suite| suite.tls13().is_some())
        .collect();
    for name in names {
        let has_name = |suite: &&SupportedCipherSuite| {
            // Go and IANA write TLS_ where rustls writes TLS13_.
            suite
                .suite()
                .as_str()
                .is_some_and(|own| own.replace("TLS13_", "TLS_") == *name)
        };
        let suite = supported
            .iter()
            .find(has_name)
            .ok_or_else(|| format!("cipher_suites: {name:?} is not supported"))?;
        if !chosen.contains(suite) {
            chosen.push(*suite);
        }
    }
    Ok(chosen)
}

fn curve(name: &str) -> Result<&'static dyn SupportedKxGroup, String> {
    match name {
        "X25519" => Ok(kx_group::X25519),
        "CurveP256" => Ok(kx_group::SECP256R1),
        "CurveP384" => Ok(kx_group::SECP384R1),
        _ => Err(format!(
            "curve_preferences: {name:?} is not supported; use X25519, CurveP256 or CurveP384"
        )),
    }
}

fn client_verifier(
    section: &TlsSection,
    client_ca: Option<Pem>,
    provider: Arc<CryptoProvider>,
) -> Result<Arc<dyn ClientCertVerifier>, String> {
    let auth_type = non_empty(&section.client_auth_type).unwrap_or("NoClientCert");
    let is_required = match auth_type {
        "NoClientCert" if client_ca.is_none() => return Ok(WebPkiClientVerifier::no_client_auth()),
        "NoClientCert" => {
            return Err(format!(
                "a client CA needs a client_auth_type, such as {REQUIRE_CLIENT_CERT}"
            ));
        }
        "VerifyClientCertIfGiven" => false,
        REQUIRE_CLIENT_CERT => true,
        _ => {
            return Err(format!(
                "client_auth_type {auth_type:?} is not supported; \
                 use NoClientCert, VerifyClientCertIfGiven or {REQUIRE_CLIENT_CERT}"
            ));
        }
    };
    let client_ca =
        client_ca.ok_or_else(|| format!("{auth_type} needs client_ca_file or client_ca"))?;
    let mut roots = RootCertStore::empty();
    for certificate in client_ca.certificates()? {
        roots
            .add(certificate)
            .map_err(|error| format!("{}: {error}", client_ca.origin))?;
    }
    let mut verifier = WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider);
    if !is_required {
        verifier = verifier.allow_unauthenticated();
    }
    verifier
        .build()
        .map_err(|error| format!("{}: {error}", client_ca.origin))
}

fn allowed_sans(section: &TlsSection) -> Result<Option<Vec<String>>, String> {
    let Some(sans) = &section.client_allowed_sans else {
        return Ok(None);
    };
    if section.client_auth_type.as_deref() != Some(REQUIRE_CLIENT_CERT) {
        return Err(format!(
            "client_allowed_sans needs client_auth_type {REQUIRE_CLIENT_CERT}"
        ));
    }
    if sans.is_empty() {
        return Err("client_allowed_sans is empty, which would refuse every client".into());
    }
    if let Some(address) = sans
        .iter()
        .find(|san| san.contains('@') && !san.contains(':'))
    {
        return Err(format!(
            "client_allowed_sans: e-mail addresses such as {address:?} are not supported"
        ));
    }
    Ok(Some(sans.clone()))
}

/// Compares exactly: a wildcard in the certificate stands only for itself.
fn has_san(certificate: &CertificateDer, san: &str) -> bool {
    let Ok(certificate) = webpki::EndEntityCert::try_from(certificate) else {
        return false;
    };
    match san.parse::<IpAddr>() {
        Ok(address) => certificate
            .verify_is_valid_for_subject_name(&ServerName::from(address))
            .is_ok(),
        Err(_) => certificate
            .valid_dns_names()
            .chain(certificate.valid_uri_names())
            .any(|name| name == san),
    }
}
