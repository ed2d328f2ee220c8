//! JSON envelopes: Docker's json-file, journald, the exports of EKS, GKE, AKS and Loki, and OTLP's records.

use std::io::Write;

use super::layer::{Context, Found, Layer, Split, Wrapped};
use crate::bytes::Text;
use crate::decode::component::Component;
use crate::decode::record::{Origin, klog};
use crate::decode::syntax::json::{self, Value};
use crate::decode::syntax::stamp::any_instant;
use crate::time::Micros;

#[derive(Default)]
struct Keys<'a> {
    text: Option<(Value<'a>, &'static str)>,
    time: Option<Value<'a>>,
    /// The program, category or stream that the entry is filed under.
    source: &'a [u8],
    instance: Option<&'a [u8]>,
    stream: &'a [u8],
    pid: &'a [u8],
    severity: &'a [u8],
    go_file: Option<&'a [u8]>,
    line_was_split: bool,
}

const DOCKER: &str = "Docker json-file";
const JOURNAL: &str = "journald JSON";
const EKS: &str = "CloudWatch export";
const GKE: &str = "Cloud Logging export";
const AKS: &str = "Azure export";
const LOKI: &str = "Loki export";
const OTLP: &str = "OTLP";

/// The format that keeps its line under this key.
#[inline]
fn format_of(key: &[u8]) -> Option<&'static str> {
    match key {
        b"log" => Some(DOCKER),
        b"MESSAGE" => Some(JOURNAL),
        b"message" | b"@message" => Some(EKS),
        b"textPayload" | b"jsonPayload.message" => Some(GKE),
        b"Message" | b"log_s" => Some(AKS),
        b"line" | b"Line" => Some(LOKI),
        b"otlp.body" => Some(OTLP),
        _ => None,
    }
}

pub(in crate::decode) fn is_text_key(key: &[u8]) -> bool {
    format_of(key).is_some()
}

impl<'a> Keys<'a> {
    fn read(object: &'a [u8]) -> Self {
        let mut keys = Self::default();
        for (key, value) in json::fields(object) {
            let inner = |name| json::field(value.raw, name);
            match key {
                _ if let Some(format) = format_of(key) => keys.text = Some((value, format)),
                // Event Hubs can deliver the inner object as a string.
                b"properties" if value.is_string => keys.text = Some((value, AKS)),
                b"properties" => {
                    keys.text = inner("log").map(|text| (text, AKS));
                    keys.instance = inner("pod").map(|pod| pod.raw);
                }
                b"jsonPayload" => {
                    keys.text = inner("message").map(|text| (text, GKE));
                    keys.pid = inner("pid").map_or(keys.pid, |pid| pid.raw);
                }
                b"time"
                | b"timestamp"
                | b"@timestamp"
                | b"TimeGenerated"
                | b"__REALTIME_TIMESTAMP" => keys.time = Some(value),
                b"SYSLOG_IDENTIFIER"
                | b"category"
                | b"Category"
                | b"resource.labels.component_name" => keys.source = value.raw,
                b"logStreamName" | b"@logStream" => {
                    (keys.source, keys.instance) = (value.raw, Some(value.raw))
                }
                b"_HOSTNAME"
                | b"PodName"
                | b"pod"
                | b"pod_s"
                | b"resource.labels.component_location"
                | b"otlp.instance" => keys.instance = Some(value.raw),
                // Loki's tools, and shippers such as Fluent Bit.
                b"labels" | b"fields" | b"kubernetes" => {
                    let either = |short, long| Some(inner(short).or_else(|| inner(long))?.raw);
                    keys.source = either("container", "container_name").unwrap_or(keys.source);
                    keys.instance = either("pod", "pod_name").or(keys.instance);
                }
                b"resource" => {
                    let labels = inner("labels").map_or(&b""[..], |labels| labels.raw);
                    let label = |name| Some(json::field(labels, name)?.raw);
                    keys.source = label("component_name").unwrap_or(keys.source);
                    keys.instance = label("component_location").or(keys.instance);
                }
                b"stream" => keys.stream = value.raw,
                b"_PID" | b"jsonPayload.pid" => keys.pid = value.raw,
                b"severity" => keys.severity = value.raw,
                b"sourceLocation" => keys.go_file = inner("file").map(|file| file.raw),
                b"sourceLocation.file" => keys.go_file = Some(value.raw),
                b"_LINE_BREAK" => keys.line_was_split |= value.raw == b"line-max",
                b"CONTAINER_PARTIAL_MESSAGE" => keys.line_was_split |= value.raw == b"true",
                _ => {}
            }
        }
        keys
    }
}

pub(super) fn open<'a>(
    layer: &Layer<'a>,
    _: &mut Context,
    text: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let keys = Keys::read(layer.text);
    let (value, format) = keys.text?;
    let instant = keys.time.and_then(|time| any_instant(time.raw));
    let origin = Origin {
        instant: instant.or(layer.origin.instant),
        pid: keys.pid.number().and_then(|pid| pid.try_into().ok()),
        is_stdout: keys.stream == b"stdout",
        ..layer.origin.inner()
    };
    value.append_to(text);
    let ended = text.pop_if(|last| *last == b'\n').is_some();
    if let (Some(file), Some(instant)) = (keys.go_file, instant) {
        restore_header(text, &keys, file, instant);
    }
    // Only Docker splits lines, and only at this size; shippers that copy its keys drop the newline.
    const DOCKER_BUFFER: usize = 16 * 1024;
    let is_docker = format == DOCKER && !keys.stream.is_empty() && keys.time.is_some();
    let is_shipped = || text.len() < DOCKER_BUFFER && json::fields(layer.text).count() > 4;
    let split = match keys.line_was_split || is_docker && !ended && !is_shipped() {
        true => Split::MoreFollows,
        false => Split::Last,
    };
    // An entry with neither a telling name nor a pid says nothing of who wrote it.
    let component = Some(Component::of(keys.source))
        .filter(|component| *component != Component::Unnamed || origin.pid.is_some());
    Some(Found::Envelope(Wrapped {
        name: Some(format),
        text,
        is_rebuilt: true,
        origin,
        component,
        instance: keys.instance,
        split: Some(split),
        repetitions: None,
    }))
}

/// Cloud Logging takes klog's header apart into fields; this puts it back.
fn restore_header(text: &mut Vec<u8>, keys: &Keys, file: &[u8], instant: Micros) {
    let Ok(time) = jiff::Timestamp::from_microsecond(instant) else {
        return;
    };
    if klog::parse(text, Origin::default()).is_some() {
        return;
    }
    let severity = match keys.severity {
        b"WARNING" => 'W',
        b"ERROR" => 'E',
        b"CRITICAL" | b"ALERT" | b"EMERGENCY" | b"FATAL" => 'F',
        _ => 'I',
    };
    let (clock, pid) = (
        time.strftime("%m%d %H:%M:%S%.6f"),
        keys.pid.number().unwrap_or(1),
    );
    let mut line = Vec::new();
    if write!(line, "{severity}{clock} {pid:7} {}:0] ", file.lossy()).is_ok() {
        line.append(text);
        *text = line;
    }
}
