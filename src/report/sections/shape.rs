//! The shape of a message: its words, with numbers, names and addresses masked.

use std::collections::HashMap;
use std::hash::BuildHasher;

use foldhash::fast::{FixedState, RandomState};

const MASK: &str = "*";
/// A longer shape loses its middle.
const SHAPE_BYTES: usize = 400;
/// If this many shapes differ in one word only, that word is a name. Fewer could be verbs.
const FEWEST_NAMES: usize = 8;

/// Writes the shape of `words` into `shape`. Only words of plain letters and the colons after them stay.
pub(super) fn mask(words: &[u8], shape: &mut String) {
    shape.clear();
    for word in words.split(|&byte| byte == b' ') {
        let is_punctuation = |byte: &u8| b"\"'()[]{},.:;!?".contains(byte);
        let start = word.iter().position(|byte| !is_punctuation(byte));
        let end = word.iter().rposition(|byte| !is_punctuation(byte));
        let (Some(start), Some(end)) = (start, end) else {
            continue;
        };
        let (before, core, after) = (&word[..start], &word[start..=end], &word[end + 1..]);
        let has_quote = |text: &[u8]| text.iter().any(|byte| b"\"'".contains(byte));
        let is_plain = core.iter().all(|&b| b.is_ascii_alphabetic() || b == b'\'')
            && !(has_quote(before) && has_quote(after));
        let plain = str::from_utf8(core).ok().filter(|_| is_plain);
        push(shape, plain.unwrap_or(MASK));
        if after.ends_with(b":") {
            shape.push(':');
        }
    }
    if shape.len() > SHAPE_BYTES {
        shape.replace_range(SHAPE_BYTES / 2..shape.len() - SHAPE_BYTES / 2, MASK);
    }
}

/// One mask stands for a whole run, so that lists of any length are alike.
fn push(shape: &mut String, word: &str) {
    if word != MASK || !shape.ends_with(MASK) {
        shape.push_str(if shape.is_empty() { "" } else { " " });
        shape.push_str(word);
    }
}

/// The last link of a Go error chain.
pub(super) fn cause(words: &[u8]) -> &[u8] {
    memchr::memmem::rfind(words, b": ").map_or(words, |at| &words[at + 2..])
}

/// Masks the names that look like words, such as a pod called `nginx`. Only shapes with equal labels
/// are compared. Returns whether any shape has changed.
pub(super) fn mask_names(shapes: &mut [(&[String], &mut String)]) -> bool {
    let families: Vec<_> = (shapes.iter())
        .map(|(labels, shape)| families(labels, shape))
        .collect();
    let mut family_sizes: HashMap<u64, usize, RandomState> = HashMap::default();
    family_sizes.reserve(families.iter().map(Vec::len).sum());
    for (_, family) in families.iter().flatten() {
        *family_sizes.entry(*family).or_default() += 1;
    }
    let mut has_changed = false;
    for ((_, shape), families) in shapes.iter_mut().zip(families) {
        let sizes = (families.iter()).map(|(place, family)| (family_sizes[family], *place));
        if let Some((FEWEST_NAMES.., name)) = sizes.max() {
            let masked = with_mask_at(shape, name);
            has_changed |= masked != **shape;
            **shape = masked;
        }
    }
    has_changed
}

/// The place of each word that could be a name, and a hash of everything but that word.
fn families(labels: &[String], shape: &str) -> Vec<(usize, u64)> {
    let (hasher, words) = (FixedState::default(), Vec::from_iter(shape.split(' ')));
    let hashes = Vec::from_iter(words.iter().enumerate().map(|word| hasher.hash_one(word)));
    let whole = (hashes.iter()).fold(hasher.hash_one(labels), |all, word| all ^ word);
    // In `dial: EOF`, the one word is the cause.
    let is_cause = |at: usize| at + 1 == words.len() && (at == 0 || words[at - 1].ends_with(':'));
    let places = (0..words.len()).filter(|at| !is_cause(*at));
    places.map(|at| (at, whole ^ hashes[at])).collect()
}

fn with_mask_at(shape: &str, name: usize) -> String {
    let mut masked = String::new();
    for (at, word) in shape.split(' ').enumerate() {
        let bare = word.trim_end_matches(':');
        push(&mut masked, if at == name { MASK } else { bare });
        masked.push_str(&word[bare.len()..]);
    }
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_names_and_addresses_are_masked() {
        for (words, expected) in [
            (
                r#"pod "web" in a/b isn't on node-7"#,
                "pod * in * isn't on *",
            ),
            (
                "dial tcp [::1]:443: connect: refused",
                "dial tcp *: connect: refused",
            ),
            ("valid for [10.0.0.1, a.example, 7s]", "valid for *"),
            (
                r#"desc = "transport: no route""#,
                "desc * transport: no route",
            ),
        ] {
            let mut shape = String::new();
            mask(words.as_bytes(), &mut shape);
            assert_eq!(shape, expected);
        }
    }
}
