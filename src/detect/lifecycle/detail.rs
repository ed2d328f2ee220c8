//! Names what a death's words blame: a flag, a file, a hook, an address or a Go function.
//!
//! A detail goes into pages, and last words can quote a flag's value or a URL's password. So it is
//! made of our own words and of one name, which is copied only if it has the shape of its kind.

use super::death::DATASTORE_FAILURES;
use super::run::FatalReason;
use crate::bytes::Text;
use crate::decode::split_quoted;

const NAME_BYTES: usize = 100;
const MOST_CHECKS: usize = 3;

/// What stands before a file's path in an error.
const BEFORE_A_FILE: &[&str] = &[
    "open ",
    "stat ",
    "mkdir ",
    "read ",
    "file ",
    "Path:",
    "::",
    "configuration from ",
];

/// Errors that quote a setting's value, but do not begin with its flag.
const UNNAMED_SETTINGS: &[(&str, &str)] = &[
    ("not take any arguments", "an argument is not a flag"),
    ("feature gate", "bad setting --feature-gates"),
    (
        "invalid authorization mode",
        "bad setting --authorization-mode",
    ),
    ("Cipher suite ", "bad setting --tls-cipher-suites"),
    ("unknown tls version", "bad setting --tls-min-version"),
    ("audit log format", "bad setting --audit-log-format"),
    (
        "service IP ranges",
        "bad setting --service-cluster-ip-range",
    ),
    ("Reconciler not ", "bad setting --endpoint-reconciler-type"),
    ("Unsupported log format", "bad setting --logging-format"),
    ("vmodule: ", "bad setting --vmodule"),
];

/// Errors in a file that need not give its path.
const UNNAMED_FILES: &[(&str, &str)] = &[
    ("egress selector config", "bad egress selector file"),
    ("plugin config", "bad admission configuration file"),
    ("encryption provider", "bad encryption configuration file"),
    ("key does not match", "key does not match its certificate"),
    ("PEM data in certificate", "bad certificate file"),
    ("PEM data in key", "bad key file"),
];

/// Tasks that fail without the name of a hook.
const UNNAMED_TASKS: &[(&str, &str)] = &[
    ("eaderelection lost", "leader election lost"),
    ("initial IP a", "IP allocation check failed"),
    ("nodePort check", "node port allocation check failed"),
];

/// `etcd_address` is one that the process failed to reach. The detail is empty if nothing is named.
pub(super) fn of_last_words(reason: FatalReason, words: &[u8], etcd_address: &str) -> String {
    let words = ["Error: ", "error: ", "apiserver exited: "]
        .iter()
        .find_map(|opening| words.skip(opening))
        .unwrap_or(words);
    let detail = match reason {
        FatalReason::EtcdFull => Some("etcd is over its quota".to_owned()),
        FatalReason::EtcdUnavailable => {
            let dialled = Some(etcd_address).filter(|address| !address.is_empty());
            let address = dialled.or_else(|| address(words));
            let at = address.map_or(String::new(), |address| format!(" at {address}"));
            by_phrase(DATASTORE_FAILURES, words).or(Some(format!("cannot reach etcd{at}")))
        }
        FatalReason::Signal => name(words, b"").map(|signal| format!("signal {signal}")),
        FatalReason::Configuration => flag_parsers(words)
            .or_else(|| leading_flag(words))
            .or_else(|| by_phrase(UNNAMED_SETTINGS, words))
            .or_else(|| listener(words))
            .or_else(|| file(words))
            .or_else(|| by_phrase(UNNAMED_FILES, words))
            .or_else(|| mentioned_flag(words)),
        FatalReason::PortInUse => listener(words),
        // Its words are a Go value, which can be anything.
        FatalReason::Panic => None,
        _ => hook(words).or_else(|| by_phrase(UNNAMED_TASKS, words)),
    };
    detail.unwrap_or_default()
}

pub(super) fn of_function(function: &[u8]) -> Option<String> {
    Some(format!("panic in {}", name(function, b".()*[]")?))
}

/// Takes systemd's `Main process exited, code=killed, status=6/ABRT`.
pub(super) fn of_exit(evidence: &[u8]) -> Option<String> {
    let (how, status) = evidence.after("exited, code=")?.cut(", status=")?;
    Some(match how {
        b"exited" => format!("exit status {}", name(status, b"")?),
        _ => format!("signal SIG{}", name(status.after("/")?, b"")?),
    })
}

pub(super) fn of_checks(checks: &[String]) -> String {
    let names = checks
        .iter()
        .filter_map(|check| name(check.as_bytes(), b"/"));
    match Vec::from_iter(names.take(MOST_CHECKS))[..] {
        [] => String::new(),
        [check] => format!("failing check {check}"),
        ref checks => format!("failing checks {}", checks.join(", ")),
    }
}

/// The first `host:port` in `text`, without the rest of its URL.
pub(crate) fn address(text: &[u8]) -> Option<&str> {
    let words = text.split(|byte| b" \"\\".contains(byte));
    let past_credentials = words.filter_map(|word| word.rsplit(|&byte| byte == b'@').next());
    let pieces = past_credentials.flat_map(|word| word.split(|byte| b"/{(,".contains(byte)));
    pieces
        .filter_map(|piece| name(piece, b".:[]"))
        .find_map(|piece| {
            let piece = piece.trim_end_matches([':', '.']);
            // A list of addresses is in brackets, and so is an IPv6 address.
            let piece = piece.trim_end_matches(']');
            let piece = match piece.matches('[').count() > piece.matches(']').count() {
                true => piece.strip_prefix('[')?,
                false => piece,
            };
            let (host, port) = piece.rsplit_once(':')?;
            let is_host = host.contains(|c: char| c == '.' || c == ']' || c.is_ascii_lowercase());
            (is_host && port.len() > 1 && port.parse::<u16>().is_ok()).then_some(piece)
        })
}

/// The name that `text` begins with: letters, digits, `-`, `_` and the `more` bytes.
fn name<'a>(text: &'a [u8], more: &[u8]) -> Option<&'a str> {
    let belongs =
        |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte) || more.contains(byte);
    let length = text.iter().take_while(belongs).count();
    let name = str::from_utf8(&text[..length]).ok()?;
    (1..=NAME_BYTES).contains(&length).then_some(name)
}

fn flag(text: &[u8]) -> Option<&str> {
    name(text, b"").filter(|name| name.starts_with('-') && !name.ends_with('-'))
}

fn flag_parsers(words: &[u8]) -> Option<String> {
    if let Some(rest) = words.skip("unknown flag: ") {
        Some(format!("unknown flag {}", flag(rest)?))
    } else if let Some(rest) = words.skip("unknown shorthand flag: '") {
        // The letters after it may be its value.
        Some(format!("unknown flag -{}", name(rest, b"")?))
    } else if let Some(rest) = words.skip("bad flag syntax: ") {
        Some(format!("malformed flag {}", flag(rest)?))
    } else if let Some(rest) = words.skip("flag needs an argument: ") {
        Some(format!(
            "no value for {}",
            flag(rest.after(" in ").unwrap_or(rest))?
        ))
    } else {
        let (_value, rest) = split_quoted(words.skip("invalid argument \"")?);
        let names = rest.skip(" for \"")?.until(b'"');
        Some(format!(
            "bad value for {}",
            flag(names.after(", ").unwrap_or(names))?
        ))
    }
}

/// The checks of the settings begin with the flag's name, mostly without its dashes.
fn leading_flag(words: &[u8]) -> Option<String> {
    let flag = name(words.skip("[").unwrap_or(words), b"")?;
    let is_flag = flag.contains('-') && flag.bytes().all(|byte| !byte.is_ascii_uppercase());
    is_flag.then(|| format!("bad setting --{}", flag.trim_start_matches('-')))
}

fn mentioned_flag(words: &[u8]) -> Option<String> {
    let flag = name(words.until(b'"').after(" --")?, b"")?;
    Some(format!("bad setting --{flag}"))
}

fn file(words: &[u8]) -> Option<String> {
    let path_at = |at: usize| {
        let rest = BEFORE_A_FILE
            .iter()
            .find_map(|before| words[at..].skip(before))?;
        let rest = rest.skip("\"").unwrap_or(rest);
        let path = name(rest, b"./")?;
        // A key or a URL that was given in place of a path has no such shape.
        let is_whole = rest
            .get(path.len())
            .is_none_or(|next| b":\" ]".contains(next))
            && !rest[path.len()..].begins(":/");
        let has_extension = path
            .rsplit_once('.')
            .is_some_and(|(_, end)| (1..=4).contains(&end.len()));
        (is_whole && (path.starts_with('/') || has_extension)).then_some(path)
    };
    let path = (0..words.len()).find_map(path_at)?;
    let adjective = if words.has_any(&["no such file", "Err:0x2}"]) {
        "missing"
    } else if words.has_any(&["permission denied", "Err:0xd}"]) {
        "no access to"
    } else {
        "bad"
    };
    Some(format!("{adjective} file {path}"))
}

fn listener(words: &[u8]) -> Option<String> {
    let rest = words.after("listen tcp")?.after(" ")?;
    let address = name(rest, b".:[]")?.strip_suffix(':')?;
    address.rsplit_once(':')?.1.parse::<u16>().ok()?;
    Some(match words.has("already in use") {
        true => format!("address {address} is in use"),
        false => format!("cannot listen on {address}"),
    })
}

fn hook(words: &[u8]) -> Option<String> {
    let hook = name(words.after("PostStartHook \"")?, b"./")?;
    Some(format!("hook {hook} failed"))
}

fn by_phrase(table: &[(&str, &str)], words: &[u8]) -> Option<String> {
    let (_, detail) = table.iter().find(|(phrase, _)| words.has(phrase))?;
    Some((*detail).to_owned())
}
