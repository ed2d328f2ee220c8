//! Names what a file is when it is not an apiserver's log.

use std::fmt;

use crate::bytes::Text;

/// Why nothing in a file could be read as a record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NotALog {
    /// Each of these two was given with the other's flag.
    AuditLog,
    MainLog,
    LegacyAuditLog,
    GoogleAuditLog,
    /// Such as an audit policy, or events in a wrapping that is not known.
    AboutAuditing,
    Binary,
    Archive(&'static str),
    /// An indented JSON export that does not begin as JSON.
    DecoratedExport,
    TableWithoutLog,
    OtherComponent,
    EtcdLog,
    /// It was given with `--etcd.path`.
    NotEtcds,
    DumpWithoutApiserver,
    OtherText,
}

impl NotALog {
    /// Judges a line that is no record.
    pub(crate) fn of_line(line: &[u8]) -> Self {
        const ARCHIVES: &[(&[u8], &str)] = &[
            (b"PK\x03\x04", "zip"),
            (b"\x28\xb5\x2f\xfd", "zstd"),
            (b"\xfd7zXZ", "xz"),
            (b"BZh9", "bzip2"),
            (b"\x1f\x8b", "gzip"),
        ];
        let start = &line[..line.len().min(512)];
        let is_control = |byte: &&u8| byte.is_ascii_control() && !b"\t\r\x1b".contains(byte);
        if let Some((_, name)) = ARCHIVES.iter().find(|(magic, _)| start.starts_with(magic)) {
            Self::Archive(name)
        } else if start.get(257..262) == Some(b"ustar") {
            Self::Archive("tar")
        } else if start.iter().filter(is_control).count() * 20 > start.len() {
            Self::Binary
        } else if start.has("AUDIT: id=") {
            Self::LegacyAuditLog
        } else if start.has("\"protoPayload\"") {
            Self::GoogleAuditLog
        } else if start.has("audit.k8s.io/") {
            Self::AboutAuditing
        } else if start.begins("[{\"")
            || start.has_any(&["  \"message\": \"", "  \"textPayload\": \""])
        {
            Self::DecoratedExport
        } else {
            Self::OtherText
        }
    }
}

impl fmt::Display for NotALog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AuditLog => f.write_str(
                "it is an audit log, which shows no starts or deaths; give it with --audit.path, and what kube-apiserver writes to standard error with --log.path",
            ),
            Self::MainLog => f.write_str("it has kube-apiserver's records and no audit event; give it with --log.path"),
            Self::LegacyAuditLog => f.write_str("it is an audit log in the legacy text format, which has no durations; start kube-apiserver with --audit-log-format=json"),
            Self::GoogleAuditLog => f.write_str("it is in the format of Google's Cloud Audit Logs, which has no durations and is not read"),
            Self::AboutAuditing => f.write_str("it names audit.k8s.io, but holds no audit event in a known form; give one JSON object a line, as kube-apiserver writes them"),
            Self::Binary => f.write_str("it is a binary file, not a log"),
            Self::Archive(name) => write!(f, "it is a {name} archive or stream that cannot be opened here; give it to report, replay or backfill as a file, or unpack it first"),
            Self::DecoratedExport => f.write_str("it looks like a JSON export with colours or with text above it; keep only the JSON"),
            Self::TableWithoutLog => f.write_str("it is a table in which no column holds kube-apiserver's lines; export it again with the column of the raw message"),
            Self::OtherComponent => f.write_str("it holds only other components' lines"),
            Self::EtcdLog => f.write_str("it is etcd's own log; give it with --etcd.path, or to report, replay or backfill"),
            Self::NotEtcds => f.write_str("no line in it looks like etcd's"),
            Self::DumpWithoutApiserver => f.write_str(
                "it is a cluster-info dump with no log of a kube-apiserver container; a managed cluster's is in its provider's logs",
            ),
            Self::OtherText => f.write_str("no line in it looks like kube-apiserver's"),
        }
    }
}
