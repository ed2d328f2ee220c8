//! A directory with a log and the web configuration, and exporters that serve from it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use tempfile::TempDir;

use crate::support::certificates::Authority;
use crate::support::client::Response;
use crate::support::{Exporter, Metrics, append, command};

/// Names the files of [`Setup::with_certificates`]. More keys can be appended.
pub const TLS_CONFIG: &str = "tls_server_config:\n  cert_file: tls.crt\n  key_file: tls.key\n";

pub const LOG: &str = "apiserver.log";
pub const START: &str = "I0102 03:04:05.000000       1 server.go:150] Version: v1.34.3\n";

pub struct Setup(TempDir);

impl Setup {
    /// The log holds one start.
    pub fn new() -> Self {
        let setup = Self(TempDir::new().unwrap());
        setup.write(LOG, START);
        setup
    }

    /// Adds `ca.crt`, and `tls.crt` and `tls.key` for 127.0.0.1.
    pub fn with_certificates() -> (Self, Authority) {
        let (setup, authority) = (Self::new(), Authority::new("ca"));
        let server = authority.issue("127.0.0.1");
        setup.write("ca.crt", &authority.pem());
        setup.write("tls.crt", &server.certificate.pem());
        setup.write("tls.key", &server.key.serialize_pem());
        (setup, authority)
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    /// Returns the file's path.
    pub fn write(&self, name: &str, content: &str) -> String {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    pub fn write_config(&self, config: &str) -> String {
        self.write("web.yml", config)
    }

    pub fn append_to_log(&self, lines: &str) {
        append(self.path(LOG).as_ref(), lines);
    }

    #[track_caller]
    pub fn start(&self, flags: &[&str]) -> Exporter {
        Exporter::spawn(command().args(["--log.path", &self.path(LOG)]).args(flags))
    }

    #[track_caller]
    pub fn start_with_config(&self, config: &str) -> Exporter {
        self.start(&["--web.config.file", &self.write_config(config)])
    }

    /// The exporter must fail, with one line on standard error that holds `expected`.
    #[track_caller]
    pub fn assert_refused(&self, arguments: &[&str], expected: &str) {
        let mut command = command();
        command
            .args(arguments)
            .args(["--log.path", &self.path(LOG)]);
        if !arguments.contains(&"--web.listen-address") {
            command.arg("--web.listen-address=127.0.0.1:0");
        }
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap())
            .lines()
            .map(Result::unwrap);
        // One that wrongly serves would never end by itself.
        let said: Vec<_> = stderr
            .take_while(|line| !line.contains("listening on"))
            .collect();
        _ = child.kill();
        let status = child.wait().unwrap();
        assert!(
            said.len() == 1 && said[0].contains(expected),
            "{arguments:?}: no {expected:?} in {said:?}"
        );
        assert!(
            status.code().is_some_and(|code| code != 0),
            "{arguments:?}: {status}"
        );
    }
}

/// The response is a whole exposition, with the log's one start.
#[track_caller]
pub fn assert_has_metrics(response: &Response) {
    assert_eq!(response.status, 200, "{}", response.text());
    Metrics::parse(response.text()).assert(&[("starts_total", 1)]);
}
