# See lifecycle.yaml for how to read these cases. tests/live/managed.rs checks every branch of every text.
rule_files: [../rules.yaml]
evaluation_interval: 1m
group_eval_order: [apiserver-log-faults, apiserver-log-dependencies, apiserver-log-visibility, apiserver-log-exporter, apiserver-log-lifecycle, apiserver-log-pushed]
tests:
  - name: an upgrade is silent, with a long stop, a slow start, etcd's own restart and hidden signals
    interval: 1m
    input_series:
      - &up {series: 'up{job="apiserver-log-exporter"}', values: 1x60}
      - &pushes {series: 'apiserver_log_exporter_otlp_requests_total{code="200"}', values: 0+9x60}
      - &gke {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="a", provider="gke"}', values: 5x29 stale 5x29}
      - &open {series: 'apiserver_log_exporter_files_open{apiserver="a"}', values: 1x29 stale 1x29}
      - {series: 'apiserver_log_signal_visible{apiserver="a", signal="tls_handshake"}', values: 0x29 stale 0x29}
      - {series: 'apiserver_log_exporter_last_record_timestamp_seconds{apiserver="a"}', values: 0+60x10 600x8 1200+60x40}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="a", reason="connection_refused"}', values: _x8 480x52}
      - {series: 'apiserver_log_failing_check{apiserver="a", check="etcd"}', values: _x9 1 stale}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="interrupted"}', values: _x10 600x50}
      - {series: 'apiserver_log_state{apiserver="a", state="unready"}', values: 0x8 1 0x50}
      - {series: 'apiserver_log_state{apiserver="a", state="stopped"}', values: 0x9 1x9 0x40}
      - {series: 'apiserver_log_state{apiserver="a", state="starting"}', values: 0x19 1x1 0x38}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="a"}', values: _x20 1200x40}
      - {series: 'apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}', values: _x22 95x38}
    promql_expr_test:
      - &silence
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing"}[2h]))
        eval_time: 60m
        exp_samples: []

  - name: instances that vanish in a drain or with a failing check, and one whose line for ready is lost, are silent
    interval: 1m
    input_series:
      - *up
      - *pushes
      - {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="drained", provider="eks"}', values: 5x60}
      - {series: 'apiserver_log_exporter_last_record_timestamp_seconds{apiserver="drained"}', values: 0+60x15 900x44}
      - {series: 'apiserver_log_state{apiserver="drained", state="unready"}', values: 0x4 1x55}
      - {series: 'apiserver_log_failing_check{apiserver="drained", check="shutdown"}', values: _x5 1x55}
      - {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="cut", provider="eks"}', values: 5x60}
      - {series: 'apiserver_log_exporter_last_record_timestamp_seconds{apiserver="cut"}', values: 0+60x5 300x54}
      - {series: 'apiserver_log_state{apiserver="cut", state="unready"}', values: 0x4 1x55}
      - {series: 'apiserver_log_failing_check{apiserver="cut", check="etcd"}', values: _x5 1x55}
      - {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="new", provider="eks"}', values: _x5 5x55}
      - {series: 'apiserver_log_exporter_last_record_timestamp_seconds{apiserver="new"}', values: _x5 300+60x55}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="new"}', values: _x5 300x55}
      - {series: 'apiserver_log_state{apiserver="new", state="starting"}', values: _x5 1x55}
    promql_expr_test: [*silence]

  - name: a new instance's death has the provider's advice from its first evaluation, and stays down
    interval: 1m
    input_series:
      - *up
      - {series: 'apiserver_log_exporter_delivery_delay_seconds{instance="m/e", apiserver="a", provider="aks"}', values: _x5 5x55}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{instance="m/e", apiserver="a", reason="etcd_unavailable"}', values: _x5 295x55}
      - {series: 'apiserver_log_state{instance="m/e", apiserver="a", state="dead"}', values: _x5 1x9 0x45}
      - {series: 'apiserver_log_state_since_timestamp_seconds{instance="m/e", apiserver="a"}', values: _x5 295x9 900x45}
    alert_rule_test:
      - eval_time: 5m
        alertname: ApiserverFatal
        exp_alerts:
          - exp_labels: {severity: critical, instance: m/e, apiserver: a, reason: etcd_unavailable}
            exp_annotations:
              summary: kube-apiserver died.
              description: >-
                kube-apiserver a died (reason etcd_unavailable).
                Check that kubectl works. If it does not, or this repeats, send the exporter's /report to your provider.
              runbook: docs/runbooks.md#apiserverfatal
      - eval_time: 7m
        alertname: ApiserverDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: m/e, apiserver: a}
            exp_annotations:
              summary: kube-apiserver is down.
              description: a is dead. Check that kubectl works. If it does not, send the exporter's /report to your provider.
              runbook: docs/runbooks.md#apiserverdown

  - name: a check that keeps failing pages, in a start and after it
    interval: 1m
    input_series:
      - *up
      - {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="a", provider="eks"}', values: 720x60}
      - {series: 'apiserver_log_exporter_last_record_timestamp_seconds{apiserver="a"}', values: -720+60x60}
      - {series: 'apiserver_log_failing_check{apiserver="a", check="kms-providers"}', values: 1x14 stale _x9 1x14 stale}
      - {series: 'apiserver_log_state{apiserver="a", state="starting"}', values: 1x14 0x45}
      - {series: 'apiserver_log_state{apiserver="a", state="unready"}', values: 0x24 1x14 0x20}
    alert_rule_test:
      - eval_time: 35m
        alertname: ApiserverUnready
        exp_alerts:
          - exp_labels: {severity: critical, apiserver: a, check: kms-providers}
            exp_annotations:
              summary: kube-apiserver runs, but is not ready.
              description: >-
                a fails the /readyz check kms-providers.
                Check that any key which encrypts the cluster's Secrets is enabled, then tell your provider.
              runbook: docs/runbooks.md#apiserverunready
    promql_expr_test:
      - <<: *silence
        exp_samples:
          - {labels: '{alertname="ApiserverNeverReady", severity="critical"}', value: 10}
          - {labels: '{alertname="ApiserverUnready", severity="critical"}', value: 11}

  - name: the advice is each apiserver's own, also while a scrape fails
    interval: 1m
    input_series:
      - *gke
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="a", reason="space_exceeded"}', values: _x25 1500x4 stale}
      - {series: 'apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="a", webhook="w", mode="closed", reason="egress"}', values: _x25 1500x4 stale}
      - {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="b", provider="other"}', values: 5x29 stale}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="b", reason="space_exceeded"}', values: _x25 1500x4 stale}
    alert_rule_test:
      - eval_time: 30m
        alertname: ApiserverEtcdFull
        exp_alerts:
          - exp_labels: {severity: critical, apiserver: a, reason: space_exceeded}
            exp_annotations:
              <<: &full
                summary: etcd is over its quota and refuses writes.
                runbook: docs/runbooks.md#apiserveretcdfull
              description: >-
                etcd refused a write from a: database space exceeded.
                Find the objects that have piled up and stop what makes them. Delete them, or ask your provider for room if that is refused.
          - exp_labels: {severity: critical, apiserver: b, reason: space_exceeded}
            exp_annotations:
              <<: *full
              description: "etcd refused a write from b: database space exceeded. Compact and defragment etcd, then clear its alarm."
      - eval_time: 30m
        alertname: ApiserverWebhookFailingClosed
        exp_alerts:
          - exp_labels: {severity: warning, apiserver: a, webhook: w, mode: closed, reason: egress}
            exp_annotations:
              summary: An admission webhook failed, and a request was rejected.
              description: >-
                Webhook w failed closed on a with reason egress.
                Check any konnectivity-agent pods in kube-system, and that their nodes can reach the control plane.
              runbook: docs/runbooks.md#apiserverwebhookfailingclosed
