//! Renders and reads the shipped manifests.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

use crate::stack::{run, tool};
use crate::support::repository;

/// The name of the release, of its namespace and of its objects.
pub const NAME: &str = "apiserver-log-exporter";

/// The repository's files that match a glob, of which there must be some.
pub fn repository_files(pattern: &str) -> Vec<PathBuf> {
    let root = glob::Pattern::escape(env!("CARGO_MANIFEST_DIR"));
    let files = glob::glob(&format!("{root}/{pattern}")).unwrap();
    let files: Vec<_> = files.map(Result::unwrap).collect();
    assert!(!files.is_empty(), "nothing matches {pattern}");
    files
}

pub fn parse(yaml: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(yaml).unwrap()
}

pub fn read(path: &Path) -> Value {
    serde_saphyr::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

/// JSON is YAML too, so every tool here reads it.
pub fn temporary_json(value: &Value) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(".yaml").unwrap();
    fs::write(&file, value.to_string()).unwrap();
    file
}

/// The only object of a kind.
#[track_caller]
pub fn only<'a>(objects: &'a [Value], kind: &str) -> &'a Value {
    let found: Vec<_> = objects.iter().filter(|o| o["kind"] == kind).collect();
    assert_eq!(found.len(), 1, "objects of kind {kind}");
    found[0]
}

/// The DaemonSet, or the Deployment in its place.
#[track_caller]
pub fn workload(objects: &[Value]) -> &Value {
    let found = Vec::from_iter(objects.iter().filter(|o| o["apiVersion"] == "apps/v1"));
    assert_eq!(found.len(), 1, "workloads");
    found[0]
}

pub fn pod_spec(objects: &[Value]) -> &Value {
    &workload(objects)["spec"]["template"]["spec"]
}

/// Pod Security only warns about a workload. It is the pods that it refuses.
pub fn pod_of(objects: &[Value]) -> Value {
    let mut pod = workload(objects)["spec"]["template"].clone();
    pod["apiVersion"] = "v1".into();
    pod["kind"] = "Pod".into();
    pod["metadata"]["name"] = NAME.into();
    pod["metadata"]["namespace"] = NAME.into();
    pod
}

/// Runs a command that must fail, and returns all that it printed.
#[track_caller]
pub fn refusal(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(!output.status.success(), "{command:?} succeeded");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

pub fn chart() -> PathBuf {
    repository("deploy/helm/apiserver-log-exporter")
}

pub fn helm() -> Command {
    Command::new(tool("packaging/bin/helm"))
}

/// The flags that give Helm these values, and the image that the plain manifests name.
pub fn value_flags(values: &Value) -> Vec<String> {
    vec![
        format!("--namespace={NAME}"),
        format!("--set-json={values}"),
        format!("--set=image.repository=registry.example/{NAME}"),
    ]
}

pub fn template(chart: &Path, values: &Value) -> Command {
    let mut command = helm();
    command.args(["template", NAME]).arg(chart);
    command.args(value_flags(values));
    command
}

pub fn render(values: &Value) -> Vec<Value> {
    parse(&run(&mut template(&chart(), values)))
}

/// Values that turn on every optional object and change nothing else.
pub fn optional_objects() -> Value {
    let on = json!({"enabled": true});
    json!({"podMonitor": on, "prometheusRule": on, "dashboards": on, "networkPolicy": on})
}

/// Each YAML block of a page under `docs/` whose first line is `# FILE`.
pub fn documented(file: &str) -> Vec<Value> {
    let opening = format!("```yaml\n# {file}\n");
    let (mut blocks, hash) = (Vec::new(), bcrypt::hash("secret", 4).unwrap());
    for page in repository_files("docs/*.md") {
        for rest in fs::read_to_string(page).unwrap().split(&opening).skip(1) {
            let block = rest.split_once("```").unwrap().0;
            blocks.extend(parse(&block.replace("BCRYPT_HASH", &hash)));
        }
    }
    assert!(!blocks.is_empty(), "the docs show no {file}");
    blocks
}

/// Builds the overlay that the docs show.
pub fn kustomized() -> Vec<Value> {
    let directory = TempDir::new().unwrap();
    let deploy = directory.path().join("deploy");
    std::os::unix::fs::symlink(repository("deploy"), deploy).unwrap();
    let overlay = directory.path().join("overlay");
    fs::create_dir(&overlay).unwrap();
    let kustomization = documented("overlay/kustomization.yaml").remove(0);
    fs::write(
        overlay.join("kustomization.yaml"),
        kustomization.to_string(),
    )
    .unwrap();
    let rules = run(&mut Command::new(repository(
        "deploy/kustomize/print-rules",
    )));
    fs::write(overlay.join("rules.yaml"), rules).unwrap();
    let mut kustomize = Command::new(tool("packaging/bin/kustomize"));
    parse(&run(kustomize.arg("build").arg(overlay)))
}

pub fn static_pod() -> Value {
    read(&repository("deploy/static-pod/apiserver-log-exporter.yaml"))
}
