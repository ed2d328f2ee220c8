//! What kubelet's log says of the control plane's static pods, above all why one does not start.

use super::sighting::{Happening, Program, Sighting};
use super::text::phrases::Phrases;
use crate::bytes::Text;
use crate::decode::Record;
use crate::labels::{LabelValue, label_enum};

label_enum! {
    Cause {
        ManifestInvalid = "manifest_invalid",
        HostPathMissing = "host_path_missing",
        ImageUnavailable = "image_unavailable",
        ContainerRuntime = "container_runtime",
    }
}

/// A static pod has its node's name after one of these.
const STATIC_PODS: [&str; 4] = [
    "kube-apiserver",
    "etcd",
    "kube-controller-manager",
    "kube-scheduler",
];

const BAD_MANIFEST: &[&str] = &[
    "Could not process manifest file",
    "Can't process manifest file",
    "Can't process config file",
    "Unable to process watch event",
];
const FAILED_MOUNT: &[&str] = &[
    "Operation for \"",
    "MountVolume.SetUp failed",
    "Unable to write event",
];
const FAILED_POD: &[&str] = &[
    "Error syncing pod",
    "CreatePodSandbox for pod",
    "createPodSandbox for pod",
    "Failed to create sandbox for pod",
];
const NO_RUNTIME: &[&str] = &[
    "Skipping pod synchronization",
    "skipping pod synchronization",
    "command failed\" err=",
    "Failed to run kubelet",
    "failed to run Kubelet",
];
const POD_RUNS: &str = "Observed pod startup duration";

/// `None` marks a container that ran, whose own log has the cause.
static POD_FAILURES: Phrases<Option<Cause>> = Phrases::new(&[
    ("CrashLoopBackOff", None),
    ("ErrImage", Some(Cause::ImageUnavailable)),
    ("ImagePullBackOff", Some(Cause::ImageUnavailable)),
    ("InvalidImageName", Some(Cause::ImageUnavailable)),
    ("failed to get sandbox image", Some(Cause::ImageUnavailable)),
    ("failed pulling image", Some(Cause::ImageUnavailable)),
    ("failed to pull image", Some(Cause::ImageUnavailable)),
    ("pinging container registry", Some(Cause::ImageUnavailable)),
    ("PodSandbox", Some(Cause::ContainerRuntime)),
    ("create sandbox for pod", Some(Cause::ContainerRuntime)),
    ("CreateContainerError", Some(Cause::ContainerRuntime)),
    ("RunContainerError", Some(Cause::ContainerRuntime)),
]);

/// Whether `message` counts even where a paste has cut off its header.
pub(crate) fn needs_no_header(message: &[u8]) -> bool {
    let text = message.skip("\"").unwrap_or(message);
    let mut openings = [BAD_MANIFEST, FAILED_MOUNT, FAILED_POD].into_iter();
    openings.any(|openings| text.begins_any(openings))
}

/// Its subject is a static pod or a manifest, and after a space what is missing, if the line says.
pub(crate) fn read(record: &Record, see: impl FnOnce(&Sighting)) {
    let text = record.message.skip("\"").unwrap_or(record.message);
    let happening = match text.begins(POD_RUNS) {
        true => Happening::Ready,
        false => Happening::Fault,
    };
    let found = match text {
        _ if text.begins(POD_RUNS) => static_pod(text).map(|pod| ("", [pod, b""])),
        _ => fault(text).map(|(cause, names)| (cause.as_str(), names)),
    };
    if let Some((reason, names)) = found {
        // The rest may quote the whole manifest.
        let words = match text.cut("invalid pod: ") {
            Some((before, _)) => {
                &record.message[..record.message.len() - text.len() + before.len()]
            }
            None => record.message.cut(" &").map_or(record.message, |it| it.0),
        };
        let subject = names.join(&b' ');
        see(&Sighting::of(Program::Kubelet, happening, words).about(reason, subject.trim_ascii()));
    }
}

fn fault(text: &[u8]) -> Option<(Cause, [&[u8]; 2])> {
    if text.begins_any(BAD_MANIFEST) {
        let is_manifest = |name: &&[u8]| name.begins_any(&STATIC_PODS);
        let paths = words(text).filter(|word| word.begins("/"));
        let mut files = paths.filter_map(|path| path.rsplit(|&byte| byte == b'/').next());
        let line = text.after("yaml: line ").map(|rest| rest.digits().0);
        let names = [files.find(is_manifest)?, line.unwrap_or_default()];
        Some((Cause::ManifestInvalid, names))
    } else if text.begins_any(FAILED_MOUNT) {
        let (path, _) = text
            .after("hostPath type check failed: ")?
            .cut(" is not a")?;
        // An event has its pod's name with a number behind it.
        let pod = static_pod(text.after("InvolvedObject").unwrap_or(text))?;
        Some((Cause::HostPathMissing, [pod, path]))
    } else if text.begins_any(FAILED_POD) {
        let image = text.after(" image ").and_then(|rest| {
            let quoted = rest.trim_ascii_start();
            (quoted.begins_any(&["\\", "\""]))
                .then(|| quoted.split(is_quoting).find(|it| !it.is_empty()))?
        });
        let cause = POD_FAILURES.find(text)??;
        let image = image.filter(|_| cause == Cause::ImageUnavailable);
        Some((cause, [static_pod(text)?, image.unwrap_or_default()]))
    } else {
        let is_down = text.begins_any(NO_RUNTIME)
            && text.has_any(&[
                "container runtime is down",
                "runtime API",
                "runtime.v1",
                "containerd.sock",
                "crio.sock",
                "Docker daemon",
            ]);
        is_down.then_some((Cause::ContainerRuntime, [b"", b""]))
    }
}

fn is_quoting(byte: &u8) -> bool {
    matches!(byte, b'"' | b'\\')
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| is_quoting(byte) || b" :,()[]{}=".contains(byte))
}

/// The pod that `text` is about, if that is one of the control plane's. It is written as `NAME_NAMESPACE`,
/// as `NAMESPACE/NAME` or, only for a volume, as `NAME`.
fn static_pod(text: &[u8]) -> Option<&[u8]> {
    let is_control_planes = |namespace: &[u8]| {
        namespace == b"kube-system" || namespace.begins_any(&["openshift-kube-", "openshift-etcd"])
    };
    let is_static = |name: &&[u8]| {
        let mut rests = STATIC_PODS.iter().filter_map(|pod| name.skip(pod));
        rests.any(|rest| rest.begins("-") && !rest.begins_any(&["-operator-", "-guard-"]))
    };
    let in_namespace = words(text).filter_map(|word| {
        let (name, namespace) = (word.cut("_")).or_else(|| word.cut("/").map(|(a, b)| (b, a)))?;
        is_control_planes(namespace).then_some(name)
    });
    let of_volume = words(text).filter(|_| text.has("hostPath"));
    let of_volume = of_volume.skip_while(|word| !matches!(*word, b"pod" | b"Name"));
    in_namespace.chain(of_volume).find(is_static)
}

/// The program and the node of a static pod or a manifest that is a sighting's `subject`.
pub(crate) fn static_pod_of(subject: &str) -> (Option<Program>, Option<&str>) {
    let name = subject.split(' ').next().unwrap_or(subject);
    let known = STATIC_PODS
        .iter()
        .find_map(|pod| Some((*pod, name.strip_prefix(pod)?)));
    let program = match known {
        Some(("etcd", _)) => Some(Program::Etcd),
        Some(("kube-apiserver", _)) | None => Some(Program::Apiserver),
        Some(_) => None,
    };
    let node = known.and_then(|(_, rest)| rest.strip_prefix('-'));
    (program, node.filter(|node| !node.contains(".yaml")))
}
