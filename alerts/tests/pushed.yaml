# See lifecycle.yaml for how to read these cases. delay.yaml has what must fire although it comes late.
rule_files: [../rules.yaml]
evaluation_interval: 1m
group_eval_order: [apiserver-log-faults, apiserver-log-dependencies, apiserver-log-visibility, apiserver-log-exporter, apiserver-log-lifecycle, apiserver-log-pushed]
tests:
  - name: a backlog of days is silent, whatever it holds
    interval: 1m
    input_series:
      - &up {series: 'up{job="apiserver-log-exporter"}', values: 1x60}
      - {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="a", provider="other"}', values: 300000x39 5x20}
      - {series: 'apiserver_log_exporter_last_record_timestamp_seconds{apiserver="a"}', values: -300000+10000x24 1500+60x35}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="panic"}', values: -300000+10000x24 -60000x35}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="a"}', values: -300010+10000x24 -59000x35}
      - {series: 'apiserver_log_last_audit_error_timestamp_seconds{apiserver="a", plugin="log"}', values: -300000+10000x24 -60000x35}
      - {series: 'apiserver_log_state{apiserver="a", state="dead"}', values: 1x24 0x35}
      - {series: 'apiserver_log_state_since_timestamp_seconds{apiserver="a"}', values: -300900+10000x24 -59000x35}
      - &slow {series: 'apiserver_log_etcd_trace_duration_seconds_sum{apiserver="a", operation="get", resource="pods"}', values: 0+100x24 2400x35}
      - &open {series: 'apiserver_log_exporter_files_open{apiserver="a"}', values: 1x60}
      - &lag {series: 'apiserver_log_exporter_lag_bytes{apiserver="a"}', values: 0x60}
    promql_expr_test:
      - &silence
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", severity!="info"}[2h]))
        eval_time: 60m
        exp_samples: []

  - name: a delay that rises does not fire an old death again, nor make one prompt failure a lasting one
    interval: 1m
    input_series:
      - *up
      - {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="a", provider="other"}', values: 5x29 1500x29 5}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="panic"}', values: _x2 120x58}
      - {series: 'apiserver_log_last_audit_error_timestamp_seconds{apiserver="a", plugin="log"}', values: _x32 1920x28}
    promql_expr_test:
      - <<: *silence
        exp_samples:
          - {labels: '{alertname="ApiserverFatal", severity="critical"}', value: 21}

  - name: a death that was counted long before Prometheus first saw it is silent
    interval: 1m
    input_series:
      - *up
      - {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="a", provider="other"}', values: 60x60}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="panic"}', values: -1500x60}
    promql_expr_test: [*silence]

  - name: batches that end just after a stop, a start and a failed check are silent
    interval: 1m
    input_series:
      - *up
      - &batches {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="a", provider="other"}', values: 720x60}
      - {series: 'apiserver_log_exporter_last_record_timestamp_seconds{apiserver="a"}', values: 0x11 720x11 1440x11 2160x11 2880x12}
      - {series: 'apiserver_log_state_since_timestamp_seconds{apiserver="a"}', values: -9000x11 715x11 1435x11 2155x11 2170x12}
      - {series: 'apiserver_log_state{apiserver="a", state="stopped"}', values: 0x11 1x11 0x36}
      - {series: 'apiserver_log_state{apiserver="a", state="starting"}', values: 0x23 1x11 0x24}
      - {series: 'apiserver_log_state{apiserver="a", state="unready"}', values: 0x35 1x11 0x12}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="a"}', values: _x24 1435x36}
    promql_expr_test: [*silence]

  - name: a stop that no start follows pages once the delay has passed
    interval: 1m
    input_series:
      - *up
      - *batches
      - {series: 'apiserver_log_state_since_timestamp_seconds{apiserver="a"}', values: -9000x11 715x48}
      - {series: 'apiserver_log_state{apiserver="a", state="stopped"}', values: 0x11 1x48}
    promql_expr_test:
      - <<: *silence
        exp_samples:
          - {labels: '{alertname="ApiserverDown", severity="critical"}', value: 34}

  - name: a check that the log shows failing for minutes does not wait for a delay that has passed
    interval: 1m
    input_series:
      - *up
      - {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="a", provider="other"}', values: 1500x29 5x30}
      - &flowing {series: 'apiserver_log_exporter_last_record_timestamp_seconds{apiserver="a"}', values: 0+60x60}
      - {series: 'apiserver_log_state_since_timestamp_seconds{apiserver="a"}', values: -9000x4 300x14 1200x40}
      - {series: 'apiserver_log_state{apiserver="a", state="unready"}', values: 0x4 1x14 0x40}
    promql_expr_test:
      - <<: *silence
        exp_samples:
          - {labels: '{alertname="ApiserverUnready", severity="critical"}', value: 7}

  - name: slow calls and handshakes of 25 minutes that come at once are no surge
    interval: 1m
    input_series:
      - *up
      - *open
      - *lag
      - {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="a", provider="other"}', values: 5x29 1500x29 5}
      - {series: 'apiserver_log_exporter_last_record_timestamp_seconds{apiserver="a"}', values: 0+60x5 300x23 1800+60x30}
      - {series: 'apiserver_log_etcd_trace_duration_seconds_sum{apiserver="a", operation="get", resource="pods"}', values: 0+2x5 10x23 60+2x30}
      - {series: 'apiserver_log_tls_handshake_errors_total{apiserver="a", subnet="s", network="n", reason="eof"}', values: 0+20x5 100x23 600+20x30}
    promql_expr_test: [*silence]

  - name: slow calls that come steadily late warn
    interval: 1m
    input_series:
      - *up
      - *open
      - *lag
      - *slow
      - {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="a", provider="other"}', values: 1500x60}
      - {series: 'apiserver_log_exporter_last_record_timestamp_seconds{apiserver="a"}', values: -1500+60x60}
    promql_expr_test:
      - <<: *silence
        exp_samples:
          - {labels: '{alertname="ApiserverEtcdSlow", severity="warning"}', value: 37}

  - name: the page names the pushed apiserver, and not the exporter's node
    interval: 1m
    input_series:
      - series: apiserver_log_exporter_delivery_delay_seconds{node="worker", instance="m/e", apiserver="t/kube-apiserver-1", provider="other"}
        values: 5x1 stale
      - series: apiserver_log_last_fatal_timestamp_seconds{node="worker", instance="m/e", apiserver="t/kube-apiserver-1", reason="port_in_use"}
        values: 0x1 stale
    alert_rule_test:
      - eval_time: 3m
        alertname: ApiserverFatal
        exp_alerts:
          - exp_labels: {severity: critical, node: worker, instance: m/e, apiserver: t/kube-apiserver-1, reason: port_in_use}
            exp_annotations:
              summary: kube-apiserver died.
              description: kube-apiserver t/kube-apiserver-1 died (reason port_in_use). Find the process that holds its port, with ss -ltnp.
              runbook: docs/runbooks.md#apiserverfatal

  - name: a Collector that never pushed, one that died and one that sends only other logs warn, beside a followed file too
    interval: 1m
    input_series:
      - *up
      - {series: 'apiserver_log_exporter_otlp_requests_total{instance="never", code="200"}', values: 0x39 stale 0x19}
      - {series: 'apiserver_log_exporter_last_record_timestamp_seconds{instance="never", apiserver="file"}', values: 0+60x60}
      - {series: 'apiserver_log_exporter_otlp_requests_total{instance="died", code="200"}', values: 1+1x9 10x50}
      - {series: 'apiserver_log_exporter_delivery_delay_seconds{instance="died", apiserver="a", provider="eks"}', values: 5x60}
      - {series: 'apiserver_log_exporter_last_record_timestamp_seconds{instance="died", apiserver="a"}', values: 0+60x9 540x50}
      - {series: 'apiserver_log_exporter_otlp_requests_total{instance="audit", code="200"}', values: 1+1x60}
    promql_expr_test:
      - expr: sum by (alertname, instance) (count_over_time(ALERTS{alertstate="firing"}[2h]))
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="ApiserverLogExporterNothingPushed", instance="never"}', value: 31}
          - {labels: '{alertname="ApiserverLogExporterNothingPushed", instance="died"}', value: 19}
          - {labels: '{alertname="ApiserverLogExporterNothingPushed", instance="audit"}', value: 31}

  - name: overload, repeats, other components, a few late lines and one burst of them are silent
    interval: 1m
    input_series:
      - *up
      - *flowing
      - &prompt {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="a", provider="gke"}', values: 5x60}
      - &records {series: 'apiserver_log_records_total{apiserver="a", level="info"}', values: 0+100x60}
      - {series: 'apiserver_log_exporter_late_lines_total{apiserver="a", provider="gke"}', values: 0+2x19 900+2x40}
      - {series: 'apiserver_log_exporter_otlp_requests_total{code="200"}', values: 0+9x60}
      - {series: 'apiserver_log_exporter_otlp_requests_total{code="503"}', values: 0+1x60}
      - {series: 'apiserver_log_exporter_otlp_requests_total{code="401"}', values: 7x9 stale 0x49}
      - {series: 'apiserver_log_exporter_otlp_dropped_lines_total{reason="duplicate"}', values: 0+9x60}
      - {series: 'apiserver_log_exporter_otlp_dropped_lines_total{reason="other_component"}', values: 0+9x60}
    promql_expr_test: [*silence]

  - name: lines that are refused, dropped, out of order or too late warn
    interval: 1m
    input_series:
      - *up
      - *flowing
      - *prompt
      - *records
      - {series: 'apiserver_log_exporter_late_lines_total{apiserver="a", provider="gke"}', values: 0+25x60}
      - {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="b", provider="gke"}', values: 7200x60}
      - {series: 'apiserver_log_exporter_otlp_requests_total{instance="m/e", code="400"}', values: 0x4 1x10 stale 1x5 stale}
      - {series: 'apiserver_log_exporter_otlp_requests_total{instance="m/e", code="401"}', values: 0x4 1x20 stale}
      - {series: 'apiserver_log_exporter_otlp_requests_total{instance="m/e", code="413"}', values: 0x4 1x20 stale}
      - {series: 'apiserver_log_exporter_otlp_dropped_lines_total{reason="apiserver_limit"}', values: 0x4 9x55}
    alert_rule_test:
      - eval_time: 5m
        alertname: ApiserverLogExporterPushRefused
        exp_alerts:
          - exp_labels: {severity: warning, instance: m/e, code: "400"}
            exp_annotations:
              <<: &refused
                summary: The exporter refused pushed logs, and their lines are lost.
                runbook: docs/runbooks.md#apiserverlogexporterpushrefused
              description: The exporter m/e answered a push with 400. Read the cause in the Collector's log.
          - exp_labels: {severity: warning, instance: m/e, code: "401"}
            exp_annotations: {<<: *refused, description: The exporter m/e answered a push with 401. Correct the Collector's user and password.}
          - exp_labels: {severity: warning, instance: m/e, code: "413"}
            exp_annotations: {<<: *refused, description: The exporter m/e answered a push with 413. Keep the Collector's batches below 8 MiB.}
    promql_expr_test:
      - <<: *silence
        exp_samples:
          - {labels: '{alertname="ApiserverLogExporterPushRefused", severity="warning"}', value: 45}
          - {labels: '{alertname="ApiserverLogExporterDroppingLines", severity="warning"}', value: 15}
          - {labels: '{alertname="ApiserverLogExporterLateLines", severity="warning"}', value: 40}
          - {labels: '{alertname="ApiserverLogExporterDeliveryLate", severity="warning"}', value: 16}
