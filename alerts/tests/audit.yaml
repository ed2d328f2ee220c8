# See lifecycle.yaml for how to read these cases. Slow etcd in an audit log passes through two recording rules.
rule_files: [../rules.yaml]
evaluation_interval: 1m
tests:
  - name: slow etcd fires from an audit log alone, with the first events of its series
    interval: 1m
    input_series:
      - &open {series: 'apiserver_log_exporter_files_open{instance="n1", apiserver="a"}', values: 1x60}
      - &caught_up {series: 'apiserver_log_exporter_lag_bytes{instance="n1", apiserver="a"}', values: 0x60}
      - &audited {series: 'apiserver_log_audit_etcd_duration_seconds_sum{instance="n1", apiserver="a", verb="list", resource="pods"}', values: _x10 40x50}
    alert_rule_test:
      - {eval_time: 11m, alertname: ApiserverEtcdSlow}
      - &forty_seconds
        eval_time: 12m
        alertname: ApiserverEtcdSlow
        exp_alerts:
          - exp_labels: {severity: warning, instance: n1, apiserver: a}
            exp_annotations:
              summary: etcd answers slowly.
              description: Slow etcd calls from a added up to 40s within 5 minutes. Check the latency of etcd's disk, and look for a client that makes large lists.
              runbook: docs/runbooks.md#apiserveretcdslow
    promql_expr_test:
      - &minutes
        expr: sum by (alertname, apiserver) (count_over_time(ALERTS{alertstate="firing", apiserver!="", severity!="info"}[2h]))
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="ApiserverEtcdSlow", apiserver="a"}', value: 14}

  - name: the same slow calls in both logs are one alert, and are not added
    interval: 1m
    input_series:
      - *open
      - *caught_up
      - *audited
      - &traced {series: 'apiserver_log_etcd_trace_duration_seconds_sum{instance="n1", apiserver="a", operation="list", resource="pods"}', values: _x10 40x50}
      - &state {series: 'apiserver_log_state{instance="n1", apiserver="a", state="ready"}', values: 1x60}
    alert_rule_test: [*forty_seconds]
    promql_expr_test:
      - &one_alert
        <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverEtcdSlow", apiserver="a"}', value: 15}

  - name: 20 s in each log are silent
    interval: 1m
    input_series:
      - *open
      - *caught_up
      - {<<: *audited, values: _x10 20x50}
      - {<<: *traced, values: _x10 20x50}
    promql_expr_test:
      - &silence {<<: *minutes, exp_samples: []}

  - name: slow etcd keeps firing when traces end and the audit log goes on
    interval: 1m
    input_series:
      - *open
      - *caught_up
      - {<<: *traced, values: 0+40x20 800x39}
      - {<<: *audited, values: 0+40x60}
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverEtcdSlow", apiserver="a"}', value: 59}

  - name: an audit log that is not joined shares the alert of the only main log, through a failed scrape
    interval: 1m
    input_series:
      - {<<: *open, values: 1x11 stale 1x47}
      - {<<: *caught_up, values: 0x11 stale 0x47}
      - {<<: *state, values: 1x11 stale 1x47}
      - {<<: *traced, values: _x10 40 40 stale 40x47}
      - &other_open {series: 'apiserver_log_exporter_files_open{instance="n1", apiserver="/audit.log"}', values: 1x11 stale 1x47}
      - &other_caught_up {series: 'apiserver_log_exporter_lag_bytes{instance="n1", apiserver="/audit.log"}', values: 0x11 stale 0x47}
      - &other_audited
        series: apiserver_log_audit_etcd_duration_seconds_sum{instance="n1", apiserver="/audit.log", verb="list", resource="pods"}
        values: _x10 40 40 stale 40x47
    alert_rule_test: [*forty_seconds]
    promql_expr_test: [*one_alert]

  - name: it fires under that name without traces too
    interval: 1m
    input_series:
      - *open
      - *state
      - {<<: *other_open, values: 1x60}
      - {<<: *other_caught_up, values: 0x60}
      - {<<: *other_audited, values: _x10 40x50}
    alert_rule_test: [*forty_seconds]

  - name: a death of that apiserver holds it back
    interval: 1m
    input_series:
      - *open
      - *state
      - {<<: *other_open, values: 1x60}
      - {<<: *other_caught_up, values: 0x60}
      - {<<: *other_audited, values: _x10 40x50}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{instance="n1", apiserver="a", reason="etcd_unavailable"}', values: _x10 600x50}
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverFatal", apiserver="a"}', value: 20}

  - name: beside two main logs it keeps its own name
    interval: 1m
    input_series:
      - *open
      - *state
      - {series: 'apiserver_log_exporter_files_open{instance="n1", apiserver="b"}', values: 1x60}
      - {series: 'apiserver_log_state{instance="n1", apiserver="b", state="ready"}', values: 1x60}
      - {<<: *other_open, values: 1x60}
      - {<<: *other_caught_up, values: 0x60}
      - {<<: *other_audited, values: _x10 40x50}
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverEtcdSlow", apiserver="/audit.log"}', value: 14}

  - name: sustained throttling names the client that gets the most 429s now, through a failed scrape
    interval: 1m
    input_series:
      - {<<: *open, values: 1x17 stale 1x41}
      - {<<: *caught_up, values: 0x17 stale 0x41}
      - &throttled
        series: apiserver_log_audit_requests_total{instance="n1", apiserver="a", user="system:serviceaccount:ci:runner", user_agent="argo", verb="list", resource="pods", code="429"}
        values: _x10 200+200x7 stale 2000+200x20 6000x20
      - series: apiserver_log_audit_requests_total{instance="n1", apiserver="a", user="system:node", user_agent="kubelet", verb="get", resource="nodes", code="429"}
        values: 90000+1x17 stale 90019+1x41
      - &evictions
        series: apiserver_log_audit_requests_total{instance="n1", apiserver="a", user="__hidden__", user_agent="kubectl", verb="create", resource="pods", code="429"}
        values: 0+900x17 stale 17100+900x41
      - &served
        series: apiserver_log_audit_requests_total{instance="n1", apiserver="a", user="system:node", user_agent="kubelet", verb="get", resource="nodes", code="200"}
        values: 0+5000x17 stale 95000+5000x41
    alert_rule_test:
      - {eval_time: 25m, alertname: ApiserverThrottling}
      - eval_time: 26m
        alertname: ApiserverThrottling
        exp_alerts:
          - exp_labels: {severity: warning, instance: n1, apiserver: a}
            exp_annotations:
              summary: kube-apiserver keeps refusing requests with 429.
              description: >-
                a answered 1005 requests with 429 within 5 minutes. Throttled most: argo (user system:serviceaccount:ci:runner).
                Find the client that takes the most time in the dashboard's audit row, and slow it down or give it a FlowSchema of its own.
              runbook: docs/runbooks.md#apiserverthrottling
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverThrottling", apiserver="a"}', value: 19}

  - name: a burst of nine minutes, a drain that waits and requests that are served are silent
    interval: 1m
    input_series:
      - *open
      - *caught_up
      - {<<: *throttled, values: _x10 5000+5000x8 45000x41}
      - {<<: *evictions, values: 0+900x60}
      - {<<: *served, values: 0+5000x60}
    promql_expr_test: [*silence]

  - name: a burst is silent if the exporter is lost just after it
    interval: 1m
    input_series:
      - {<<: *open, values: 1x18 stale}
      - {<<: *caught_up, values: 0x18 stale}
      - {<<: *throttled, values: _x10 5000+5000x8 stale}
    promql_expr_test: [*silence]

  - name: 429s after each of two starts are silent
    interval: 1m
    input_series:
      - *open
      - *caught_up
      - {series: 'apiserver_log_last_start_timestamp_seconds{instance="n1", apiserver="a"}', values: -9000x9 600x11 1320x38}
      - {<<: *throttled, values: _x10 500+500x23 12000x26}
    promql_expr_test: [*silence]

  - name: old totals are silent, at the first scrape and when an exporter without state reads them again
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="apiserver-log-exporter"}', values: _x5 0x24 stale 1830x29}
      - {series: 'apiserver_log_exporter_files_open{job="apiserver-log-exporter", apiserver="a"}', values: _x5 1x24 stale 1x29}
      - {series: 'apiserver_log_exporter_lag_bytes{job="apiserver-log-exporter", apiserver="a"}', values: _x5 0x24 stale 9e8 0x28}
      - series: apiserver_log_audit_requests_total{job="apiserver-log-exporter", apiserver="a", user="u", user_agent="argo", verb="list", resource="pods", code="429"}
        values: _x5 90000x24 stale 1000 80000x28
      - series: apiserver_log_audit_etcd_duration_seconds_sum{job="apiserver-log-exporter", apiserver="a", verb="list", resource="pods"}
        values: _x5 900x24 stale 10 800x28
    promql_expr_test:
      - &nothing_pending {expr: 'count_over_time(ALERTS{alertname=~"Apiserver(EtcdSlow|Throttling)"}[2h])', eval_time: 60m, exp_samples: []}

  - name: a backlog that takes 20 minutes to read is silent
    interval: 1m
    input_series:
      - *open
      - {<<: *caught_up, values: 9e9x19 0x40}
      - {<<: *throttled, values: 0+5000x20 100000x39}
      - {<<: *audited, values: 0+100x20 2000x39}
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverLogExporterBehind", apiserver="a"}', value: 15}

  - name: throttling keeps firing across an exporter restart
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="apiserver-log-exporter"}', values: 0x29 stale 1830x29}
      - {series: 'apiserver_log_exporter_files_open{job="apiserver-log-exporter", apiserver="a"}', values: 1x29 stale 1x29}
      - {series: 'apiserver_log_exporter_lag_bytes{job="apiserver-log-exporter", apiserver="a"}', values: 0x29 stale 0x29}
      - series: apiserver_log_audit_requests_total{job="apiserver-log-exporter", apiserver="a", user="u", user_agent="argo", verb="list", resource="pods", code="429"}
        values: 0+200x29 stale 6200+200x29
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverThrottling", apiserver="a"}', value: 44}

  - name: an old audit log that becomes readable beside its main log is silent
    interval: 1m
    input_series:
      - *open
      - *caught_up
      - &unreadable {series: 'apiserver_log_exporter_files_unreadable{instance="n1", apiserver="a"}', values: 1x2 0x57}
      - {<<: *audited, values: _x3 900x57}
    promql_expr_test: [*silence]

  - name: an old main log that is found beside its audit log is silent
    interval: 1m
    input_series:
      - *open
      - *caught_up
      - {series: 'apiserver_log_records_total{instance="n1", apiserver="a", level="info"}', values: _x30 5000x30}
      - {series: 'apiserver_log_signal_visible{instance="n1", apiserver="a", signal="tls_handshake"}', values: _x30 1x30}
      - {<<: *traced, values: _x30 900x30}
      - {series: 'apiserver_log_tls_handshake_errors_total{instance="n1", apiserver="a", subnet="s", network="n", reason="eof"}', values: _x30 9000x30}
    promql_expr_test:
      - *nothing_pending
      - {expr: 'max(max_over_time(apiserver:apiserver_log_abandoned_tls_handshakes:increase5m[2h]))', eval_time: 60m, exp_samples: [{value: 0}]}

  - name: an unreadable audit log warns, and holds back nothing that the main log shows
    interval: 1m
    input_series:
      - *open
      - *caught_up
      - *traced
      - {<<: *unreadable, values: 1x60}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{instance="n1", apiserver="a", reason="panic"}', values: _x30 1800x30}
      - {series: 'apiserver_log_state{instance="n1", apiserver="a", state="dead"}', values: 0x29 1x30}
    alert_rule_test:
      - eval_time: 10m
        alertname: ApiserverLogExporterNoLog
        exp_alerts:
          - exp_labels: {severity: warning, instance: n1, apiserver: a}
            exp_annotations:
              summary: The exporter cannot read a log, so the faults in it would go unseen.
              description: >-
                A log of a on n1 is missing, unreadable or not an apiserver's.
                Check --log.path and any --audit.path, their mounts and their permissions. The exporter's status page names the fault.
              runbook: docs/runbooks.md#apiserverlogexporternolog
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverLogExporterNoLog", apiserver="a"}', value: 55}
          - {labels: '{alertname="ApiserverEtcdSlow", apiserver="a"}', value: 14}
          - {labels: '{alertname="ApiserverFatal", apiserver="a"}', value: 20}
          - {labels: '{alertname="ApiserverDown", apiserver="a"}', value: 29}

  - name: only a label with a main log can have unknown signals
    interval: 1m
    input_series:
      - *open
      - *state
      - {<<: *served, values: 0+5000x60}
      - *other_open
      - series: apiserver_log_audit_requests_total{instance="n1", apiserver="/audit.log", user="u", user_agent="argo", verb="list", resource="pods", code="200"}
        values: 1x11 stale 1x47
    promql_expr_test:
      - expr: sum by (alertname, apiserver) (count_over_time(ALERTS{alertstate="firing", signal="trace"}[2h]))
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="ApiserverLogSignalUnknown", apiserver="a"}', value: 46}
