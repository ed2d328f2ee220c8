//! What one line of etcd's means, whatever came before it.

use super::cause::{Cause, MemberId};
use super::leadership::{self, RaftNews};
use super::peers::{self, PeerNews};
use super::trace::{Trace, time_in};
use crate::bytes::Text;
use crate::decode::{EtcdLine, Level, split_quoted};
use crate::detect::text::phrases::Phrases;
use crate::time::Micros;

/// A slow read that returned this much explains itself.
const LARGE_RESPONSE_BYTES: i64 = 50_000_000;

#[derive(Clone, Copy)]
pub(super) enum News<'a> {
    Started,
    Serving,
    Stopping,
    /// Its process ends.
    Died(Cause),
    /// It is logged for as long as it lasts.
    Lasting(Cause),
    Disarmed(Cause),
    /// The caller may be anyone, so by itself this harms no apiserver.
    ClientsCertificate,
    SlowSync(Micros),
    /// Without a trace, nothing else shows this wait.
    SlowRequest {
        untraced: Option<Micros>,
    },
    LargeRequest,
    LateHeartbeat,
    Defragmenting,
    /// Text does not say how long it took.
    Defragmented(Option<Micros>),
    Trace(Trace<'a>),
    Raft(RaftNews),
    Peer(MemberId, PeerNews),
    ClockDrift(MemberId, Micros),
}

/// These name a cause in a line of any level.
static FAULTS: Phrases<Cause> = Phrases::new(&[
    ("no space left on device", Cause::DiskFull),
    ("disk quota exceeded", Cause::DiskFull),
    ("database or disk is full", Cause::DiskFull),
    ("database disk image is malformed", Cause::Corrupt),
    ("etcdserver: corrupt cluster", Cause::Corrupt),
    ("etcdserver: no space", Cause::Quota),
    ("database space exceeded", Cause::Quota),
    ("permanently removed from the cluster", Cause::MemberRemoved),
    ("cluster ID mismatch", Cause::Configuration),
]);

/// These do so only in last words, since etcd recovers from some of them.
static ENDINGS: Phrases<Cause> = Phrases::new(&[
    ("permission denied", Cause::Configuration),
    ("bind: ", Cause::Configuration),
    ("x509: ", Cause::Certificate),
    ("freepages", Cause::Corrupt),
    ("already freed", Cause::Corrupt),
    ("invalid freelist page", Cause::Corrupt),
    ("invalid page type", Cause::Corrupt),
    ("assertion failed: Page", Cause::Corrupt),
    ("invalid database", Cause::Corrupt),
    ("checksum error", Cause::Corrupt),
    ("file size too small", Cause::Corrupt),
    ("crc mismatch", Cause::Corrupt),
    ("cannot be repaired", Cause::Corrupt),
    ("max entry size limit exceeded", Cause::Corrupt),
    ("tocommit(", Cause::Corrupt),
    ("backend from snapshot", Cause::Corrupt),
    ("snapshot not found", Cause::Corrupt),
    ("wal: file not found", Cause::Corrupt),
    ("data inconsistency", Cause::Corrupt),
    ("failed to find local ID", Cause::MemberRemoved),
    ("already been bootstrapped", Cause::Configuration),
    ("member count is unequal", Cause::Configuration),
    ("error validating peerURLs", Cause::Configuration),
    ("couldn't find local name", Cause::Configuration),
    ("--initial-", Cause::Configuration),
    ("cannot fetch cluster info", Cause::Configuration),
    ("cluster cannot be downgraded", Cause::Configuration),
    ("invalid downgrade", Cause::Configuration),
    (".crt: no such file", Cause::Configuration),
    (".key: no such file", Cause::Configuration),
    (".pem: no such file", Cause::Configuration),
    ("tls: ", Cause::Certificate),
    ("listener failed", Cause::Configuration),
    ("cannot listen on TLS", Cause::Configuration),
    ("conflicting environment variable", Cause::Configuration),
]);

const BAD_FLAGS: &[&str] = &[
    "flag provided but not defined",
    "flag needs an argument",
    "invalid value \"",
    "failed to verify flags",
    "error verifying flags",
];
const CORRUPTIONS: &[&str] = &[
    "failed compaction hash check",
    "Detected compaction hash mismatch",
    "mismatched hashes",
    "found different hash",
];

impl<'a> News<'a> {
    pub(super) fn of(line: EtcdLine<'a>, level: Level) -> Option<Self> {
        let text = line.text;
        let took = || time_in(line.field("took")?);
        let begins = |openings: &[&str]| text.begins_any(openings);
        // The lines that quote a client come first, so that no later test sees its words.
        Some(match text {
            _ if begins(&["trace["]) => Self::Trace(Trace::parse(line)?),
            _ if begins(&["request stats", "start time = ", "\t", " "]) => return None,
            _ if begins(&["apply request took", "request \"", "read-only "]) => slow_request(line)?,
            _ if begins(&["failed to apply request"]) => {
                let error = line
                    .field("error")
                    .or_else(|| after_last(text, ", err is "));
                Self::Lasting(FAULTS.find(error?)?)
            }
            _ if begins(&["rejected connection"]) => rejection(line)?,
            _ if begins(&["slow fdatasync"]) => Self::SlowSync(took()?),
            _ if let Some(rest) = text.skip("sync duration of ") => {
                Self::SlowSync(time_in(rest.until(b','))?)
            }
            _ if begins(&["leader failed to send out", "failed to send out heartbeat"]) => {
                Self::LateHeartbeat
            }
            _ if begins(&["Running: ", "starting an etcd server", "etcd Version: "]) => {
                Self::Started
            }
            _ if begins(&["ready to serve client requests"]) => Self::Serving,
            _ if begins(&[
                "received signal",
                "received terminated",
                "received interrupt",
            ]) =>
            {
                Self::Stopping
            }
            _ if text == b"defragmenting" || begins(&["starting to defragment"]) => {
                Self::Defragmenting
            }
            _ if begins(&["finished defragmenting", "defragmented"]) => Self::Defragmented(took()),
            _ if begins(&["message exceeded backend", "applying raft message exceeded"]) => {
                Self::Lasting(Cause::Quota)
            }
            _ if begins(&["alarm ", "serving /health false due", "/health error due"]) => {
                alarm(line)?
            }
            _ if begins(&["prober found high clock", "the clock difference against"]) => {
                drift(line)?
            }
            _ if begins(CORRUPTIONS) => Self::Lasting(Cause::Corrupt),
            _ if begins(BAD_FLAGS) => Self::Died(Cause::Configuration),
            _ if level == Level::Fatal || is_crash(text) => {
                Self::Died(last_words(line).unwrap_or(Cause::Crashed))
            }
            _ if let Some((peer, news)) = peers::news(line) => Self::Peer(peer, news),
            _ if let Some(news) = leadership::news(text) => Self::Raft(news),
            _ if level == Level::Info => return None,
            _ => complaint(line, level)?,
        })
    }

    /// A line of the process that etcd or kine is a part of, as in k3s.
    pub(super) fn of_host(line: EtcdLine<'a>) -> Option<Self> {
        let text = line.text;
        if text.begins("Slow SQL") {
            let took = text.after("(total time: ").map(|rest| rest.until(b')'));
            let untraced = took.and_then(time_in);
            return Some(Self::SlowRequest { untraced });
        }
        if is_crash(text) {
            let is_database = |cause: &Cause| *cause == Cause::Corrupt;
            return last_words(line).filter(is_database).map(Self::Died);
        }
        // A key may stand before the error.
        let error = text.rsplit(|&byte| byte == b':').next()?;
        (text.begins_any(&["error in txn", "error while range", "Compact failed"]))
            .then(|| FAULTS.find(error).map(Self::Lasting))?
    }
}

fn is_crash(text: &[u8]) -> bool {
    text.begins_any(&["panic: ", "fatal error: ", "unexpected fault address"])
}

fn after_last<'a>(text: &'a [u8], needle: &str) -> Option<&'a [u8]> {
    Some(&text[memchr::memmem::rfind(text, needle.as_bytes())? + needle.len()..])
}

/// `discovery failed` wraps almost every failure to start, so the error comes before the message.
fn last_words(line: EtcdLine) -> Option<Cause> {
    let mut texts = line.field("error").into_iter().chain([line.text]);
    texts.find_map(|text| FAULTS.find(text).or_else(|| ENDINGS.find(text)))
}

/// Any other warning or error, and any line that has lost its level.
fn complaint(line: EtcdLine, level: Level) -> Option<News> {
    let (text, error) = (line.text, line.field("error").unwrap_or_default());
    if text.begins_any(&["server failed to ", "Server.process", "grpc: ", "[core] "]) {
        let is_too_large = text.has_any(&["message too large", "larger than max"]);
        return is_too_large.then_some(News::LargeRequest);
    }
    if level == Level::Unknown && text.begins("listen tcp ") && text.has("bind: ") {
        return Some(News::Died(Cause::Configuration));
    }
    match FAULTS.find(error).or_else(|| FAULTS.find(text)) {
        // It is only a warning, but the member stops.
        Some(cause @ Cause::MemberRemoved) => Some(News::Died(cause)),
        Some(cause) => Some(News::Lasting(cause)),
        None => (text.begins("failed to defragment")).then_some(News::Defragmented(None)),
    }
}

/// Text ends in `with result "… size:N" took too long (TIME) to execute`.
fn slow_request(line: EtcdLine) -> Option<News> {
    let (response, untraced) = match line.is_json() {
        true => (line.field("response"), None),
        false => {
            let took = after_last(line.text, " took too long (")?.until(b')');
            (after_last(line.text, " with result \""), time_in(took))
        }
    };
    let size = response.and_then(|it| it.skip("range_response_count:")?.after(" size:"));
    Some(match size.and_then(|size| size.digits().0.number()) {
        Some(LARGE_RESPONSE_BYTES..) => News::LargeRequest,
        _ => News::SlowRequest { untraced },
    })
}

/// A health check closes its connection early, which is `EOF` and no fault.
fn rejection(line: EtcdLine) -> Option<News> {
    let quoted = || Some(split_quoted(line.text.after(" (error \"")?).0);
    let error = line.field("error").or_else(quoted)?;
    let is_certificates = error.begins_any(&[
        "tls: failed to verify",
        "remote error: tls: bad certificate",
        "remote error: tls: expired certificate",
        "remote error: tls: unknown certificate",
    ]);
    is_certificates.then(|| match line.text.ends_with(b"on peer endpoint") {
        true => News::Lasting(Cause::Certificate),
        false => News::ClientsCertificate,
    })
}

/// Text ends in `against peer ID is too high [TIME > 1s]`.
fn drift(line: EtcdLine) -> Option<News> {
    let peer = line.field("remote-peer-id").or(line.text.after("peer "))?;
    let in_text = || Some(line.text.after(" [")?.until(b' '));
    let drift = time_in(line.field("clock-drift").or_else(in_text)?)?;
    Some(News::ClockDrift(MemberId::parse(peer)?, drift))
}

fn alarm(line: EtcdLine) -> Option<News> {
    let name = line.field("alarm").unwrap_or(line.text);
    let cause = match name {
        _ if name.has("NOSPACE") => Cause::Quota,
        _ if name.has("CORRUPT") => Cause::Corrupt,
        _ => return None,
    };
    Some(match line.text.begins("alarm disarmed") {
        true => News::Disarmed(cause),
        false => News::Lasting(cause),
    })
}
