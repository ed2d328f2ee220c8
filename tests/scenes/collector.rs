//! The way from an apiserver to the exporter's inbox, on which lines wait.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::cast::{Kind, Role};
use super::otlp;
use super::times::Seconds;

pub(super) struct Collector<'a> {
    role: &'a Role,
    /// For the lines from now on.
    pub delay: Seconds,
    pub is_paused: bool,
    /// Each record, with when it is due.
    waiting: Vec<(Seconds, Value)>,
}

impl<'a> Collector<'a> {
    pub(super) fn new(role: &'a Role) -> Self {
        Self {
            role,
            delay: role.delay,
            is_paused: false,
            waiting: Vec::new(),
        }
    }

    pub(super) fn take(&mut self, line: &str, time: Timestamp, now: Seconds) {
        let record = otlp::record(time.as_microsecond(), line, json!({}));
        self.waiting.push((now + self.delay, record));
    }

    /// The request that it sends `now`, if any.
    pub(super) fn request(&mut self, now: Seconds) -> Option<String> {
        if self.is_paused || now % self.role.batch_interval != 0 {
            return None;
        }
        let due = self.waiting.extract_if(.., |(due, _)| *due <= now);
        let records: Vec<_> = due.map(|(_, record)| record).collect();
        (!records.is_empty()).then(|| otlp::request([(self.resource(), records)]).to_string())
    }

    fn resource(&self) -> Value {
        let (namespace, instance) = (self.role.namespace(), self.role.instance());
        match self.role.kind {
            Kind::Eks => {
                json!({"aws.log.stream.names": instance, "aws.log.group.names": "/aws/eks/prod/cluster"})
            }
            Kind::Aks => json!({"azure.properties": {"pod": instance}}),
            Kind::Gke => {
                json!({"gcp.label.cluster_name": namespace, "gcp.label.component_location": instance})
            }
            _ => json!({"k8s.namespace.name": namespace, "k8s.pod.name": instance}),
        }
    }
}
