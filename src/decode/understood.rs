//! The forms of text that may be kept: in the saved state, in the spool, or as a death's last lines.
//!
//! A piece of a split audit event can begin anywhere in a body, so nothing shows that it is one. Text
//! is therefore kept only if it is known to be something else.

use once_cell::sync::Lazy;
use regex::bytes::Regex;

use super::record::{Origin, audit, bare, json, klog};
use super::syntax::logrus;
use crate::bytes::{Text, pattern};

/// Whether a line without an envelope is a record, an audit event or a later line of a record.
pub(super) fn is_understood(line: &[u8]) -> bool {
    has_header(line)
        || bare::parse(line, Origin::default(), None).is_some()
        || is_continuation(line)
}

/// Whether it begins with a time or a kind of its own.
pub(super) fn has_header(line: &[u8]) -> bool {
    let (origin, buffer) = (Origin::default(), &mut Vec::new());
    klog::parse(line, origin).is_some()
        || audit::is_as_written(line)
        || line.begins("{\"ts\":")
        || json::parse(line, origin, buffer).is_some()
        || logrus::parse(line, buffer).is_some()
}

/// Whether it is a later line of a trace, a value, a stack or a list of health checks.
pub(super) fn is_continuation(line: &[u8]) -> bool {
    static FORMS: Lazy<Regex> = Lazy::new(|| {
        // An event is JSON without a tab, and without a space after a key.
        let values = r#"\t| ?>(?: |$)| +"\w+": |\}\. Err: "#;
        let stack = r"goroutine \d+ .*\]:$|runtime stack:$|\[signal SIG|created by [\w./*()\[\]-]+(?: in goroutine \d+)?$";
        let call = r"[\w./*()\[\]-]+\([0-9a-fx{}?_., ]*\)$| *\S+\.(?:go|s):\d+(?: [\w+= ]+)?$";
        pattern(&format!(
            r"^(?:{values}|{stack}|{call}|\[[+-]\][\w/-]+ (?:ok$|failed: ))"
        ))
    });
    klog::trace_tag_length(line.trim_ascii_start()).is_some()
        || ends_a_trace_line(line)
        || FORMS.is_match(line)
}

/// A client can put a newline in a trace's line, which then ends on a later one.
pub(super) fn ends_a_trace_line(line: &[u8]) -> bool {
    static END: Lazy<Regex> =
        Lazy::new(|| pattern(r"(?:\(total time: \S+\):|\d+ms \([0-9:.]+\)\]*)$"));
    END.is_match(line)
}
