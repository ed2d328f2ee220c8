//! Whom the probe believes, and what it tells them.
//!
//! Every handshake is completed, and the certificate is judged afterwards. Refusing it in the
//! handshake would put an error in the apiserver's log, which the exporter would then count.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hyper::header::HeaderValue;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::Decode;

use super::target::Target;
use crate::hangs::{self, FileKind, Reread};
use crate::time::Micros;

/// The files are read again for each use, since both are renewed in place.
#[derive(Clone)]
pub(crate) struct Credentials {
    ca: Option<File<Arc<WebPkiServerVerifier>>>,
    token: Option<File<HeaderValue>>,
}

/// Its content, or why that cannot be used.
type File<T> = Reread<Result<T, String>>;

impl Credentials {
    /// Refuses files that cannot be used, and a token that could reach a stranger.
    pub(crate) fn read(
        ca_file: Option<&Path>,
        token_file: Option<&Path>,
        targets: &[Target],
    ) -> Result<Self, String> {
        let plain = targets.iter().find(|target| !target.uses_tls);
        if token_file.is_some() && ca_file.is_none() {
            return Err("--probe.token-file needs --probe.ca-file, because a token is sent only to a verified server".to_owned());
        } else if let (Some(_), Some(Target { url, .. })) = (ca_file, plain) {
            return Err(format!("--probe.ca-file cannot verify {url}; use https"));
        }
        Ok(Self {
            ca: first_reading(FileKind::ProbeCa, ca_file, verifier)?,
            token: first_reading(FileKind::ProbeToken, token_file, authorization)?,
        })
    }

    /// Whether the certificate was good `at` this time. Without a CA, any will do.
    pub(super) async fn verify(
        &self,
        chain: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        at: Micros,
    ) -> Result<(), String> {
        let Some(ca) = &self.ca else {
            return Ok(());
        };
        let (own, issuers) = chain.split_first().ok_or("it has no certificate")?;
        let at = UnixTime::since_unix_epoch(Duration::from_micros(at.try_into().unwrap_or(0)));
        let verified = (ca.current().await?).verify_server_cert(own, issuers, host, &[], at);
        let why = |error| format!("--probe.ca-file does not verify it: {error}");
        verified.map(drop).map_err(why)
    }

    pub(super) async fn authorization(&self) -> Result<Option<HeaderValue>, String> {
        match &self.token {
            Some(token) => token.current().await.map(Some),
            None => Ok(None),
        }
    }
}

fn first_reading<T: Clone + Send + Sync + 'static>(
    kind: FileKind,
    path: Option<&Path>,
    read: fn(&Path) -> Result<T, String>,
) -> Result<Option<File<T>>, String> {
    let Some(path) = path.map(Path::to_owned) else {
        return Ok(None);
    };
    let _watch = hangs::watch(kind);
    let first = read(&path)?;
    Ok(Some(Reread::new(kind, Ok(first), move |_| read(&path))))
}

fn authorization(token_file: &Path) -> Result<HeaderValue, String> {
    let problem = |why: String| format!("--probe.token-file {}: {why}", token_file.display());
    let text = fs::read_to_string(token_file).map_err(|error| problem(error.to_string()))?;
    let token = Some(text.trim_start_matches('\u{feff}').trim()).filter(|token| !token.is_empty());
    let header = token.and_then(|token| HeaderValue::try_from(format!("Bearer {token}")).ok());
    header.ok_or_else(|| problem("it must hold one token on one line".to_owned()))
}

#[allow(
    deprecated,
    reason = "the web server's provider, so that there is only one"
)]
fn provider() -> CryptoProvider {
    crypto::ring::default_provider()
}

fn verifier(ca_file: &Path) -> Result<Arc<WebPkiServerVerifier>, String> {
    let problem = |why: String| format!("--probe.ca-file {}: {why}", ca_file.display());
    let pem = fs::read(ca_file).map_err(|error| problem(error.to_string()))?;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(&pem).flatten());
    WebPkiServerVerifier::builder_with_provider(roots.into(), provider().into())
        .build()
        .map_err(|_| problem("it holds no PEM certificate".to_owned()))
}

pub(super) fn expiry(certificate: &CertificateDer) -> Option<Micros> {
    let certificate = Certificate::from_der(certificate).ok()?;
    let end = certificate.tbs_certificate().validity().not_after;
    end.to_unix_duration().as_micros().try_into().ok()
}

pub(super) fn client_config() -> Result<Arc<ClientConfig>, rustls::Error> {
    let provider = provider();
    let verifier = JudgedLater(provider.signature_verification_algorithms);
    let mut config = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    // A resumed session would not show a renewed certificate.
    config.resumption = rustls::client::Resumption::disabled();
    Ok(config.into())
}

/// Checks only that the server holds its certificate's key.
#[derive(Debug)]
struct JudgedLater(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for JudgedLater {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
