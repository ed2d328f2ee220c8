//! Tells whose log a file is, from as few of its first bytes as will do.

use std::cell::RefCell;

use once_cell::sync::Lazy;
use regex::bytes::Regex;

use super::marks::{self, DELEGATES, KUBELETS, Mark};
use super::walk::Walk;
use crate::bytes::pattern;
use crate::decode::{NotALog, Record, RecordKind};
use crate::detect::Event;
use crate::input::{Content, Identification};
use crate::repair::{paste, to_utf8};

/// How far a file is read for its first record, and then for a mark.
pub(super) const BYTES_TO_RECORD: usize = 32 << 10;
const BYTES_TO_MARK: usize = 256 << 10;
/// How much is decoded of a file that has no [`HINT_OF_LOG`].
const GLANCE_BYTES: usize = 512;

/// Most files of a bundle are manifests, and text that is no log is the slowest to decode.
static HINT_OF_LOG: Lazy<Regex> = Lazy::new(|| {
    pattern(r#"\.go:\d|:\d\d:\d\d[ .,+-]|level=|auditID|"ts"|"MESSAGE"|Trace\[|http: "#)
});

/// As syslog, the journal's JSON and each form of `dmesg` write it.
static KERNEL_LINE: Lazy<Regex> = Lazy::new(|| {
    let clock = r"\[ *\d+\.\d{6}\]|\[\w{3} \w{3} [ \d]\d [\d:]{8} \d{4}\]|[\dT:-]{19},\d{6}\S+";
    let field = r#""(?:_TRANSPORT|SYSLOG_IDENTIFIER)" ?: ?"kernel""#;
    pattern(&format!("(?m) kernel: |oom-kill:|{field}|^(?:{clock}) "))
});
/// Its tag in syslog and in the journal's JSON, or words that only it has.
static KUBELET_LINE: Lazy<Regex> = Lazy::new(|| {
    let name = "(?:kubelet|kubenswrapper|hyperkube)";
    let tag = format!(r#"{name}(?:\[\d+\])?: +(?:[IWEF]\d{{4}} |\{{"ts")"#);
    let field = format!(r#""SYSLOG_IDENTIFIER" ?: ?"{name}""#);
    let words = r#"(?:Could not|Can't) process manifest|Error syncing pod|Operation for "\{volumeName|CreatePodSandbox for pod"#;
    pattern(&format!(r#"(?m){tag}|{field}|(?:^|\] )"?(?:{words})"#))
});
/// How `minikube logs` and `kubectl cluster-info dump` begin.
static SECTIONS: Lazy<Regex> =
    Lazy::new(|| pattern(r#"(?m)^(?:\* )?==> .* <==|^ *"?kind"?: "?NodeList"#));

pub(super) struct Identifier {
    walk: Walk,
    is_expected: bool,
    reads_kubelet: bool,
    seen: RefCell<Seen>,
    bytes: usize,
    pub knows_enough: bool,
    has_sections: bool,
    has_kernel_lines: bool,
    has_kubelet_lines: bool,
}

#[derive(Default)]
struct Seen {
    apiserver: bool,
    audit: bool,
    etcd: bool,
    library: bool,
    other: Option<&'static str>,
    klog: bool,
    /// A sign of k3s or the like, where the apiserver logs among its neighbours.
    bundle: bool,
}

impl Seen {
    fn record(&mut self, record: &Record) {
        let kind = record.head.kind;
        if kind == RecordKind::Etcd {
            return self.etcd = true;
        }
        self.audit |= kind == RecordKind::Audit;
        self.klog |= matches!(kind, RecordKind::Klog | RecordKind::Json);
        self.bundle |= record.head.writer().is_shared || kind.is_supervisors();
        self.mark(marks::of_record(record));
    }

    fn event(&mut self, event: Event) {
        if let Event::Signal { finding, .. } = event {
            self.mark(finding.with_labels(|signal, _| marks::of_signal(signal)));
        }
    }

    fn mark(&mut self, mark: Option<Mark>) {
        match mark {
            Some(Mark::Apiserver) => self.apiserver = true,
            Some(Mark::Library) => self.library = true,
            Some(Mark::Other(reason)) if matches!(self.other, None | Some(DELEGATES)) => {
                self.other = Some(reason)
            }
            _ => {}
        }
    }
}

impl Identifier {
    pub(super) fn new(walk: Walk, is_expected: bool, reads_kubelet: bool) -> Self {
        Self {
            walk,
            is_expected,
            reads_kubelet,
            seen: Default::default(),
            bytes: 0,
            knows_enough: false,
            has_sections: false,
            has_kernel_lines: false,
            has_kubelet_lines: false,
        }
    }

    /// Does nothing once it knows enough. Unless it is expected, a file's first bytes must be [`BYTES_TO_RECORD`].
    pub(super) fn feed(&mut self, mut bytes: &[u8]) {
        if self.knows_enough {
            return;
        }
        let transcoded = (self.bytes == 0).then(|| to_utf8(bytes)).flatten();
        let text = paste::undecorated(transcoded.as_ref().map_or(bytes, String::as_bytes));
        let text = &*paste::with_straight_quotes(&text);
        self.has_sections |= self.bytes == 0 && SECTIONS.is_match(text);
        self.has_kernel_lines = self.has_kernel_lines || KERNEL_LINE.is_match(text);
        self.has_kubelet_lines =
            self.has_kubelet_lines || self.reads_kubelet && KUBELET_LINE.is_match(text);
        let is_first_look = self.bytes == 0 && !self.is_expected;
        let is_glance = is_first_look && !self.has_sections && !HINT_OF_LOG.is_match(text);
        if is_glance {
            bytes = &bytes[..bytes.len().min(GLANCE_BYTES)];
        }
        self.bytes += bytes.len();
        self.walk.feed(
            bytes,
            &mut |record, _| self.seen.borrow_mut().record(record),
            &mut |event| self.seen.borrow_mut().event(event),
        );
        self.knows_enough = is_glance || self.has_seen_enough();
    }

    fn has_seen_enough(&self) -> bool {
        let (seen, format) = (self.seen.borrow(), self.walk.decoder.format());
        match self.content() {
            Content::Apiserver | Content::Audit => true,
            Content::AnyApiServer if self.is_expected => true,
            Content::Etcd if self.is_expected => true,
            Content::Foreign(_) | Content::Kubelet if self.is_expected => false,
            Content::Unclear if self.is_expected => self.bytes >= BYTES_TO_MARK,
            _ if self.is_shared() || seen.bundle && seen.klog => false,
            _ if format.not_a_log() == Some(NotALog::Binary) => true,
            _ if format.is_blank() => self.bytes >= BYTES_TO_RECORD,
            _ => self.bytes >= BYTES_TO_MARK,
        }
    }

    pub(super) fn may_have_kubelet_lines(&self) -> bool {
        !self.knows_enough
            || self.is_shared()
            || self
                .walk
                .decoder
                .format()
                .file
                .envelope
                .as_deref()
                .is_some_and(|it| it.contains("syslog"))
    }

    /// Whether several programs take turns in it, so that the apiserver's lines may begin anywhere.
    fn is_shared(&self) -> bool {
        let format = self.walk.decoder.format();
        let envelope = format.file.envelope.as_deref();
        self.has_sections
            || envelope.is_some_and(|name| name.contains("journal"))
            || format.not_a_log() == Some(NotALog::OtherComponent)
    }

    fn content(&self) -> Content {
        let (seen, format) = (self.seen.borrow(), self.walk.decoder.format());
        let is_named = self.walk.decoder.state().authors.has_named_apiserver;
        let is_kubelets = self.has_kubelet_lines || seen.other == Some(KUBELETS);
        match (format.not_a_log(), seen.other) {
            (Some(_), _) if seen.etcd => Content::Etcd,
            (Some(_), _) if self.reads_kubelet && self.has_kubelet_lines => Content::Kubelet,
            (Some(kind @ (NotALog::OtherComponent | NotALog::EtcdLog)), _) => {
                Content::Foreign(kind.to_string())
            }
            (Some(kind @ (NotALog::LegacyAuditLog | NotALog::GoogleAuditLog)), _) => {
                Content::Unsupported(kind.to_string())
            }
            (Some(kind), _) => Content::NoRecords(kind.to_string()),
            _ if format.is_blank() => Content::NoRecords("it is empty".to_owned()),
            _ if seen.apiserver => Content::Apiserver,
            _ if seen.audit => Content::Audit,
            _ if self.reads_kubelet && is_kubelets && !seen.bundle && !is_named => Content::Kubelet,
            _ if is_named && !seen.bundle => Content::AnyApiServer,
            (_, Some(reason)) if !(seen.bundle || seen.library && self.is_expected) => {
                Content::Foreign(reason.to_owned())
            }
            _ if seen.library => Content::AnyApiServer,
            _ if self.has_kernel_lines && !seen.klog && !is_named => {
                Content::Foreign(NotALog::OtherComponent.to_string())
            }
            _ => Content::Unclear,
        }
    }

    pub(super) fn finish(mut self) -> Identification {
        // The kernel's lines may come after the place where the apiserver showed itself.
        let may_have_more = self.knows_enough && self.is_shared();
        self.walk.finish(
            &mut |record, _| self.seen.borrow_mut().record(record),
            &mut |event| self.seen.borrow_mut().event(event),
        );
        Identification {
            content: self.content(),
            has_kernel_lines: self.has_kernel_lines || may_have_more,
        }
    }
}
