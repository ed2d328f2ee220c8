//! What every rendered description must satisfy, whether or not its scene records it.

use once_cell::sync::Lazy;
use regex::Regex;

use super::cast::Kind;
use super::outcome::Firing;
use super::scene::Scene;

/// Words for the apiserver's flags, files, node and etcd, which only a cloud's provider can reach.
static OUT_OF_REACH: Lazy<Regex> = Lazy::new(|| {
    Regex::new(concat!(
        r"(?i)\s-v\b|--(?:vmodule|tls|etcd|audit|service)|\bflags\b|manifest|crictl|journal|kubeadm|etcdctl|\bss -",
        r"|kubelet's|systemd|kernel|\bnode's (?:cpu|memory|uptime)|(?:on|from) the node|apiserver's cpu|etcd's|\. check (?:that )?etcd",
        r"|defragment|encryption configuration|restore the file|plugin's socket|konnectivity's server|restart the apiserver",
    ))
    .unwrap()
});

/// What a template leaves behind when it fails, or prints a label that is not there.
static BROKEN: Lazy<Regex> =
    Lazy::new(|| Regex::new(r"<no value>|<error|%!|  | [.,](?: |$)|^ ").unwrap());

static COUNT: Lazy<Regex> =
    Lazy::new(|| Regex::new(r"(?:\d|none) of [1-9]\d* apiservers ").unwrap());

const NOT_IN_MANAGED_SCENES: &[(&str, &str)] = &[
    // These leave a managed apiserver out.
    ("ApiserverFatal", "warning"),
    ("ApiserverSlowStart", "warning"),
    ("ApiserverEtcdUnreachable", "warning"),
    ("ApiserverEtcdMemberFault", "warning"),
    ("ApiserverEtcdMemberFault", "critical"),
    ("ApiserverLogSignalHidden", "info"),
    ("ApiserverLogSignalUnknown", "info"),
    // These need a probe.
    ("ApiserverServingCertificateExpiring", "warning"),
    ("ApiserverServingCertificateExpired", "critical"),
    ("ApiserverLogExporterProbeFailing", "warning"),
    // These need a file. In a pushed log, a run's last lines may just have been lost.
    ("ApiserverUncleanExit", "warning"),
    ("ApiserverLogExporterNoLog", "warning"),
    ("ApiserverLost", "critical"),
    // These can fire, but every scene has a target, which is this exporter.
    ("ApiserverLogExporterOutdated", "warning"),
    ("ApiserverLogExporterAbsent", "warning"),
];

pub(super) fn needs_managed_scene(name: &str, severity: &str) -> bool {
    !NOT_IN_MANAGED_SCENES.contains(&(name, severity))
}

pub(super) fn faults(scene: &Scene, firings: &[Firing]) -> Vec<String> {
    let is_managed = |firing: &Firing| {
        let mut managed = scene.roles.iter().filter(|role| role.kind.is_managed());
        let label = firing.labels.get("apiserver");
        scene.is_managed() || managed.any(|role| Some(&role.label()) == label)
    };
    let fault = |firing: &Firing| {
        let (name, text) = (firing.name(), firing.description());
        if BROKEN.is_match(text) {
            return Some(format!("{name} has a broken description: {text}"));
        }
        let is_page = firing.labels["severity"] == "critical";
        if is_page && is_always_known(scene) && !COUNT.is_match(text) {
            return Some(format!("{name} does not say how many serve: {text}"));
        }
        let words = OUT_OF_REACH.find(text).filter(|_| is_managed(firing))?;
        let words = words.as_str();
        Some(format!(
            "{name} sends a managed cluster's user to {words:?}: {text}"
        ))
    };
    let mut faults = Vec::from_iter(firings.iter().filter_map(fault));
    faults.sort();
    faults.dedup();
    faults
}

/// Whether Prometheus knows at every evaluation if each apiserver serves.
fn is_always_known(scene: &Scene) -> bool {
    let hides = |action: &str| {
        let words = ["exporter", "lose-scrape", "mount", "delete", "node-boots"];
        words.iter().any(|word| action.contains(word))
    };
    (scene.roles.iter()).all(|role| role.kind == Kind::StaticPod)
        && !scene.steps.iter().any(|step| hides(&step.action))
}
