//! Finds the containers and the apiserver's flags in a parsed manifest.

use super::names;
use super::tree::Node;

/// The name of its container on kubeadm, RKE2, kOps and OpenShift.
const APISERVER: &str = "kube-apiserver";

pub(super) struct Argument<'a> {
    pub line: u64,
    /// `None` for the program, and for a shell's script, in which a quoted value can look like a flag.
    pub flag: Option<&'a str>,
    pub value: &'a str,
}

pub(super) fn all_containers(pod: &Node) -> impl Iterator<Item = &Node> {
    let lists = ["containers", "initContainers"].map(|key| pod.get("spec").get(key));
    lists.into_iter().flat_map(Node::items)
}

pub(super) fn named_apiserver(pod: &Node) -> Option<&Node> {
    let mut containers = pod.get("spec").get("containers").items().iter();
    containers.find(|container| container.get("name").text() == Some(APISERVER))
}

pub(super) fn apiserver(pod: &Node) -> Option<&Node> {
    named_apiserver(pod).or(pod.get("spec").get("containers").items().first())
}

pub(super) fn command_line(container: &Node) -> impl Iterator<Item = &Node> {
    let lists = ["command", "args"].map(|key| container.get(key));
    lists.into_iter().flat_map(Node::items)
}

/// A flag and its value are one argument, whether or not `=` joins them.
pub(super) fn arguments(container: &Node) -> Vec<Argument<'_>> {
    let words = command_line(container).filter_map(|word| Some((word.line, word.text()?)));
    let (mut words, mut arguments) = (words.peekable(), Vec::new());
    while let Some((line, word)) = words.next() {
        let (flag, value) = match names::flag(word) {
            // What follows a shell's -c is its script.
            None | Some(("-c", _)) => (None, word),
            Some((name, "")) => {
                let value = words.next_if(|(_, next)| names::flag(next).is_none());
                (Some(name), value.map_or("", |(_, value)| value))
            }
            Some((name, rest)) => (Some(name), rest.strip_prefix('=').unwrap_or(rest)),
        };
        arguments.push(Argument { line, flag, value });
    }
    arguments
}
