//! The only text of a manifest that may be shown. A slip of the hand can put a value where a name belongs,
//! so each must have the form of its kind.

use super::tree::Node;

const LONGEST_NAME: usize = 63;

/// The name with which `argument` begins, dashes included, and the rest.
pub(super) fn flag(argument: &str) -> Option<(&str, &str)> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    let end = argument.find(|c| !is_in_name(c)).unwrap_or(argument.len());
    let (name, rest) = argument.split_at(end);
    let is_flag = match name.as_bytes() {
        [b'-', b'-', first, ..] | [b'-', first] => first.is_ascii_alphabetic(),
        _ => false,
    };
    (is_flag && name.len() <= LONGEST_NAME).then_some((name, rest))
}

/// Of a volume, or of the volume that a mount uses.
pub(super) fn volume(owner: &Node) -> &str {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '-';
    let name = owner.get("name").text();
    name.and_then(|name| made_of(name, is_in_name))
        .unwrap_or("with no valid name")
}

pub(super) fn field(key: &str) -> &str {
    made_of(key, |c| c.is_ascii_alphabetic()).unwrap_or("with no valid name")
}

fn made_of(name: &str, is_allowed: impl Fn(char) -> bool) -> Option<&str> {
    ((1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(is_allowed)).then_some(name)
}
