//! What the person who is paged reads, when a real apiserver refuses to start.

use std::fs;
use std::time::Instant;

use crate::kubelet::Pod;
use crate::monitoring;
use crate::receiver::Receiver;
use crate::stack::{self, Cluster, wait_for};

#[test]
#[ignore = "needs root and the programs from scripts/install-tools"]
fn each_page_names_the_flag_or_the_file_at_fault() {
    stack::isolated(|| {
        let cluster = Cluster::new("1.34");
        let directory = cluster.path("");
        fs::write(cluster.path("exporter.yaml"), "").unwrap();
        let mut pod = Pod::new(&cluster.path("pods"), "cp-1");
        let receiver = Receiver::start();
        let _programs = [
            monitoring::start_exporter(&directory),
            monitoring::start_alertmanager(&directory),
            monitoring::start_prometheus(&directory),
        ];
        // All have the reason `configuration`, so only the detail makes each a new page.
        for (flag, detail) in [
            (
                "--authorisation-mode=Private",
                "unknown flag --authorisation-mode",
            ),
            ("--secure-port=Private", "bad value for --secure-port"),
            ("--tls-cert-file=missing.crt", "missing file missing.crt"),
        ] {
            let mut command = cluster.apiserver_command();
            command.arg(flag);
            assert!(!pod.start(command).wait().success());
            let died = Instant::now();
            let opening = format!("kube-apiserver on cp-1 died: {detail} ");
            let page = wait_for(&opening, || {
                let sent = receiver.latest_descriptions("pager");
                let page = sent.iter().find(|text| text.starts_with(&opening));
                page.cloned().ok_or(format!("{sent:#?}"))
            });
            assert!(!page.contains("Private"), "{page}");
            eprintln!("paged after {:.1?}: {page}", died.elapsed());
        }
    });
}
