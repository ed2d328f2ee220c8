// The counters that the dashboard reads, each with the labels of one series, and the queries that read them.
import type { Labels } from "./engine";
import { panels } from "./shipped";

/** These are in every scrape, from the first. */
export const fixed: Record<string, Labels> = {
  authentication_failures_total: { reason: "token_expired" },
  decryption_failures_total: {},
  etcd_client_errors_total: { reason: "timeout" },
  fatal_events_total: { reason: "panic" },
  records_total: { level: "error" },
  recovered_panics_total: {},
  request_timeouts_total: {},
  shutdowns_total: {},
  starts_total: {},
  unclean_exits_total: {},
};

/** A series of these is born at its first event. The first label has no fixed list of values. */
export const openEnded: Record<string, Labels> = {
  aggregated_api_errors_total: { apiservice: "v1beta1.metrics.k8s.io" },
  audit_errors_total: { plugin: "webhook" },
  conversion_webhook_failures_total: { kind: "Widget" },
  dependency_failures_total: { dependency: "kms", reason: "timeout" },
  etcd_member_faults_total: { cause: "slow_disk" },
  etcd_member_trace_duration_seconds_bucket: { resource: "pods", operation: "range", step: "raft", le: "+Inf" },
  etcd_member_trace_duration_seconds_count: { resource: "pods", operation: "range", step: "raft" },
  etcd_trace_duration_seconds_bucket: { resource: "pods", operation: "list", le: "+Inf" },
  etcd_trace_duration_seconds_count: { resource: "pods", operation: "list" },
  slow_requests_total: { user_agent: "kubectl", verb: "List", resource: "pods", cause: "etcd" },
  tls_handshake_errors_total: { subnet: "10.0.3.0/24", network: "unknown", reason: "eof" },
  trace_duration_seconds_bucket: { resource: "pods", trace: "List", le: "+Inf" },
  unrecognized_errors_total: { file: "controller.go" },
  watch_terminations_total: { resource: "pods" },
  webhook_failures_total: { webhook: "policy.example.com", mode: "open", reason: "timeout" },
};

/** As `openEnded`, but an audit log raises these, and there may be no main log. */
export const audited: Record<string, Labels> = {
  audit_deprecated_requests_total: { user: "system:node", user_agent: "kubelet", resource: "endpoints", removed_release: "unknown" },
  audit_etcd_duration_seconds_sum: { resource: "pods", verb: "list" },
  audit_request_seconds_total: { user: "system:node", user_agent: "kubelet", verb: "list", resource: "pods" },
  audit_requests_total: { user: "system:node", user_agent: "kubelet", verb: "list", resource: "pods", code: "429" },
  audit_slow_requests_total: { user: "system:node", user_agent: "kubelet", verb: "list", resource: "pods", cause: "etcd" },
  audit_unauthorized_requests_total: { subnet: "10.0.3.0/24", network: "unknown", user_agent: "kubelet" },
  exporter_overflowed_events_total: { metric: "audit_requests_total" },
};

/** Each query that counts some of `counters`, with their names. */
export function queriesOf(counters: Record<string, Labels>) {
  return panels.flatMap(({ title, targets }) =>
    targets.flatMap((query) => {
      // Any query may read the info records, which show that an apiserver was scraped.
      const expr = query.expr.replaceAll(/records_total\{level=["']info/g, "");
      const names = Object.keys(counters).filter((name) => expr.includes(`last_over_time(apiserver_log_${name}{`));
      return names.length > 0 ? [{ title, query, names }] : [];
    }),
  );
}
