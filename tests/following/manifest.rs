//! `--node.manifest`: what is wrong with the static pod's manifest, what an edit changed, and that no value leaves it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::node::*;
use crate::support::audit::SECRET;
use crate::support::secrets::{has_secret, leaks};
use crate::support::{Exporter, Mount, command, eventually, items, process, text, wait_for_page};

const KUBEADM: &str = include_str!("../manifests/kubeadm-1.34.yaml");
/// A finding alone, and what the pages quote.
const FINDING: &str = "manifest";
const OUTAGE: &str = "manifest_outage";

/// A node with a healthy static pod.
struct Scene {
    node: Node,
    manifest: PathBuf,
}

impl Scene {
    fn new(directory: &str) -> Self {
        let node = Node::new();
        append(&node.static_log(0), cri(&quiet_start()));
        let manifest = node.path(directory).join("kube-apiserver.yaml");
        append(&manifest, KUBEADM);
        Self { node, manifest }
    }

    fn flags(&self) -> Vec<String> {
        let mut flags = self.node.flags(PODS);
        flags.push(format!("--node.manifest={}", self.manifest.display()));
        flags
    }

    fn start(&self) -> Exporter {
        let exporter = Exporter::spawn(command().args(self.flags()).arg("--web.show-messages"));
        wait_for_page(&exporter, "the manifest ");
        exporter
    }

    /// As an editor does it.
    fn replace(&self, text: &str) {
        let temporary = self.manifest.with_file_name(".swap");
        fs::write(&temporary, text).unwrap();
        fs::rename(temporary, &self.manifest).unwrap();
    }

    fn remove_pod(&self, exporter: &Exporter) {
        append(&self.node.static_log(0), cri(&shutdown()));
        wait_for_state(exporter, "stopped");
        fs::remove_dir_all(self.node.static_log(0).ancestors().nth(2).unwrap()).unwrap();
    }

    fn saved_report(&self) -> String {
        let state = self
            .flags()
            .into_iter()
            .filter(|it| it.starts_with("--state.dir"));
        process::run(command().args(["report", "--format=json"]).args(state))
    }

    fn check(&self) -> String {
        let output = command().arg("check").args(self.flags()).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Vec::from_iter(text.split_whitespace()).join(" ")
    }
}

fn with_flag(line: &str) -> String {
    let program = "    - kube-apiserver\n";
    KUBEADM.replace(program, &format!("{program}{line}\n"))
}

fn series(exporter: &Exporter, problem: &str) -> Vec<String> {
    let label = format!("problem=\"{problem}\"");
    let all = exporter.scrape().samples.into_keys();
    (all.filter(|it| it.contains("problem_info") && it.contains(&label))).collect()
}

#[track_caller]
fn wait_for_words(exporter: &Exporter, problem: &str, words: &str) -> String {
    eventually(|| match &series(exporter, problem)[..] {
        [only] if only.contains(words) => Ok(only.clone()),
        other => Err(format!("no {words:?} in {other:?}\n{}", exporter.stderr())),
    })
}

#[track_caller]
fn assert_incident(report: &str, cause: &str, words: &str) {
    let report: serde_json::Value = serde_json::from_str(report).unwrap();
    let [incident] = items(&report["incidents"]) else {
        panic!("{report:#}")
    };
    assert!(
        incident["cause"] == cause && text(&incident["summary"]).contains(words),
        "{incident:#}"
    );
}

#[test]
fn a_vanished_pod_is_explained_by_its_broken_line_also_after_a_restart() {
    let scene = Scene::new("manifests");
    let exporter = scene.start();
    wait_for_page(&exporter, "shows no fault");
    let words = "looks wrong: line 15 is not valid YAML.";
    scene.replace(&with_flag("   - --indented-too-little"));
    wait_for_words(&exporter, FINDING, words);
    assert!(series(&exporter, OUTAGE).is_empty());

    scene.remove_pod(&exporter);
    assert!(wait_for_words(&exporter, OUTAGE, words).contains("reason=\"syntax\""));
    wait_for_page(&exporter, words);
    assert!(scene.check().contains(words), "{}", scene.check());
    assert!(exporter.terminate().success());

    let incident =
        "kubelet could not use the manifest kube-apiserver.yaml: line 15 is not valid YAML.";
    assert_incident(&scene.saved_report(), "manifest_invalid", incident);
    let exporter = scene.start();
    wait_for_words(&exporter, OUTAGE, words);
    assert_incident(
        &exporter.get("/report?format=json").1,
        "manifest_invalid",
        incident,
    );
    let page = exporter.get("/report?format=html").1;
    assert!(
        page.contains("<title>Post-mortem") && page.contains(incident),
        "{page}"
    );
    scene.replace(KUBEADM);
    append(&scene.node.static_log(0), cri(&quiet_start()));
    wait_for_page(&exporter, "shows no fault");
    assert!(series(&exporter, FINDING).is_empty());
}

#[test]
fn a_death_after_an_edit_names_the_flags_also_after_a_restart() {
    let scene = Scene::new("manifests");
    let exporter = scene.start();
    scene.replace(&with_flag("    - --no-such-flag").replace("port=6443", "port=443"));
    let words = "added flag --no-such-flag on line 15, changed flag --secure-port on line 40";
    exporter.wait_for_stderr(words);
    assert!(series(&exporter, OUTAGE).is_empty());

    append(&scene.node.static_log(0), cri(&fatal()));
    let before = wait_for_words(&exporter, OUTAGE, words);
    assert!(before.contains("reason=\"edited\""), "{before}");
    assert_incident(
        &exporter.get("/report?format=json").1,
        "ip_allocation",
        words,
    );
    drop(exporter);
    assert_eq!(wait_for_words(&scene.start(), OUTAGE, words), before);
}

#[test]
fn an_edit_while_the_exporter_is_away_is_known_by_its_names_alone() {
    let scene = Scene::new("manifests");
    assert!(scene.start().terminate().success());
    scene.replace(&with_flag("    - --v=2").replace("port=6443", "port=443"));
    append(&scene.node.static_log(0), cri(&fatal()));
    let words = "UTC: added flag --v on line 15; values cannot be compared";
    wait_for_words(&scene.start(), OUTAGE, words);
}

#[test]
fn a_manifest_is_missing_only_where_it_has_been() {
    let scene = Scene::new("manifests");
    fs::remove_dir_all(scene.manifest.parent().unwrap()).unwrap();
    let exporter = scene.start();
    scene.remove_pod(&exporter);
    wait_for_page(&exporter, "is not checked: it does not exist");
    assert!(!exporter.scrape().text.contains("problem=\"manifest"));

    append(&scene.manifest, KUBEADM);
    wait_for_page(&exporter, "shows no fault");
    assert!(exporter.terminate().success());
    fs::remove_file(&scene.manifest).unwrap();
    wait_for_words(&scene.start(), OUTAGE, "looks wrong: it is missing.");
}

#[test]
fn a_copy_is_named_if_kubelet_would_read_it() {
    let scene = Scene::new("manifests");
    let beside = |name| scene.manifest.with_file_name(name);
    append(&beside(".hidden.yaml"), KUBEADM);
    append(&beside("old/kube-apiserver.yaml"), KUBEADM);
    append(
        &beside("etcd.yaml"),
        KUBEADM.replace("name: kube-apiserver", "name: etcd"),
    );
    let exporter = scene.start();
    wait_for_page(&exporter, "shows no fault");
    append(&beside("kube-apiserver.yaml.bak"), KUBEADM);
    let words =
        "wrong: kubelet also reads the copy kube-apiserver.yaml.bak beside it, and may run that.";
    wait_for_words(&exporter, FINDING, words);
}

#[test]
fn the_manifest_is_not_a_hosted_pods_whatever_its_uid() {
    let scene = Scene::new("manifests");
    fs::remove_dir_all(scene.node.path("pods")).unwrap();
    let log = |namespace| format!("pods/{namespace}_api_{HOSTED_UID}/kube-apiserver/0.log");
    append(&scene.node.path(&log("tenant")), cri(&quiet_start()));
    scene.replace("");
    let text = scene.check();
    assert!(text.contains("--node.manifest is not checked"), "{text}");
    assert!(!text.contains("looks wrong"), "{text}");

    fs::remove_dir_all(scene.node.path("pods")).unwrap();
    let own = scene.node.path(&log("openshift-kube-apiserver"));
    append(&own, cri(&quiet_start()));
    assert!(scene.check().contains("looks wrong: it is empty."));
}

#[test]
fn what_cannot_be_read_is_said_to_be_unchecked() {
    let scene = Scene::new("manifests");
    let exporter = scene.start();
    scene.replace(&"# a comment\n".repeat(30_000));
    wait_for_page(&exporter, "is not checked: it has over 256 KiB");
    let pipe = scene.manifest.with_file_name(".pipe");
    assert!(
        Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    fs::rename(pipe, &scene.manifest).unwrap();
    wait_for_page(&exporter, "is not checked: it is not a regular file");
    fs::remove_file(&scene.manifest).unwrap();
    std::os::unix::fs::symlink(scene.node.path("unmounted"), &scene.manifest).unwrap();
    wait_for_page(&exporter, "is not checked: No such file");
    assert!(series(&exporter, FINDING).is_empty());
}

#[test]
fn a_manifest_that_hangs_keeps_one_thread_and_stops_no_log() {
    let (scene, mount) = (Scene::new("hung"), Mount::new());
    mount.hang(&["read", "stat"]);
    let exporter = Exporter::spawn(mount.command().args(scene.flags()));
    exporter.wait_for(&[("exporter_file_hung{file=\"manifest\"}", 1)]);
    append(&scene.node.static_log(0), cri(&tls_errors(1)));
    exporter.wait_for(&[(TLS_ERRORS, 1)]);
    assert_eq!(mount.waiting_calls(), 1);
    mount.recover();
    wait_for_page(&exporter, "shows no fault");
    exporter.wait_for(&[("exporter_file_hung", 0)]);
}

#[test]
fn secrets_never_leave_the_file() {
    let scene = Scene::new("manifests");
    let exporter = scene.start();
    append(&scene.node.static_log(0), cri(&fatal()));
    let after = |anchor: &str, line: &str| KUBEADM.replace(anchor, &format!("{anchor}{line}\n"));
    let (mounts, volumes) = ("    volumeMounts:\n", "  volumes:\n");
    #[rustfmt::skip]
    let cases = [
        (with_flag("    - --a=§\n    - --b §\n    - --c\n    - §\n    - -§"), "added flag --c"),
        (with_flag("    - --token-auth-file=/§"), "lies under no mount"),
        (with_flag("    - --d=§: §"), "is not a string"),
        (with_flag("    - *§"), "line 15 is not valid YAML"),
        (with_flag("    - !!int §"), "is not checked"),
        (with_flag("    - --e\n   - --f=§"), "line 16 is not valid YAML"),
        ("{\"kind\": §}".to_owned(), "not valid JSON"),
        (KUBEADM.replace("kind: Pod", "kind: §").replace("v1.34.3", "§"), "is not Pod"),
        (after(mounts, "    - {name: /§, mountPath: /§}"), "has no volume"),
        (after(volumes, "  - {name: a, secret: {secretName: §}}"), "refers to a Secret"),
        (after("IfNotPresent\n", "    env: [{name: §, value: §}]\n    a=§: b"), "added field env"),
    ];
    for (manifest, words) in cases {
        scene.replace(&manifest.replace('§', SECRET));
        exporter.scrape();
        eventually(|| match exporter.get("/").1.contains(words) {
            true => Ok(()),
            false => Err(format!("no {words:?} in {}", exporter.stderr())),
        });
        assert_eq!(leaks(&exporter, &scene.node.path("state")), [""; 0]);
        assert!(!has_secret(scene.check().as_bytes()), "{manifest}");
    }
}

/// So the state cannot confirm a guess, however weak the secret is.
#[test]
fn the_saved_state_is_the_same_whatever_the_values() {
    let saved = ["a", "a-longer-one"].map(|password| {
        let scene = Scene::new("manifests");
        scene.replace(&with_flag(&format!("    - --password={password}")));
        let file = fs::File::open(&scene.manifest).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
        assert!(scene.start().terminate().success());
        let journal = fs::File::open(scene.node.path(JOURNAL)).unwrap();
        let text = std::io::read_to_string(flate2::read::MultiGzDecoder::new(journal)).unwrap();
        let lines = text.lines().map(|line| line.parse().unwrap());
        let mut all = lines.map(|line: serde_json::Value| line["progress"]["outside"].clone());
        let mut outside = all.find(|it| it["manifest"].is_object()).unwrap();
        outside["manifest"]["path"].take();
        outside
    });
    assert!(saved[0].to_string().contains("flag --password"));
    assert_eq!(saved[0], saved[1]);
}
