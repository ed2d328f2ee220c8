# See lifecycle.yaml for how to read these cases.
rule_files: [../rules.yaml]
evaluation_interval: 1m
tests:
  - name: an exporter that stays down warns
    interval: 1m
    input_series:
      - series: up{job="apiserver-log-exporter", instance="n1"}
        values: 1x9 0x14 1x70
    promql_expr_test:
      - &minutes
        expr: sum by (alertname, cluster, signal) (count_over_time(ALERTS{alertstate="firing", severity="warning"}[2h]))
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="ApiserverLogExporterDown"}', value: 10}

  - name: a chart upgrade and a replaced node are silent
    interval: 1m
    input_series:
      - {series: 'up{job="apiserver-log-exporter", instance="n1"}', values: 1x9 0 stale _ 0 1x10 stale}
      - {series: 'up{job="apiserver-log-exporter", instance="n2"}', values: _x24 1x60}
      - {series: 'up{job="another", instance="n1"}', values: 0x60}
    promql_expr_test:
      - &silence {expr: 'count_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 60m, exp_samples: []}

  - name: a job that never had a target is absent
    interval: 1m
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverLogExporterAbsent"}', value: 56}

  - name: one cluster of two loses its exporters
    interval: 1m
    input_series:
      - {series: 'up{job="apiserver-log-exporter", cluster="east", instance="n1"}', values: 1x9 stale}
      - {series: 'up{job="apiserver-log-exporter", cluster="west", instance="n1"}', values: 1x60}
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverLogExporterAbsent", cluster="east"}', value: 46}

  - name: hidden and unknown signals inform apart, through a failed scrape, and warn no one
    interval: 1m
    input_series:
      - &up {series: 'up{job="apiserver-log-exporter", instance="n1"}', values: 1x60}
      - {series: 'apiserver_log_exporter_files_open{cluster="c", apiserver="a"}', values: 1x19 stale 1x40}
      - {series: 'apiserver_log_signal_visible{cluster="c", apiserver="a", signal="tls_handshake"}', values: 0x19 stale 0x40}
    alert_rule_test:
      - eval_time: 20m
        alertname: ApiserverLogSignalHidden
        exp_alerts:
          - exp_labels: {severity: info, cluster: c, apiserver: a, signal: tls_handshake}
            exp_annotations:
              summary: kube-apiserver does not log a signal, so its metrics stay empty.
              description: >-
                a hides tls_handshake lines. Give it -v=2, which shows everything but TLS errors.
                Those also need --vmodule=secure_serving=5, or -v=5 with JSON logging.
                With any --vmodule, a stalled log reader hangs every request. The same holds for -v=5.
              runbook: docs/runbooks.md#apiserverlogsignalhidden
    promql_expr_test:
      - {<<: *minutes, exp_samples: []}
      - expr: sum by (alertname, cluster, signal) (count_over_time(ALERTS{alertstate="firing", severity="info"}[2h]))
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="ApiserverLogSignalHidden", cluster="c", signal="tls_handshake"}', value: 46}
          - {labels: '{alertname="ApiserverLogSignalUnknown", cluster="c", signal="trace"}', value: 46}

  - name: hidden traces need no risky flag
    interval: 1m
    input_series:
      - {series: 'apiserver_log_exporter_files_open{apiserver="a"}', values: 1x20}
      - {series: 'apiserver_log_signal_visible{apiserver="a", signal="trace"}', values: 0x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: ApiserverLogSignalHidden
        exp_alerts:
          - exp_labels: {severity: info, apiserver: a, signal: trace}
            exp_annotations:
              summary: kube-apiserver does not log a signal, so its metrics stay empty.
              description: a hides trace lines. Give it -v=2, which shows everything but TLS errors.
              runbook: docs/runbooks.md#apiserverlogsignalhidden

  - name: a healthy exporter with brief troubles is silent
    interval: 1m
    input_series:
      - *up
      - &open {series: 'apiserver_log_exporter_files_open{apiserver="a"}', values: 1x19 stale 1x40}
      - {series: 'apiserver_log_signal_visible{apiserver="a", signal="tls_handshake"}', values: 1x19 stale 1x40}
      - {series: 'apiserver_log_signal_visible{apiserver="a", signal="trace"}', values: 1x19 stale 1x40}
      - {series: 'apiserver_log_exporter_files_unreadable{apiserver="a"}', values: 1x1 0x60}
      - {series: 'apiserver_log_exporter_lag_bytes{apiserver="a"}', values: 9e9x1 4096x60}
      - {series: 'apiserver_log_exporter_overflowed_events_total{apiserver="a", metric="m"}', values: 7x19 stale 7x40}
      - {series: 'apiserver_log_exporter_overflowed_events_total{apiserver="a", metric="expires"}', values: 7x19 stale}
      - {series: 'apiserver_log_exporter_gaps_total{apiserver="a"}', values: 2x19 stale 0x40}
      - {series: apiserver_log_exporter_apiservers_ignored, values: 0x60}
      - {series: apiserver_log_exporter_state_save_errors_total, values: 0x9 1x50}
      - {series: apiserver_log_exporter_config_last_reload_successful, values: 1x9 0x1 1x50}
    promql_expr_test: [*silence]

  - name: a deleted apiserver is silent
    interval: 1m
    input_series:
      - *up
      - {series: 'apiserver_log_exporter_files_open{apiserver="a"}', values: 1x4 0x50 stale}
      - {series: 'apiserver_log_exporter_files_unreadable{apiserver="a"}', values: 0x55 stale}
      - {series: 'apiserver_log_signal_visible{apiserver="a", signal="trace"}', values: 0x55 stale}
    promql_expr_test: [*silence]

  - name: a path that finds its first log after four minutes is silent
    interval: 1m
    input_series:
      - *up
      - {series: 'apiserver_log_exporter_files_unreadable{instance="n1", apiserver="/var/log/*.log"}', values: 1x3 stale}
    promql_expr_test: [*silence]

  - name: a probe that never reached its apiserver warns, names the flag, and pages no one
    interval: 1m
    input_series:
      - *up
      - {series: 'apiserver_log_exporter_probe_reached{instance="n1", url="https://192.0.2.11:6443"}', values: 0x9 stale 0x50}
      - {series: 'apiserver_log_state{instance="n1", apiserver="a", state="ready_unconfirmed"}', values: 1x9 stale 1x50}
    alert_rule_test:
      - eval_time: 5m
        alertname: ApiserverLogExporterProbeFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: n1, url: "https://192.0.2.11:6443"}
            exp_annotations:
              summary: The probe does not reach its apiserver, so a hang or a kill would go unseen.
              description: The exporter on n1 does not reach its apiserver at https://192.0.2.11:6443. Check --probe.url.
              runbook: docs/runbooks.md#apiserverlogexporterprobefailing
    promql_expr_test:
      - expr: sum by (alertname) (count_over_time(ALERTS{alertstate="firing"}[2h]))
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="ApiserverLogExporterProbeFailing"}', value: 56}

  - name: a probe that waits four minutes for a new node's apiserver is silent
    interval: 1m
    input_series:
      - *up
      - {series: 'apiserver_log_exporter_probe_reached{instance="n1", url="https://192.0.2.11:6443"}', values: 0x3 1x56}
    promql_expr_test: [*silence]

  - name: lasting troubles warn, through a failed scrape
    interval: 1m
    input_series:
      - {series: 'up{job="apiserver-log-exporter", instance="n1"}', values: 1x9 0 1x50}
      - {series: 'apiserver_log_exporter_files_unreadable{instance="n1", apiserver="a"}', values: 1x9 stale 1x3 0x50}
      - {series: 'apiserver_log_exporter_lag_bytes{apiserver="a"}', values: 9e7x9 stale 9e7x3 0x50}
      - {series: apiserver_log_exporter_apiservers_ignored, values: 3x9 stale 3x3 0x50}
      - {series: apiserver_log_exporter_config_last_reload_successful, values: 0x9 stale 0x3 1x50}
      - {series: apiserver_log_exporter_state_save_errors_total, values: 0+1x9 stale 11 12x50}
      - {series: 'apiserver_log_exporter_gaps_total{apiserver="a"}', values: 0x4 1x4 stale 1x50}
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverLogExporterNoLog"}', value: 10}
          - {labels: '{alertname="ApiserverLogExporterBehind"}', value: 10}
          - {labels: '{alertname="ApiserverLogExporterIgnoringApiservers"}', value: 10}
          - {labels: '{alertname="ApiserverLogExporterConfigRejected"}', value: 10}
          - {labels: '{alertname="ApiserverLogExporterStateNotSaved"}', value: 10}
          - {labels: '{alertname="ApiserverLogExporterLostLines"}', value: 15}

  - name: the first overflow warns, and so does a later one
    interval: 1m
    input_series:
      - *up
      - *open
      - {series: 'apiserver_log_signal_visible{apiserver="a", signal="tls_handshake"}', values: 1x60}
      - {series: 'apiserver_log_signal_visible{apiserver="a", signal="trace"}', values: 1x60}
      - {series: 'apiserver_log_exporter_overflowed_events_total{apiserver="a", metric="m"}', values: _x10 1x9 stale 1x18 2x20}
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverLogExporterOverflowing"}', value: 30}
