//! What a column of an exported table holds, going by its name or by a cell.

use std::borrow::Cow;

use jiff::civil::DateTime;
use once_cell::sync::Lazy;
use regex::bytes::Regex;

use super::paste::HEADER_PATTERN;
use crate::bytes::{Text, pattern};

/// A column is known by the key that a JSON export has for the same thing.
pub(super) type Key = &'static str;

pub(super) const UNKNOWN: Key = "";
pub(super) const LINE: Key = "csv.line";
pub(super) const TIME: Key = "time";
/// A time that is in UTC even if it does not say so.
pub(super) const UTC_TIME: Key = "timestamp";
pub(super) const LABELS: Key = "labels";
const LOCAL_TIME: Key = "csv.local_time";
const POD: Key = "pod";
const HOST: Key = "_HOSTNAME";
const PROGRAM: Key = "category";

/// Each key's names, in lower case and with nothing but their letters.
#[rustfmt::skip]
const NAMES: &[(Key, &[&str])] = &[
    (LINE, &[
        "message", "msg", "log", "logs", "line", "raw", "content", "body", "text", "logline", "logmessage", "logentry",
        "textpayload", "jsonpayloadmessage", "properties", "eventoriginal",
    ]),
    (TIME, &["time", "date", "datetime", "ts", "tsns", "eventtime", "timegeneratedlocaltime"]),
    (UTC_TIME, &["timeutc", "dateutc", "timestamputc", "timegenerated", "timegeneratedutc", "realtimetimestamp"]),
    (LABELS, &["fields", "kubernetes"]),
    (POD, &["pods", "podname", "kubernetespodname", "kspodname", "resourcelabelspodname"]),
    (HOST, &["host", "hostname", "node", "nodename", "computer", "kuberneteshost", "kubernetesnodename"]),
    (PROGRAM, &[
        "container", "containername", "kubernetescontainername", "kscontainername", "resourcelabelscomponentname",
        "syslogidentifier",
    ]),
    ("service", &[]),
    ("cluster", &["clustername", "kubeclustername", "ksclustername", "orchestratorclustername", "resourcelabelsclustername"]),
    ("namespace", &["podnamespace", "kubenamespace", "kubernetesnamespace", "kubernetesnamespacename", "ksnamespacename"]),
    ("resourceId", &[]),
    ("logGroupName", &["loggroup"]),
    ("logStreamName", &["logstream"]),
    ("resource.labels.component_location", &[]),
    ("stream", &[]),
    ("_PID", &["jsonpayloadpid"]),
    ("severity", &[]),
    ("sourceLocation.file", &[]),
    ("_LINE_BREAK", &[]),
];

pub(super) fn named(name: &[u8]) -> Key {
    const LONGEST_NAME: usize = 50;
    let letters = |name: &[u8]| -> Vec<u8> {
        let letters = name.iter().filter(|byte| byte.is_ascii_alphabetic());
        letters.map(u8::to_ascii_lowercase).collect()
    };
    match name.trim_ascii() {
        // Logs Insights' name for the log group.
        b"@log" => "logGroupName",
        name if name.len() > LONGEST_NAME => UNKNOWN,
        name => {
            static KEYS: Lazy<Vec<(Vec<u8>, Key)>> = Lazy::new(|| {
                let names = NAMES.iter().flat_map(|(key, names)| {
                    let all = names.iter().chain([key]);
                    all.map(|name| (name.to_lowercase().replace(['.', '_'], "").into(), *key))
                });
                names.collect()
            });
            let name = letters(name);
            let known = KEYS.iter().find(|(known, _)| *known == name);
            known.map_or(UNKNOWN, |(_, key)| key)
        }
    }
}

/// What a cell without a header names. An id must not pass for a host, or each row would be an apiserver.
pub(super) fn naming(cell: &[u8]) -> Key {
    const PROGRAMS: &str = "^(?:kube-(?:apiserver|scheduler|controller-manager|proxy)|etcd)";
    static FORMS: Lazy<[(Regex, Key); 4]> = Lazy::new(|| {
        let host = r"^[a-z]{2,}(?:\d{1,3}|(?:-[a-z0-9]+)+)(?:\.[a-z0-9.-]+)?$";
        [
            (pattern(&format!("{PROGRAMS}$")), PROGRAM),
            (pattern(&format!("{PROGRAMS}-[a-z0-9.-]+$")), POD),
            (pattern("^kube-system$"), UNKNOWN),
            (pattern(host), HOST),
        ]
    });
    let form = FORMS.iter().find(|(form, _)| form.is_match(cell));
    form.map_or(UNKNOWN, |(_, key)| key)
}

/// Whether a cell begins as some line of the apiserver's does.
pub(super) fn is_line(cell: &[u8]) -> bool {
    static START: Lazy<Regex> = Lazy::new(|| {
        let envelope =
            r"\d{4}-\d\d-\d\dT[0-9:.+Z-]+ (?:std(?:err|out) [FP] )?|\w{3} +\d+ [\d:]{8} \S+ \S+: ";
        let json = r#"\{"(?:ts|log|caller)":|\{"level":"\w+","ts":|\{"kind":"Event""#;
        let bare = r#"Trace\[\d+\]: |time="[^"]+" level=|Flag --|http: TLS |(?:Error|panic|fatal error|SIG[A-Z]+): "#;
        pattern(&format!(
            "^(?:{envelope})?(?:{HEADER_PATTERN}|{json}|{bare})"
        ))
    });
    START.is_match(cell)
}

/// A cell's time, and the key that says whether it has a zone. A dashboard writes its viewer's clock, without one.
pub(super) fn time(cell: &[u8], column: Key) -> Option<(Key, Cow<'_, str>)> {
    static ISO: Lazy<Regex> = Lazy::new(|| {
        pattern(
            r"^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d(?:[.,]\d+)?) ?(Z|UTC|GMT|[+-]\d\d:?\d\d)?(?: [A-Z]{3,5})?$",
        )
    });
    static EPOCH: Lazy<Regex> = Lazy::new(|| pattern(r"^[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?$"));
    let cell = cell.trim_ascii();
    if EPOCH.is_match(cell) {
        return Some((TIME, cell.lossy()));
    }
    let (clock, zone) = match ISO.captures(cell) {
        Some(parts) => {
            let clock = format!("{}T{}", parts[1].lossy(), parts[2].lossy());
            let zone = parts.get(3).map(|zone| zone.as_bytes());
            (clock.replace(',', "."), zone)
        }
        None => (in_words(cell)?.to_string(), None),
    };
    Some(match zone {
        Some(offset @ [b'+' | b'-', ..]) => (TIME, (clock + &offset.lossy()).into()),
        // Kibana's `@timestamp` is the viewer's too.
        None if column != UTC_TIME || cell.has("@") => (LOCAL_TIME, clock.into()),
        _ => (TIME, (clock + "Z").into()),
    })
}

/// Kibana's form and Azure's. Without `AM` or `PM`, a date with slashes may begin with its day or its month.
fn in_words(cell: &[u8]) -> Option<DateTime> {
    let form = match cell.ends_with(b"M") {
        true => "%m/%d/%Y, %I:%M:%S%.f %p",
        false => "%b %d, %Y @ %H:%M:%S%.f",
    };
    DateTime::strptime(form, cell).ok()
}
