//! Real Prometheus and Alertmanager, on a given configuration.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::stack::{Process, curl, tool, wait_for};

pub struct Server {
    pub address: String,
    _process: Process,
    directory: TempDir,
}

impl Server {
    pub fn prometheus(port: u16, config: &Value) -> Self {
        Self::start("prometheus", &["--storage.tsdb.path=data"], port, config)
    }

    /// One that can discover pods, which Debian's cannot.
    pub fn discovering_prometheus(port: u16, config: &Value) -> Self {
        let program = tool("prometheus-2.34/bin/prometheus");
        let flags = ["--storage.tsdb.path=data"];
        Self::start(program.to_str().unwrap(), &flags, port, config)
    }

    pub fn alertmanager(port: u16, config: &Value) -> Self {
        let flags = ["--storage.path=data", "--cluster.listen-address="];
        Self::start("prometheus-alertmanager", &flags, port, config)
    }

    fn start(program: &str, flags: &[&str], port: u16, config: &Value) -> Self {
        let (directory, address) = (TempDir::new().unwrap(), format!("127.0.0.1:{port}"));
        fs::write(directory.path().join("config.yaml"), config.to_string()).unwrap();
        let mut command = Command::new(program);
        command.current_dir(&directory).args(flags);
        command.args([
            "--config.file=config.yaml",
            "--web.listen-address",
            &address,
        ]);
        let server = Self {
            _process: Process::spawn_logging_to(&mut command, &directory.path().join("log")),
            address,
            directory,
        };
        wait_for(program, || {
            let ready = curl(&[&server.url("/-/ready")]).ok();
            ready.map_err(|_| fs::read_to_string(server.directory.path().join("log")).unwrap())
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn get(&self, path: &str) -> Value {
        serde_json::from_str(&curl(&[&self.url(path)]).ok().unwrap()).unwrap()
    }
}
