//! Stands in for a node: kubelet's log tree, and a pod spec run under bubblewrap.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use crate::manifests::NAME;
use crate::stack::{Process, curl, run, wait_for};
use crate::support::{items, klog, set_mode, text};

/// The binary that `deploy/build-static` built, as the Dockerfile does.
pub fn static_exporter() -> PathBuf {
    let path = env::var_os("STATIC_EXPORTER");
    path.expect("STATIC_EXPORTER is not set: run scripts/deploy-test")
        .into()
}

/// A run of an apiserver that dies because its port is taken.
pub const FAILED_RUN: [&str; 2] = [
    "I0102 15:04:05.000000       1 server.go:150] Version: v1.34.3",
    r#"E0102 15:04:05.100000       1 run.go:72] "command failed" err="failed to create listener: failed to listen on 0.0.0.0:6443: listen tcp 0.0.0.0:6443: bind: address already in use""#,
];

/// Selects the deaths of [`FAILED_RUN`].
pub const DEATHS: &str = r#"fatal_events_total{reason="port_in_use"}"#;

/// Writes a failed run as the runtime would, under a node's root and with this file mode.
pub fn write_pod_log(root: &Path, restart: u32, mode: u32) {
    write_pod_lines(root, restart, mode, &FAILED_RUN);
}

pub fn write_pod_lines(root: &Path, restart: u32, mode: u32, lines: &[&str]) {
    let pods = root.join("var/log/pods");
    let directory = pods.join("kube-system_kube-apiserver-node_0123abcd/kube-apiserver");
    fs::create_dir_all(&directory).unwrap();
    set_mode(&pods, 0o750);
    let path = directory.join(format!("{restart}.log"));
    let mut file = File::create(&path).unwrap();
    set_mode(&path, mode);
    for line in lines {
        writeln!(file, "{}{line}", klog::cri_prefix(jiff::Timestamp::now())).unwrap();
    }
}

pub struct Node(TempDir);

impl Node {
    pub fn new() -> Self {
        let node = Self(TempDir::new().unwrap());
        set_mode(node.root(), 0o755);
        fs::create_dir_all(node.root().join("sys/fs/cgroup")).unwrap();
        // A copy, since another user may not reach the build directory. Another process makes it:
        // while a forked thread of ours held it open for writing, it could not be run.
        run(Command::new("install")
            .arg(static_exporter())
            .arg(node.root()));
        node
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    /// Starts a pod's container in a root that holds only the binary and its volumes.
    /// `objects` supplies the ConfigMaps and Secrets.
    pub fn start(&self, pod: &Value, objects: &[Value]) -> Container {
        let container = &pod["containers"][0];
        let security = &container["securityContext"];
        let id = |field: &str| pod["securityContext"][field].as_u64().unwrap();
        let mut command = Command::new("setpriv");
        command.arg(format!("--reuid={}", id("runAsUser")));
        command.arg(format!("--regid={}", id("runAsGroup")));
        command.args(["--clear-groups", "bwrap", "--clearenv"]);
        command.args(["--unshare-pid", "--as-pid-1", "--proc", "/proc"]);
        for (list, flag) in [("drop", "--cap-drop"), ("add", "--cap-add")] {
            for name in security["capabilities"][list]
                .as_array()
                .into_iter()
                .flatten()
            {
                command.args([
                    flag,
                    &format!("CAP_{}", text(name)).replace("CAP_ALL", "ALL"),
                ]);
            }
        }

        let binary = self.root().join(NAME);
        let entrypoint = format!("/{NAME}");
        command.arg("--ro-bind").arg(binary).arg(&entrypoint);
        for mount in items(&container["volumeMounts"]) {
            let mut volumes = items(&pod["volumes"]).iter();
            let volume = volumes.find(|v| v["name"] == mount["name"]).unwrap();
            let read_only = mount["readOnly"] == true;
            command.arg(if read_only { "--ro-bind" } else { "--bind" });
            command.arg(self.prepare(pod, volume, objects));
            command.arg(text(&mount["mountPath"]));
        }
        if security["readOnlyRootFilesystem"] == true {
            command.args(["--remount-ro", "/"]);
        }
        command.arg(entrypoint);
        command.args(arguments(container));
        let log = self.root().join("container.log");
        Container {
            sandbox: Process::spawn_logging_to(&mut command, &log),
            spec: container.clone(),
            log,
        }
    }

    /// Does what kubelet does for a volume, and returns the directory to mount.
    fn prepare(&self, pod: &Value, volume: &Value, objects: &[Value]) -> PathBuf {
        if let Some(path) = volume["hostPath"]["path"].as_str() {
            let path = self.root().join(path.trim_start_matches('/'));
            if volume["hostPath"]["type"] == "DirectoryOrCreate" && !path.exists() {
                fs::create_dir_all(&path).unwrap();
                set_mode(&path, 0o755);
            }
            return path;
        }
        let directory = self.root().join("volumes").join(text(&volume["name"]));
        fs::create_dir_all(&directory).unwrap();
        if volume["persistentVolumeClaim"].is_object() {
            // A new filesystem belongs to root, and only an fsGroup lets another user write to it.
            fs::create_dir_all(directory.join("lost+found")).unwrap();
            let group = pod["securityContext"]["fsGroup"].as_u64();
            std::os::unix::fs::chown(&directory, None, group.map(|id| id as u32)).unwrap();
            set_mode(&directory, if group.is_some() { 0o2775 } else { 0o755 });
            return directory;
        }
        match volume["projected"]["sources"].as_array() {
            Some(sources) => sources
                .iter()
                .for_each(|source| project(source, objects, &directory)),
            None => project(volume, objects, &directory),
        }
        directory
    }
}

/// A container's arguments, with its variables expanded as kubelet would on the node `node` at 127.0.0.1.
fn arguments(container: &Value) -> Vec<String> {
    let mut arguments: Vec<_> = items(&container["args"])
        .iter()
        .map(|a| text(a).to_owned())
        .collect();
    for variable in container["env"].as_array().into_iter().flatten() {
        let value = match text(&variable["valueFrom"]["fieldRef"]["fieldPath"]) {
            "status.hostIP" => "127.0.0.1",
            "spec.nodeName" => "node",
            field => panic!("no value for {field}"),
        };
        let reference = format!("$({})", text(&variable["name"]));
        for argument in &mut arguments {
            *argument = argument.replace(&reference, value);
        }
    }
    arguments
}

/// Writes the files of the Secret or ConfigMap that `source` names.
fn project(source: &Value, objects: &[Value], directory: &Path) {
    let (kind, reference) = match source.get("secret") {
        Some(secret) => ("Secret", secret),
        None => ("ConfigMap", &source["configMap"]),
    };
    let name = reference.get("secretName").unwrap_or(&reference["name"]);
    let object = objects
        .iter()
        .find(|object| object["kind"] == kind && object["metadata"]["name"] == *name)
        .unwrap_or_else(|| panic!("there is no {kind} {name}"));
    let data = object["data"].as_object().unwrap();
    let files: Vec<_> = match reference["items"].as_array() {
        Some(items) => items
            .iter()
            .map(|item| (text(&item["key"]), text(&item["path"])))
            .collect(),
        None => data
            .keys()
            .map(|key| (key.as_str(), key.as_str()))
            .collect(),
    };
    for (key, path) in files {
        let content = match kind {
            "Secret" => BASE64_STANDARD.decode(text(&data[key])).unwrap(),
            _ => text(&data[key]).into(),
        };
        fs::write(directory.join(path), content).unwrap();
    }
}

pub struct Container {
    pub sandbox: Process,
    spec: Value,
    log: PathBuf,
}

impl Container {
    /// Runs both probes as kubelet would, with no credentials and no check of the certificate.
    pub fn wait_for_probes(&self) {
        for probe in ["livenessProbe", "readinessProbe"] {
            let (http, tcp) = (&self.spec[probe]["httpGet"], &self.spec[probe]["tcpSocket"]);
            let port = &if http.is_object() { http } else { tcp }["port"];
            let mut ports = items(&self.spec["ports"]).iter();
            let port = &ports.find(|p| p["name"] == *port).unwrap()["containerPort"];
            let address = format!("127.0.0.1:{port}");
            wait_for(probe, || {
                if http.is_object() {
                    let url = format!(
                        "{}://{address}{}",
                        text(&http["scheme"]),
                        text(&http["path"])
                    );
                    curl(&["--insecure", &url]).ok().map(drop)
                } else {
                    let stream = std::net::TcpStream::connect(&address);
                    stream.map(drop).map_err(|error| error.to_string())
                }
            });
        }
    }

    /// The exporter's process, which is process 1 inside.
    pub fn pid(&self) -> i32 {
        let sandbox = self.sandbox.0.id();
        let children = fs::read_to_string(format!("/proc/{sandbox}/task/{sandbox}/children"));
        children.unwrap().trim().parse().unwrap()
    }

    pub fn output(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub fn stop(mut self) {
        kill_process(Pid::from_raw(self.pid()).unwrap(), Signal::TERM).unwrap();
        assert!(self.sandbox.wait().success());
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("the container's output:\n{}", self.output());
        }
    }
}
