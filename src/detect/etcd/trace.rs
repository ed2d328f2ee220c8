//! The trace that etcd logs of each request over 100 ms.

use crate::bytes::Text;
use crate::decode::EtcdLine;
use crate::detect::text::{duration, resource};
use crate::labels::{LabelValue, label_enum};
use crate::time::{DAY, Micros};

/// Under any other, a key's first step may be a name.
const KEY_PREFIXES: &[&str] = &["/registry", "/kubernetes.io", "/openshift.io"];
const LONGEST_RESOURCE: usize = 63;

label_enum! {
    Operation {
        Range = "range",
        Transaction = "transaction",
        Put = "put",
        DeleteRange = "delete_range",
        Compact = "compact",
        ReadLoop = "linearizableReadLoop",
        Other = "other",
    }
}

label_enum! {
    /// Where most of the time went.
    Step { Raft = "raft", Apply = "apply", Range = "range", Other = "other" }
}

#[derive(Clone, Copy, Hash)]
pub(crate) struct Trace<'a> {
    pub operation: Operation,
    /// Empty if the trace has no key.
    pub resource: &'a [u8],
    pub step: Step,
    pub took: Micros,
}

impl<'a> Trace<'a> {
    /// Reads `trace[N] OPERATION`.
    pub(super) fn parse(line: EtcdLine<'a>) -> Option<Self> {
        let operation = line.text.skip("trace[")?.digits().1.skip("] ")?;
        let longest = line.items("steps").max_by_key(|step| step_time(step));
        // Each step is `trace[N] 'NAME' {FIELDS} (duration: TIME)`.
        let (name, fields) = (longest.and_then(|step| step.after(" '")?.cut("' "))).unzip();
        let key = [line.field("detail"), fields].into_iter().flatten();
        Some(Self {
            operation: Operation::parse(&operation.lossy()).unwrap_or(Operation::Other),
            resource: key.filter_map(key_in).next().map_or(b"", resource_of),
            step: name.map_or(Step::Other, step_named),
            took: time_in(line.field("duration")?)?,
        })
    }

    /// Whether a client waited this long. The read loop's time is also that of the reads which it serves.
    pub(super) fn is_a_wait(&self) -> bool {
        !matches!(self.operation, Operation::ReadLoop | Operation::Compact)
    }
}

/// A longer time than a day is damage.
pub(super) fn time_in(text: &[u8]) -> Option<Micros> {
    duration::parse(text).filter(|time| *time <= DAY)
}

fn step_time(step: &[u8]) -> Option<Micros> {
    time_in(
        step.strip_suffix(b")")?
            .rsplit(|&byte| byte == b' ')
            .next()?,
    )
}

fn step_named(name: &[u8]) -> Step {
    match name {
        _ if name.begins_any(&["process raft", "agreement among", "read index"]) => Step::Raft,
        _ if name.begins("applied index") => Step::Apply,
        _ if name.begins_any(&["range keys", "count revisions", "filter and", "assemble"]) => {
            Step::Range
        }
        _ => Step::Other,
    }
}

/// Reads `{range_begin:KEY; …}` or `{req_type:put; key:KEY; …}`.
fn key_in(fields: &[u8]) -> Option<&[u8]> {
    let mut fields = fields.skip("{")?.split(|&byte| byte == b';');
    fields.find_map(|field| {
        let field = field.trim_ascii_start();
        field.skip("range_begin:").or(field.skip("key:"))
    })
}

fn resource_of(key: &[u8]) -> &[u8] {
    let path = KEY_PREFIXES.iter().find_map(|prefix| key.skip(prefix));
    let resource = path.filter(|path| path.begins("/")).map(resource::of_key);
    let is_plain = |name: &&[u8]| {
        (1..=LONGEST_RESOURCE).contains(&name.len())
            && (name.iter()).all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    resource.filter(is_plain).unwrap_or(b"other")
}
