//! What shows which program wrote a record. All of Kubernetes logs with klog, but from Go files of its own.

use crate::bytes::Text;
use crate::decode::Record;
use crate::detect::Signal;

#[derive(Clone, Copy)]
pub(super) enum Mark {
    Apiserver,
    /// The library that extension servers share with it.
    Library,
    /// With the reason not to read it.
    Other(&'static str),
}

const CONTROLLER_MANAGER: Mark = Mark::Other("it is kube-controller-manager's log");
const SCHEDULER: Mark = Mark::Other("it is kube-scheduler's log");
const KUBELET: Mark = Mark::Other(KUBELETS);
const PROXY: Mark = Mark::Other("it is kube-proxy's log");
pub(super) const KUBELETS: &str = "it is kubelet's log";
/// Its program asks kube-apiserver who its clients are.
pub(super) const DELEGATES: &str = "it is the log of a program that is kube-apiserver's client";

pub(super) fn of_record(record: &Record) -> Option<Mark> {
    of_file(record.file.strip_suffix(b".go").unwrap_or_default()).or_else(|| of_message(record))
}

#[rustfmt::skip]
fn of_file(name: &[u8]) -> Option<Mark> {
    Some(match name {
        b"aggregator" | b"alloc" | b"apiservice_controller" | b"autoregister_controller"
        | b"available_controller" | b"cidrallocator" | b"cluster_authentication_trust_controller"
        | b"crd_finalizer" | b"crdregistration_controller" | b"customresource_discovery_controller"
        | b"establishing_controller" | b"handler_discovery" | b"handler_proxy"
        | b"local_available_controller" | b"naming_controller" | b"remote_available_controller"
        | b"repairip" | b"storage_rbac" | b"storage_scheduling"
        | b"system_namespaces_controller" => Mark::Apiserver,

        b"apf_controller" | b"cache_watcher" | b"cacher" | b"compact" | b"dispatcher"
        | b"genericapiserver" | b"hooks" | b"writers" => Mark::Library,

        b"attach_detach_controller" | b"controllermanager" | b"cronjob_controllerv2"
        | b"deployment_controller" | b"endpointslice_controller" | b"garbagecollector"
        | b"graph_builder" | b"horizontal" | b"job_controller" | b"namespace_controller"
        | b"node_lifecycle_controller" | b"range_allocator" | b"replica_set"
        | b"resource_quota_controller" => CONTROLLER_MANAGER,

        b"schedule_one" | b"scheduler" | b"scheduling_queue" => SCHEDULER,

        b"eviction_manager" | b"kubelet" | b"kubelet_getters" | b"kubelet_node_status"
        | b"kubelet_pods" | b"kubelet_volumes" | b"kuberuntime_manager" | b"kuberuntime_sandbox"
        | b"nestedpendingoperations" | b"pod_startup_latency_tracker" | b"pod_workers" | b"prober"
        | b"reconciler_common" | b"remote_runtime" | b"status_manager" => KUBELET,

        b"proxier" | b"server_linux" | b"server_others" => PROXY,

        b"configmap_cafile_content" | b"requestheader_controller" => Mark::Other(DELEGATES),

        _ => return None,
    })
}

/// For the Go files whose names many programs have.
fn of_message(record: &Record) -> Option<Mark> {
    let message = record.message.skip("\"").unwrap_or(record.message);
    let is_about_lease = |name| record.file == b"leaderelection.go" && message.has(name);
    Some(match message {
        _ if message.begins_any(&[
            "external host was not specified",
            "FLAG: --service-account-issuer=",
            "OpenAPI AggregationController",
            "Resetting endpoints for master service",
            "Starting k3s v",
            "Using reconciler: ",
        ]) =>
        {
            Mark::Apiserver
        }
        _ if message.begins_any(&[
            "Adding GroupVersion ",
            "apiserver received an error ",
            "quota admission added evaluator",
        ]) =>
        {
            Mark::Library
        }
        // gRPC's chatter about etcd is all that some versions log for days.
        _ if record.file == b"passthrough.go" && message.has(":2379") => Mark::Library,
        _ if message.begins("Starting Kubernetes Scheduler") => SCHEDULER,
        _ if message.begins("Could not process manifest file") => KUBELET,
        _ if is_about_lease("kube-scheduler") => SCHEDULER,
        _ if is_about_lease("kube-controller-manager") => CONTROLLER_MANAGER,
        _ => return None,
    })
}

/// Any server logs failed handshakes and refused tokens, and any client logs traces.
pub(super) fn of_signal(signal: Signal) -> Option<Mark> {
    match signal {
        Signal::AggregatedApiError => Some(Mark::Apiserver),
        Signal::AuditError
        | Signal::ConversionFailure
        | Signal::DecryptionFailure
        | Signal::EtcdClientError
        | Signal::EtcdSpan
        | Signal::RequestTimeout
        | Signal::SlowRequest
        | Signal::WatchTermination
        | Signal::WebhookFailure => Some(Mark::Library),
        _ => None,
    }
}
