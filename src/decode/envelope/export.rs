//! JSON envelopes: Docker's json-file, journald, the exports of EKS, GKE, AKS and Loki, and OTLP's records.

use std::io::Write;

use super::layer::{Context, Found, Layer, Split, Wrapped};
use crate::bytes::Text;
use crate::decode::component::Component;
use crate::decode::record::{Origin, klog};
use crate::decode::syntax::json::{self, Value};
use crate::decode::syntax::stamp::{any_instant, wall_clock};
use crate::time::Micros;

#[derive(Default)]
struct Keys<'a> {
    text: Option<(Value<'a>, &'static str)>,
    time: Option<Value<'a>>,
    /// Under a name that only shippers and dashboards use.
    other_time: Option<Value<'a>>,
    local_time: &'a [u8],
    /// The program, category or stream that the entry is filed under.
    source: &'a [u8],
    /// The same, where a user may have chosen the name.
    service: &'a [u8],
    container: &'a [u8],
    names: Names<'a>,
    stream: &'a [u8],
    pid: &'a [u8],
    severity: &'a [u8],
    go_file: Option<&'a [u8]>,
    line_was_split: bool,
}

/// What an entry says of where it was written. What it does not say is empty.
#[derive(Default)]
struct Names<'a> {
    cluster: &'a [u8],
    namespace: &'a [u8],
    /// Or EKS's log stream.
    pod: &'a [u8],
    /// Or GKE's location.
    host: &'a [u8],
    /// An Azure resource or a CloudWatch log group.
    cloud_cluster: &'a [u8],
}

impl Names<'_> {
    /// Appends the instance's name, with all that can tell it from an equal one elsewhere.
    fn write(&self, out: &mut Vec<u8>) {
        let is_usual = matches!(self.namespace, b"kube-system" | b"openshift-kube-apiserver");
        // The pods and streams of AKS and EKS have random names, which need no cluster.
        let mut steps = self.cloud_cluster.rsplit(|&byte| byte == b'/');
        let cloud_cluster = steps.find(|step| *step != b"cluster").unwrap_or_default();
        let cloud_cluster = cloud_cluster.strip_suffix(b"\\").unwrap_or(cloud_cluster);
        let parts = match self.pod {
            b"" => [self.cluster, &cloud_cluster.to_ascii_lowercase(), self.host],
            pod if is_usual => [self.cluster, b"", pod],
            pod => [self.cluster, self.namespace, pod],
        };
        for (at, part) in parts.iter().filter(|part| !part.is_empty()).enumerate() {
            out.extend_from_slice(if at > 0 { b"/" } else { b"" });
            out.extend_from_slice(part);
        }
    }
}

const DOCKER: &str = "Docker json-file";
const JOURNAL: &str = "journald JSON";
const EKS: &str = "CloudWatch export";
const GKE: &str = "Cloud Logging export";
const AKS: &str = "Azure export";
const LOKI: &str = "Loki export";
const OTLP: &str = "OTLP";
const CSV: &str = "CSV export";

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
        b"csv.line" => Some(CSV),
        _ => None,
    }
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
                    keys.names.pod = inner("pod").map_or(keys.names.pod, |pod| pod.raw);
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
                b"Time" | b"Timestamp" | b"date" | b"Date" | b"_time" => {
                    keys.other_time = Some(value)
                }
                b"csv.local_time" => keys.local_time = value.raw,
                b"service" => keys.service = value.raw,
                b"SYSLOG_IDENTIFIER"
                | b"category"
                | b"Category"
                | b"resource.labels.component_name" => keys.source = value.raw,
                b"logStreamName" | b"@logStream" => {
                    (keys.source, keys.names.pod) = (value.raw, value.raw)
                }
                b"PodName" | b"pod" | b"pod_s" | b"otlp.instance" => keys.names.pod = value.raw,
                b"_HOSTNAME" | b"resource.labels.component_location" => keys.names.host = value.raw,
                b"namespace" if value.is_string => keys.names.namespace = value.raw,
                b"cluster" | b"cluster_name" | b"resource.labels.cluster_name"
                    if value.is_string =>
                {
                    keys.names.cluster = value.raw
                }
                b"resourceId" | b"ResourceId" | b"_ResourceId" | b"logGroupName" | b"@log" => {
                    keys.names.cloud_cluster = value.raw
                }
                // Loki's tools, and shippers such as Fluent Bit.
                b"labels" | b"fields" | b"kubernetes" => keys.read_labels(value.raw),
                b"resource" => keys.read_labels(inner("labels").map_or(b"", |labels| labels.raw)),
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

    fn read_labels(&mut self, labels: &'a [u8]) {
        for (key, Value { raw, .. }) in json::fields(labels).filter(|(_, it)| it.is_string) {
            match key {
                b"container" | b"container_name" => self.container = raw,
                b"component_name" => self.source = raw,
                b"pod" | b"pod_name" => self.names.pod = raw,
                b"namespace" | b"namespace_name" => self.names.namespace = raw,
                b"cluster" | b"cluster_name" => self.names.cluster = raw,
                b"component_location" | b"host" | b"hostname" => self.names.host = raw,
                _ => {}
            }
        }
    }

    /// `is_of_system` says that the source is a syslog tag.
    fn component(&self, is_of_system: bool) -> Component {
        match (self.container, self.source) {
            (b"", b"") => {}
            (b"", stream) if !is_of_system => return Component::of(stream),
            (b"", tag) | (tag, _) => return Component::of_tag(tag),
        }
        let hints = [self.service, self.names.pod].map(Component::of);
        let neighbour = hints.into_iter().find(|hint| hint.is_neighbour());
        neighbour.unwrap_or(Component::Unnamed)
    }
}

pub(super) fn open<'a>(
    layer: &Layer<'a>,
    _: &mut Context,
    text: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let keys = Keys::read(layer.text);
    let (value, format) = keys.text?;
    let instant = keys
        .time
        .or(keys.other_time)
        .and_then(|time| any_instant(time.raw));
    let origin = Origin {
        instant: instant.or(layer.origin.instant),
        wall: wall_clock(keys.local_time).or(layer.origin.wall),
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
    // Only the system's logger takes from every program. Elsewhere, an entry needs no telling name.
    let is_of_system = format == JOURNAL || origin.pid.is_some();
    let component = Some(keys.component(is_of_system))
        .filter(|component| *component != Component::Unnamed || is_of_system);
    let length = text.len();
    keys.names.write(text);
    let (text, instance) = text.split_at(length);
    Some(Found::Envelope(Wrapped {
        name: Some(format),
        text,
        is_rebuilt: true,
        origin,
        component,
        instance: Some(instance).filter(|name| !name.is_empty()),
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
