//! Takes down what is known of one live log at this moment.

use super::apiserver::Apiserver;
use super::status::{ApiserverStatus, LogKind};
use crate::bytes::{Text, printable};
use crate::input::{SourceStatus, is_hosted};
use crate::labels::UNKNOWN;
use crate::metrics::{Metric, Scope, StoreView};
use crate::time::seconds;

/// The control plane of the exporter's own node.
const LOCAL: &str = "local";

impl Apiserver {
    pub(super) fn status(&self) -> ApiserverStatus {
        let pipeline = &self.processor.pipeline;
        let sources = SourceStatus {
            faults: self.faults.clone(),
            ..self.sources.status()
        };
        let mut store = self.processor.store.clone();
        if let Some(time) = self.processor.last_time() {
            store.set(Metric::LastRecord, &[], seconds(time));
            store.set(
                Metric::LastRecordAge,
                &[],
                seconds((self.clock.wall() - time).max(0)),
            );
        }
        if let Some(delivery) = self.sources.delivery(self.clock.wall()) {
            let provider = [delivery.provider.as_bytes()];
            store.set(
                Metric::DeliveryDelay,
                &provider,
                seconds(delivery.longest_delay),
            );
        }
        let current_state = pipeline.lifecycle().current_state.clone();
        store.show(&current_state);
        if let Some(expiry) = self.certificate_expiry() {
            store.set(Metric::CertificateExpiry, &[], seconds(expiry));
        }
        let (format, kind) = (pipeline.decoder.format(), self.processor.kind());
        let format = match kind {
            LogKind::Apiserver => format.in_words().filter(|_| format.has_records),
            LogKind::Audit => (format.has_audit_events).then(|| "audit events".to_owned()),
            LogKind::Etcd => pipeline.member().map(|_| "etcd".to_owned()),
        };
        let mut status = ApiserverStatus {
            name: self.name.clone(),
            kind,
            control_plane: (self.named_control_plane()).unwrap_or(LOCAL.to_owned()),
            side_logs: Vec::new(),
            sources,
            has_stream_backlog: self.has_stream_backlog(),
            format,
            last_record: self.processor.last_time(),
            advice: pipeline.advice(),
            cloud: self.cloud().map(str::to_owned),
            judgement: self.judge(),
            has_caught_up: self.has_caught_up,
            runs: pipeline.runs().clone(),
            current_state,
            lacks_cgroup: self.watch.lacks_cgroup() && self.gone_since.is_none(),
            manifest: self.watch.manifest.clone(),
            metrics: StoreView {
                apiserver: Some(self.name.clone()),
                scopes: self.scopes(),
                store,
            },
        };
        status.show_sources();
        status
    }

    /// Zeros from a log that cannot be read would say that nothing has happened.
    fn scopes(&self) -> Vec<Scope> {
        let pipeline = &self.processor.pipeline;
        let format = pipeline.decoder.format();
        let is_readable = self.faults.is_empty() && !format.has_audit_events;
        let own: &[Scope] = match self.processor.kind() {
            LogKind::Etcd => &[],
            LogKind::Audit => &[Scope::Audit],
            _ if format.has_records || is_readable => &[Scope::Log, Scope::State, Scope::Audit],
            _ => &[Scope::State, Scope::Audit],
        };
        let etcd = pipeline.member().map(|_| Scope::Etcd);
        let always = [Scope::Limits, Scope::Problems, Scope::Reader];
        own.iter().copied().chain(etcd).chain(always).collect()
    }

    /// One that is pushed without its cluster's name is counted alone, since any other may be a stranger.
    pub(super) fn named_control_plane(&self) -> Option<String> {
        if let Some(delivery) = self.sources.delivery(self.clock.wall()) {
            let named = Some(delivery.control_plane).filter(|name| !name.is_empty());
            return Some(named.map_or_else(|| format!("{UNKNOWN}/{}", self.name), str::to_owned));
        }
        let pod = match (self.sources.pod_uid(), self.sources.whole()) {
            (Some(_), _) => Some(self.name.clone()),
            (None, Some(whole)) => self.name.get(whole.len() + 1..).map(str::to_owned),
            (None, None) => (self.processor.pipeline.decoder.instance())
                .map(|instance| printable(&instance.lossy())),
        };
        let namespace = pod.as_deref().and_then(|pod| pod.split_once(['/', ' ']));
        let hosted = namespace.filter(|(namespace, _)| is_hosted(namespace));
        hosted.map(|(namespace, _)| namespace.to_owned())
    }
}
