//! kubelet's layout: containers, pods, links and garbage collection.

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

use crate::node::*;
use crate::support::{eventually, replayed};

/// Notes which logs have been read, without the scrape that would make the exporter look for them.
struct Reads {
    inotify: OwnedFd,
    seen: HashSet<i32>,
}

impl Reads {
    fn new() -> Self {
        Self {
            inotify: inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).unwrap(),
            seen: HashSet::new(),
        }
    }

    fn watch(&self, log: &Path) -> i32 {
        inotify::add_watch(&self.inotify, log, WatchFlags::ACCESS).unwrap()
    }

    #[track_caller]
    fn wait_for(&mut self, watch: i32) {
        let mut buffer = [MaybeUninit::uninit(); 512];
        let mut events = inotify::Reader::new(&self.inotify, &mut buffer);
        eventually(|| {
            while let Ok(event) = events.next() {
                self.seen.insert(event.wd());
            }
            let is_read = self.seen.contains(&watch);
            is_read.then_some(()).ok_or("the log is unread".to_owned())
        });
    }
}

#[test]
fn a_crash_loop_of_80_ms_shows_every_start_and_fatal() {
    let node = Node::new();
    let exporter = node.follow(PODS);
    append(&node.container_log("api", "a1", 0), "");
    exporter.wait_for(&[("exporter_files_open{apiserver=\"kube-system/api\"}", 1)]);
    let (mut reads, mut watches) = (Reads::new(), Vec::new());
    for restart in 0..20 {
        let log = node.container_log("api", "a1", restart);
        append(&log, cri(&start()));
        watches.push(reads.watch(&log));
        // This is the life of each container.
        sleep(Duration::from_millis(80));
        append(&log, cri(&fatal()));
        // kubelet collects garbage once a minute. This is far more eager.
        if let Some(collected) = restart.checked_sub(10) {
            // On a busy machine, ten lives may not be long enough for the exporter to find it.
            reads.wait_for(watches[collected as usize]);
            fs::remove_file(node.container_log("api", "a1", collected)).unwrap();
        }
    }
    exporter.wait_for(&[
        ("starts_total{apiserver=\"kube-system/api\"}", 20),
        ("fatal_events_total{reason=\"ip_allocation\"}", 20),
        ("unclean_exits_total", 0),
        (GAPS, 0),
    ]);
}

#[test]
fn deaths_before_any_start_line_are_told_apart_by_their_files() {
    let node = Node::new();
    for restart in 0..3 {
        append(
            &node.container_log("api", "a1", restart),
            cri("panic: oops"),
        );
    }
    node.follow(PODS)
        .scrape()
        .assert(&[("fatal_events_total{reason=\"panic\"}", 3)]);
}

#[test]
fn container_10_comes_after_9_and_a_new_pod_after_the_old() {
    let node = Node::new();
    for (uid, restart, minor) in [("zz", 9, 30), ("zz", 10, 31), ("aa", 0, 32)] {
        let version = klog('I', "server.go", &format!("Version: v1.{minor}.0"));
        let ending = if minor == 30 {
            String::new()
        } else {
            shutdown()
        };
        append(
            &node.container_log("api", uid, restart),
            cri(&(version + &ending)),
        );
    }
    let exporter = node.follow(PODS);
    let expected = [
        ("starts_total", 3),
        ("unclean_exits_total", 1),
        ("version_info{version=\"v1.32.0\"}", 1),
    ];
    exporter.scrape().assert(&expected);

    fs::remove_dir_all(node.path("pods/kube-system_api_zz")).unwrap();
    append(
        &node.container_log("api", "bb", 0),
        cri(&(start() + &fatal())),
    );
    let metrics = exporter.wait_for(&[("starts_total", 4), ("fatal_events_total", 1), (GAPS, 0)]);
    assert_eq!(metrics.values("starts_total").len(), 1);
}

/// A static pod's UID is a hash of its manifest.
#[test]
fn a_pod_that_comes_back_after_an_undone_edit_is_read_last() {
    for (has_state, was_collected) in [(true, true), (true, false), (false, false)] {
        let node = Node::new();
        append(
            &node.container_log("api", "a", 0),
            cri(&(start() + &shutdown())),
        );
        append(&node.container_log("api", "b", 0), cri(&start()));
        if has_state {
            let exporter = node.follow(PODS);
            exporter.scrape().assert(&[("starts_total", 2)]);
            if was_collected {
                fs::remove_dir_all(node.path("pods/kube-system_api_a")).unwrap();
                exporter.wait_for(&[("exporter_files_open", 1)]);
            }
        }
        append(&node.container_log("api", "b", 0), cri(&shutdown()));
        let log = node.container_log("api", "a", u32::from(!was_collected));
        append(&log, cri(&start()));
        let exporter = node.follow(PODS);
        exporter.scrape().assert(&[("starts_total", 3)]);
        append(&log, cri(&fatal()));
        let expected = [
            ("fatal_events_total{reason=\"ip_allocation\"}", 1),
            ("unclean_exits_total", 0),
        ];
        exporter.wait_for(&expected).assert(&[(GAPS, 0)]);

        replayed([node.path("pods")]).assert(&expected);
    }
}

#[test]
fn a_pod_directory_that_is_made_anew_holds_a_new_container() {
    let node = Node::new();
    let exporter = node.follow(PODS);
    for deaths in 1..=3 {
        let lines = tls_errors(1) + "panic: oops";
        append(&node.container_log("api", "a1", 0), cri(&lines));
        exporter.wait_for(&[("fatal_events_total", deaths), (GAPS, 0)]);
        fs::remove_dir_all(node.path("pods/kube-system_api_a1")).unwrap();
    }
}

#[test]
fn late_writes_are_counted_in_either_runtimes_order() {
    for is_containerd in [true, false] {
        let node = Node::new();
        let log = node.container_log("api", "a1", 0);
        let mut writer = open(&log);
        let exporter = node.follow(PODS);
        let mut previous = None::<std::path::PathBuf>;
        for round in 0..9 {
            writer.write_all(cri(&tls_errors(100)).as_bytes()).unwrap();
            if let Some(path) = &previous {
                gzip(path);
            }
            previous = Some(rotate(&log, &format!(".20260102-15040{round}")));
            exporter.scrape();
            writer.write_all(cri(&tls_errors(10)).as_bytes()).unwrap();
            if is_containerd {
                let next = open(&log);
                exporter.scrape();
                writer.write_all(cri(&tls_errors(1)).as_bytes()).unwrap();
                writer = next;
            } else {
                writer = open(&with_suffix(&log, ".tmp"));
                writer.write_all(cri(&tls_errors(1)).as_bytes()).unwrap();
                exporter.scrape();
                fs::rename(with_suffix(&log, ".tmp"), &log).unwrap();
            }
        }
        exporter.wait_for(&[
            (TLS_ERRORS, 999),
            ("records_total", 999),
            (GAPS, 0),
            ("exporter_read_errors_total", 0),
        ]);
    }
}

#[test]
fn a_trace_and_a_split_line_may_span_a_rotation() {
    let node = Node::new();
    let log = node.container_log("api", "a1", 0);
    let [header, span, end] = trace();
    let error = tls_errors(1);
    let (first, second) = error.split_at(60);
    append(&log, cri(&header));
    gzip(&rotate(&log, ".20260102-150401"));
    append(
        &log,
        cri(&(span + &end)) + &cri(first).replace(" F ", " P "),
    );
    rotate(&log, ".20260102-150402");
    append(&log, cri(second));
    node.follow(PODS).scrape().assert(&[
        ("etcd_trace_duration_seconds_count{operation=\"create\"}", 1),
        (
            "tls_handshake_errors_total{subnet=\"192.0.2.0/24\",reason=\"eof\"}",
            1,
        ),
        ("records_total", 2),
    ]);
}

#[test]
fn links_in_var_log_containers_lead_to_the_same_apiserver_once() {
    let node = Node::new();
    fs::create_dir(node.path("containers")).unwrap();
    let link = |restart| {
        node.path(&format!(
            "containers/api_kube-system_kube-apiserver-{restart}f.log"
        ))
    };
    let log = |restart| node.container_log("api", "a1", restart);
    append(&log(0), cri(&tls_errors(2)));
    symlink(log(0), link(0)).unwrap();
    let both = format!("--log.path={}", node.path(PODS).display());
    for (flags, restart) in [(&[][..], 1), (&[both.as_str()][..], 2)] {
        _ = fs::remove_dir_all(node.path("state"));
        let exporter = node.follow_with("containers/*kube-apiserver*.log", flags);
        rotate(&log(restart - 1), ".20260102-150401");
        exporter.scrape();
        append(&log(restart - 1), cri(&tls_errors(3)));
        fs::remove_file(link(restart - 1)).unwrap();
        append(&log(restart), cri(&tls_errors(2)));
        symlink(log(restart), link(restart)).unwrap();
        let metrics = exporter.wait_for(&[(
            "tls_handshake_errors_total{apiserver=\"kube-system/api\"}",
            2 + 5 * restart,
        )]);
        assert_eq!(metrics.values("starts_total").len(), 1);
    }
}

#[test]
fn under_docker_the_rotations_are_beside_the_links_target() {
    let node = Node::new();
    let own = node.path("docker/1f/1f-json.log");
    let docker = |count| {
        let entry = |line: &str| {
            format!(
                "{{\"log\":\"{line}\\n\",\"stream\":\"stderr\",\"time\":\"2026-01-02T15:04:05Z\"}}\n"
            )
        };
        tls_errors(count).lines().map(entry).collect::<String>()
    };
    append(&with_suffix(&own, ".1"), docker(1));
    append(&own, docker(2));
    let link = node.container_log("api", "a1", 0);
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink(&own, link).unwrap();
    let exporter = node.follow_with(PODS, &[&format!("--log.path={}", own.display())]);
    exporter.wait_for(&[(TLS_ERRORS, 3)]);
    append(&own, docker(4));
    fs::rename(with_suffix(&own, ".1"), with_suffix(&own, ".2")).unwrap();
    rotate(&own, ".1");
    append(&own, docker(8));
    exporter.wait_for(&[
        (
            "tls_handshake_errors_total{apiserver=\"kube-system/api\"}",
            15,
        ),
        (TLS_ERRORS, 15),
        (GAPS, 0),
    ]);
}

#[test]
fn a_wide_glob_leaves_out_the_pods_other_containers() {
    let node = Node::new();
    append(&node.container_log("api", "a1", 0), cri(&start()));
    append(
        &node.path("pods/kube-system_api_a1/kube-apiserver-cert-syncer/0.log"),
        cri(&fatal()),
    );
    node.follow("pods/*/kube-apiserver*/*.log")
        .scrape()
        .assert(&[("starts_total", 1), ("fatal_events_total", 0)]);
}

#[test]
fn a_container_that_was_collected_unread_is_a_gap() {
    let node = Node::new();
    append(&node.container_log("api", "a1", 0), cri(&start()));
    node.follow(PODS).scrape().assert(&[("starts_total", 1)]);
    append(&node.container_log("api", "a1", 2), cri(&start()));
    let exporter = node.follow(PODS);
    exporter
        .scrape()
        .assert(&[("starts_total", 2), (GAPS, 1), ("unclean_exits_total", 0)]);
    exporter.wait_for_stderr("deleted or truncated before it was read");
}
