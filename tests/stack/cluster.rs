//! One etcd and one kube-apiserver.

use std::path::PathBuf;
use std::process::Command;
use std::{fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Process, Response, curl, pki, tool, wait_for};

pub const API_ADDRESS: &str = "127.0.0.1:6443";
pub const API_URL: &str = "https://127.0.0.1:6443";
const ETCD_URL: &str = "http://127.0.0.1:2379";
/// The user whom `TOKEN` stands for.
pub const ADMIN: &str = "admin";
pub const TOKEN: &str = "test-admin-token";

/// A working directory with credentials. It is kept if the test fails.
pub struct Cluster {
    version: String,
    directory: TempDir,
}

impl Cluster {
    /// `version` is one that `scripts/install-tools` installs, such as `1.34`.
    pub fn new(version: &str) -> Self {
        let routes = fs::read_to_string("/proc/thread-self/net/route").unwrap();
        assert!(
            routes.lines().count() <= 1,
            "this network has routes: call stack::isolated first"
        );
        let cluster = Self {
            version: version.to_owned(),
            directory: TempDir::with_prefix(format!("apiserver-{version}-")).unwrap(),
        };
        pki::write(cluster.directory.path());
        let tokens = format!("{TOKEN},{ADMIN},1,system:masters\n");
        fs::write(cluster.path("tokens.csv"), tokens).unwrap();
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": API_URL, "certificate-authority": "ca.crt"}}],
            "users": [{"name": "admin", "user": {"token": TOKEN}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
        });
        fs::write(cluster.path("kubeconfig"), kubeconfig.to_string()).unwrap();
        cluster
    }

    /// A file in the working directory, such as `ca.crt` or `kubeconfig`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Starts etcd and waits until it is healthy.
    pub fn start_etcd(&self) -> Process {
        let mut command = Command::new(tool("etcd/bin/etcd"));
        command
            .arg("--data-dir")
            .arg(self.path("etcd"))
            .args(["--listen-client-urls", ETCD_URL])
            .args(["--advertise-client-urls", ETCD_URL])
            .args(["--listen-peer-urls", "http://127.0.0.1:2380"]);
        let etcd = Process::spawn_logging_to(&mut command, &self.path("etcd.log"));
        wait_for("etcd", || curl(&[&format!("{ETCD_URL}/health")]).ok());
        etcd
    }

    /// The apiserver's command line, for a test that handles the output itself.
    pub fn apiserver_command(&self) -> Command {
        let binary = tool(&format!("kubernetes-{}/bin/kube-apiserver", self.version));
        let mut command = Command::new(binary);
        command.current_dir(self.directory.path()).args([
            &format!("--etcd-servers={ETCD_URL}"),
            // Loopback is refused here. The address is only stored, never dialled.
            "--advertise-address=192.0.2.1",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--tls-cert-file=server.crt",
            "--tls-private-key-file=leaf.key",
            "--client-ca-file=ca.crt",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=Node,RBAC",
            "--service-account-key-file=leaf.pub",
            "--service-account-signing-key-file=leaf.key",
            &format!("--service-account-issuer={API_URL}"),
        ]);
        command
    }

    /// Starts the apiserver, logging to `apiserver.log`, and waits until it is ready.
    pub fn start_apiserver(&self, flags: &[&str]) -> Process {
        let log = self.path("apiserver.log");
        let apiserver = Process::spawn_logging_to(self.apiserver_command().args(flags), &log);
        self.wait_until_ready();
        apiserver
    }

    pub fn wait_until_ready(&self) {
        wait_for("the apiserver to be ready", || {
            self.request("GET", "/readyz", None).ok()
        });
    }

    /// Calls the API as an administrator.
    pub fn request(&self, method: &str, path: &str, body: Option<&Value>) -> Response {
        let mut arguments = vec!["--request", method];
        let body = body.map(Value::to_string);
        if let Some(body) = &body {
            arguments.extend(["--header", "Content-Type: application/json"]);
            arguments.extend(["--data-raw", body]);
        }
        self.request_as(TOKEN, path, &arguments)
    }

    /// Calls the API with any token. `arguments` are curl's.
    pub fn request_as(&self, token: &str, path: &str, arguments: &[&str]) -> Response {
        let (ca, url) = (self.path("ca.crt"), format!("{API_URL}{path}"));
        let own = [
            &url,
            "--oauth2-bearer",
            token,
            "--cacert",
            ca.to_str().unwrap(),
        ];
        curl(&[&own, arguments].concat())
    }

    /// kubectl, as an administrator.
    pub fn kubectl(&self) -> Command {
        let mut command = Command::new(tool("kubernetes-1.34/bin/kubectl"));
        command
            .env("KUBECONFIG", self.path("kubeconfig"))
            .env("KUBECACHEDIR", self.path("kubectl-cache"));
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if thread::panicking() {
            self.directory.disable_cleanup(true);
            eprintln!("logs are kept in {}", self.directory.path().display());
        }
    }
}
