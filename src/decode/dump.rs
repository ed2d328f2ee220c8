//! The sections of `kubectl cluster-info dump`, which has every container's log between lists of objects.

use super::component::Component;
use crate::bytes::Text;

const START: &str = "==== START logs for container ";
const END: &str = "==== END logs for container ";
/// The list that opens a dump, as JSON or YAML. Later lists can quote any container's last words.
const FIRST_LIST: &[&str] = &["\"kind\": \"NodeList\"", "kind: NodeList"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Section {
    /// The log of the apiserver in this `NAMESPACE/POD`.
    Apiserver(Vec<u8>),
    Other,
}

/// The section that begins after `line`, if that is one of a dump's own.
pub(super) fn section_after(line: &[u8]) -> Option<Section> {
    let line = line.skip("\u{feff}").unwrap_or(line).trim_ascii();
    if line.begins(END) || line.begins_any(FIRST_LIST) {
        return Some(Section::Other);
    }
    let (container, pod) = line.skip(START)?.cut(" of pod ")?;
    Some(match Component::of_container(container).runs_apiserver() {
        true => Section::Apiserver(pod.until(b' ').to_vec()),
        false => Section::Other,
    })
}

pub(super) fn begins_section(line: &[u8]) -> bool {
    line.begins(START)
}
