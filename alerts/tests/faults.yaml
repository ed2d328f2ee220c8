# See lifecycle.yaml for how to read these cases.
rule_files: [../rules.yaml]
evaluation_interval: 1m
tests:
  - name: one webhook failure warns with its name and reason, through a failed scrape
    interval: 1m
    input_series:
      - series: apiserver_log_last_webhook_failure_timestamp_seconds{cluster="c", apiserver="a", webhook="policy.example", mode="closed", reason="timeout"}
        values: _x5 300x2 stale 300x40
      - series: apiserver_log_last_webhook_failure_timestamp_seconds{cluster="c", apiserver="a", webhook="sidecar.example", mode="open", reason="dns"}
        values: _x5 300x2 stale 300x40
    alert_rule_test:
      - eval_time: 5m
        alertname: ApiserverWebhookFailingClosed
        exp_alerts:
          - exp_labels: {severity: warning, cluster: c, apiserver: a, webhook: policy.example, mode: closed, reason: timeout}
            exp_annotations:
              summary: An admission webhook failed, and a request was rejected.
              description: Webhook policy.example failed closed on a with reason timeout. Check its pods and their log, and that the control plane can reach them.
              runbook: docs/runbooks.md#apiserverwebhookfailingclosed
      - eval_time: 5m
        alertname: ApiserverWebhookFailingOpen
        exp_alerts:
          - exp_labels: {severity: warning, cluster: c, apiserver: a, webhook: sidecar.example, mode: open, reason: dns}
            exp_annotations:
              summary: An admission webhook failed, and a request went through without it.
              description: Webhook sidecar.example failed open on a with reason dns. Check its pods, then the objects that were written without it.
              runbook: docs/runbooks.md#apiserverwebhookfailingopen
    promql_expr_test:
      - &minutes
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname!~"ApiserverLog.+"}[2h]))
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="ApiserverWebhookFailingClosed", severity="warning"}', value: 15}
          - {labels: '{alertname="ApiserverWebhookFailingOpen", severity="warning"}', value: 15}

  - name: a webhook that keeps failing pages only if it fails closed
    interval: 1m
    input_series:
      - series: apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="a", webhook="w", mode="closed", reason="timeout"}
        values: 0+60x7 stale 540+60x11 1200x40
      - series: apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="a", webhook="v", mode="open", reason="timeout"}
        values: 0+60x20 1200x40
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverWebhookFailingClosed", severity="critical"}', value: 15}
          - {labels: '{alertname="ApiserverWebhookFailingClosed", severity="warning"}', value: 35}
          - {labels: '{alertname="ApiserverWebhookFailingOpen", severity="warning"}', value: 35}

  - name: a webhook or an etcd that is away for four minutes only warns
    interval: 1m
    input_series:
      - series: apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="a", webhook="w", mode="closed", reason="no_endpoints"}
        values: &brief _x5 300+60x4 540x40
      - series: apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="a", reason="timeout"}
        values: *brief
      - series: apiserver_log_request_timeouts_total{apiserver="a"}
        values: 0x4 5+5x4 25x40
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverWebhookFailingClosed", severity="warning"}', value: 19}
          - {labels: '{alertname="ApiserverEtcdUnreachable", severity="warning"}', value: 18}

  - name: faults in an old log are silent, also when it is read again
    interval: 1m
    input_series:
      - series: apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="a", webhook="w", mode="closed", reason="eof"}
        values: &old -3600x9 stale -7200 -3600x40
      - series: apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="a", webhook="v", mode="open", reason="eof"}
        values: *old
      - series: apiserver_log_last_tls_handshake_error_timestamp_seconds{apiserver="a", network="unknown", reason="unknown_ca"}
        values: *old
      - series: apiserver_log_last_authentication_failure_timestamp_seconds{apiserver="a", reason="certificate_expired"}
        values: *old
      - series: apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="a", reason="timeout"}
        values: *old
      - series: apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="a", reason="space_exceeded"}
        values: *old
      - series: apiserver_log_last_accept_error_timestamp_seconds{apiserver="a", reason="file_descriptors"}
        values: *old
    promql_expr_test:
      - &silence {<<: *minutes, exp_samples: []}

  - name: objects that are too large are no outage of etcd, even while requests time out
    interval: 1m
    input_series:
      - series: apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="a", reason="too_large"}
        values: 0+60x60
      - series: apiserver_log_request_timeouts_total{apiserver="a"}
        values: 0+5x60
    promql_expr_test: [*silence]

  - name: one failure to accept a connection warns, through a failed scrape
    interval: 1m
    input_series:
      - series: apiserver_log_last_accept_error_timestamp_seconds{apiserver="a", reason="file_descriptors"}
        values: _x5 300x2 stale 300x40
    alert_rule_test:
      - {eval_time: 4m, alertname: ApiserverCannotAcceptConnections}
      - eval_time: 5m
        alertname: ApiserverCannotAcceptConnections
        exp_alerts:
          - exp_labels: {severity: warning, apiserver: a, reason: file_descriptors}
            exp_annotations:
              summary: kube-apiserver failed to accept a connection.
              description: >-
                a could not accept new connections, with reason file_descriptors.
                Find the client that holds the most connections, or raise the apiserver's limit on open files.
              runbook: docs/runbooks.md#apiservercannotacceptconnections
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverCannotAcceptConnections", severity="warning"}', value: 15}

  - name: a load balancer's probes and bad tokens are silent
    interval: 1m
    input_series:
      - series: apiserver_log_last_tls_handshake_error_timestamp_seconds{apiserver="a", network="load-balancer", reason="eof"}
        values: 0+60x60
      - series: apiserver_log_last_tls_handshake_error_timestamp_seconds{apiserver="a", network="unknown", reason="reset"}
        values: 0+60x60
      - series: apiserver_log_last_authentication_failure_timestamp_seconds{apiserver="a", reason="token_invalid"}
        values: 0+60x60
    promql_expr_test: [*silence]

  - name: heavy but steady probes are no surge, nor is their becoming visible
    interval: 1m
    input_series:
      - &probes
        series: apiserver_log_tls_handshake_errors_total{apiserver="a", subnet="10.0.3.0/24", network="unknown", reason="eof"}
        values: 9000+120x90
      - {series: 'apiserver_log_exporter_files_open{apiserver="a"}', values: 1x90}
      - {series: 'apiserver_log_exporter_lag_bytes{apiserver="a"}', values: 0x90}
      - series: apiserver_log_tls_handshake_errors_total{apiserver="b", subnet="10.0.3.0/24", network="unknown", reason="eof"}
        values: _x60 120+120x30
      - {series: 'apiserver_log_signal_visible{apiserver="b", signal="tls_handshake"}', values: 0x59 1x30}
      - {series: 'apiserver_log_exporter_files_open{apiserver="b"}', values: 1x90}
      - {series: 'apiserver_log_exporter_lag_bytes{apiserver="b"}', values: 0x90}
    promql_expr_test: [*silence]

  - name: a burst from a new subnet is a surge, with or without probes
    interval: 1m
    input_series:
      - *probes
      - series: apiserver_log_tls_handshake_errors_total{apiserver="a", subnet="10.9.0.0/24", network="unknown", reason="reset"}
        values: _x60 4000x30
      - {series: 'apiserver_log_exporter_files_open{apiserver="a"}', values: 1x90}
      - {series: 'apiserver_log_exporter_lag_bytes{apiserver="a"}', values: 0x90}
      - series: apiserver_log_tls_handshake_errors_total{apiserver="b", subnet="10.9.0.0/24", network="unknown", reason="eof"}
        values: _x60 400x30
      - {series: 'apiserver_log_signal_visible{apiserver="b", signal="tls_handshake"}', values: 1x90}
      - {series: 'apiserver_log_exporter_files_open{apiserver="b"}', values: 1x90}
      - {series: 'apiserver_log_exporter_lag_bytes{apiserver="b"}', values: 0x90}
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverTLSHandshakeSurge", severity="warning"}', value: 28}

  - name: TLS alerts name the three subnets with the most recent errors of their kind
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_tls_handshake_error_timestamp_seconds{apiserver="a", network="n", reason="not_tls"}', values: _x40 2400x2}
      - {series: 'apiserver_log_tls_handshake_errors_total{apiserver="a", network="n", reason="not_tls", subnet="long-ago"}', values: 9000x42}
      - {series: 'apiserver_log_tls_handshake_errors_total{apiserver="a", network="n", reason="not_tls", subnet="few"}', values: 8000x39 8001x2}
      - {series: 'apiserver_log_tls_handshake_errors_total{apiserver="a", network="n", reason="not_tls", subnet="grown"}', values: 7000x39 7030x2}
      - {series: 'apiserver_log_tls_handshake_errors_total{apiserver="a", network="n", reason="not_tls", subnet="new"}', values: _x40 40x2}
      - {series: 'apiserver_log_tls_handshake_errors_total{apiserver="a", network="n", reason="not_tls", subnet="reset"}', values: 500x39 20x2}
      - {series: 'apiserver_log_tls_handshake_errors_total{apiserver="a", network="other", reason="not_tls", subnet="elsewhere"}', values: _x40 900x2}
      - {series: 'apiserver_log_tls_handshake_errors_total{apiserver="a", network="n", reason="eof", subnet="probes"}', values: 0+1x42}
      - {series: 'apiserver_log_tls_handshake_errors_total{apiserver="a", network="n", reason="eof", subnet="scan"}', values: _x40 300x2}
      - {series: 'apiserver_log_tls_handshake_errors_total{apiserver="a", network="n", reason="reset", subnet="scan"}', values: _x40 95x2}
      - {series: 'apiserver_log_tls_handshake_errors_total{apiserver="a", network="n", reason="reset", subnet="long-ago"}', values: 9000x42}
      - {series: 'apiserver_log_exporter_files_open{apiserver="a"}', values: 1x42}
      - {series: 'apiserver_log_exporter_lag_bytes{apiserver="a"}', values: 0x42}
    alert_rule_test:
      - eval_time: 41m
        alertname: ApiserverTLSHandshakeErrors
        exp_alerts:
          - exp_labels: {severity: warning, apiserver: a, network: "n", reason: not_tls}
            exp_annotations:
              summary: A client cannot agree on TLS with kube-apiserver.
              description: >-
                Handshakes with a from network n failed with reason not_tls. Worst subnets: new, grown, reset.
                Find the client or health check there that speaks plain HTTP.
              runbook: docs/runbooks.md#apiservertlshandshakeerrors
      - eval_time: 41m
        alertname: ApiserverTLSHandshakeSurge
        exp_alerts:
          - exp_labels: {severity: warning, apiserver: a}
            exp_annotations:
              summary: Far more TLS handshakes than usual are abandoned.
              description: >-
                400 handshakes with a ended in eof, reset or timeout within 5 minutes. Worst subnets: scan, probes.
                Look for a client in a retry loop, a scan or a new health check, and check the apiserver's CPU.
              runbook: docs/runbooks.md#apiservertlshandshakesurge

  - name: the first certificate faults warn
    interval: 1m
    input_series:
      - series: apiserver_log_last_tls_handshake_error_timestamp_seconds{apiserver="a", network="nodes", reason="bad_certificate"}
        values: _x5 300x2 stale 300x40
      - series: apiserver_log_last_authentication_failure_timestamp_seconds{apiserver="a", reason="certificate_expired"}
        values: _x5 300x2 stale 300x40
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverTLSHandshakeErrors", severity="warning"}', value: 15}
          - {labels: '{alertname="ApiserverClientCertificateExpired", severity="warning"}', value: 15}

  - name: a full etcd pages at the first refused write
    interval: 1m
    input_series:
      - series: apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="a", reason="space_exceeded"}
        values: _x5 300x2 stale 300x40
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverEtcdFull", severity="critical"}', value: 15}

  - name: one lost etcd member only warns
    interval: 1m
    input_series:
      - &dials
        series: apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="a", reason="connection_refused"}
        values: 0+60x7 stale 540+60x11 1200x40
      - series: apiserver_log_request_timeouts_total{apiserver="a"}
        values: 3x2 4x60
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverEtcdUnreachable", severity="warning"}', value: 34}

  - name: etcd may come up after the apiserver, and go down before it
    interval: 1m
    input_series:
      - series: apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="a", reason="connection_refused"}
        values: _x5 281x14 1195x4 1482x60
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: _x5 280x19 1480x60
      - series: apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}
        values: _x6 25x18 stale 25x59
      - series: apiserver_log_last_shutdown_timestamp_seconds{apiserver="a"}
        values: _x20 1194x70
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="ApiserverEtcdUnreachable", severity="warning"}[2h])
        eval_time: 80m
        exp_samples: []

  - name: an etcd that fails just after the apiserver is ready warns, and a restart does not end that
    interval: 1m
    input_series:
      - series: apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="a", reason="connection_closed"}
        values: _x5 290x60
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: _x5 280x1 400x60
      - series: apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}
        values: _x5 5x60
      - series: apiserver_log_last_shutdown_timestamp_seconds{apiserver="a"}
        values: _x5 270x1 390x60
    promql_expr_test:
      - &one_etcd_warning
        <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverEtcdUnreachable", severity="warning"}', value: 14}

  - name: neither a start nor a shutdown excuses etcd for more than 2 minutes
    interval: 1m
    input_series:
      - series: apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="a", reason="dns"}
        values: _x5 300x60
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: 100x65
      - series: apiserver_log_last_shutdown_timestamp_seconds{apiserver="a"}
        values: 170x65
    promql_expr_test: [*one_etcd_warning]

  - name: an unreachable etcd pages when requests keep timing out
    interval: 1m
    input_series:
      - *dials
      - series: apiserver_log_request_timeouts_total{apiserver="a"}
        values: 0+5x7 stale 45+5x11 100x40
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverEtcdUnreachable", severity="warning"}', value: 34}
          - {labels: '{alertname="ApiserverEtcdUnreachable", severity="critical"}', value: 14}

  - name: slow etcd calls count in full when their series are born with them
    interval: 1m
    input_series:
      - series: apiserver_log_etcd_trace_duration_seconds_sum{apiserver="a", operation="update", resource="leases"}
        values: _x10 25x60
      - series: apiserver_log_etcd_trace_duration_seconds_sum{apiserver="a", operation="list", resource="pods"}
        values: 500x9 520x60
      - &open {series: 'apiserver_log_exporter_files_open{apiserver="a"}', values: 1x70}
      - &caught_up {series: 'apiserver_log_exporter_lag_bytes{apiserver="a"}', values: 0x70}
    alert_rule_test:
      - {eval_time: 10m, alertname: ApiserverEtcdSlow}
      - eval_time: 11m
        alertname: ApiserverEtcdSlow
        exp_alerts:
          - exp_labels: {severity: warning, apiserver: a}
            exp_annotations:
              summary: etcd answers slowly.
              description: Slow etcd calls from a added up to 45s within 5 minutes. Check the latency of etcd's disk, and look for a client that makes large lists.
              runbook: docs/runbooks.md#apiserveretcdslow
      - {eval_time: 25m, alertname: ApiserverEtcdSlow}

  - name: slow etcd keeps firing across an exporter restart
    interval: 1m
    input_series:
      - series: apiserver_log_etcd_trace_duration_seconds_sum{job="apiserver-log-exporter", apiserver="a", operation="update", resource="leases"}
        values: 0+40x19 stale 840+40x70
      - {series: 'apiserver_log_exporter_files_open{job="apiserver-log-exporter", apiserver="a"}', values: 1x19 stale 1x70}
      - {series: 'apiserver_log_exporter_lag_bytes{job="apiserver-log-exporter", apiserver="a"}', values: 0x19 stale 0x70}
      - {series: 'process_start_time_seconds{job="apiserver-log-exporter"}', values: 0x19 stale 1230x70}
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverEtcdSlow", severity="warning"}', value: 89}

  - name: a few slow etcd calls are silent, and a failed scrape is no birth
    interval: 1m
    input_series:
      - series: apiserver_log_etcd_trace_duration_seconds_sum{apiserver="a", operation="update", resource="leases"}
        values: 900+1x9 stale 911+1x40
      - {series: 'apiserver_log_exporter_files_open{apiserver="a"}', values: 1x9 stale 1x40}
      - {series: 'apiserver_log_exporter_lag_bytes{apiserver="a"}', values: 0x9 stale 0x40}
    promql_expr_test: [*silence]

  - name: slow etcd calls that an exporter without state counts again are silent, also with a label made from apiserver
    interval: 1m
    input_series:
      - series: apiserver_log_etcd_trace_duration_seconds_sum{job="apiserver-log-exporter", apiserver="t/a", tenant="t", operation="update", resource="leases"}
        values: 0x9 900x9 400x40
      - {series: 'apiserver_log_exporter_files_open{job="apiserver-log-exporter", apiserver="t/a", tenant="t"}', values: 1x60}
      - {series: 'apiserver_log_exporter_lag_bytes{job="apiserver-log-exporter", apiserver="t/a", tenant="t"}', values: 0x60}
      - {series: 'process_start_time_seconds{job="apiserver-log-exporter"}', values: 0x9 590x9 1190x40}
    promql_expr_test: [*silence]

  - name: slow etcd calls in a backlog are silent
    interval: 1m
    input_series:
      - series: apiserver_log_etcd_trace_duration_seconds_sum{apiserver="a", operation="update", resource="leases"}
        values: 100 500 900x68
      - *open
      - {series: 'apiserver_log_exporter_lag_bytes{apiserver="a"}', values: 9e9 4e9 0x40}
    promql_expr_test: [*silence]

  - name: slow etcd calls in a log that has just become readable are silent
    interval: 1m
    input_series:
      - series: apiserver_log_etcd_trace_duration_seconds_sum{apiserver="a", operation="update", resource="leases"}
        values: _x10 900x40
      - {series: 'apiserver_log_exporter_files_open{apiserver="a"}', values: 0x9 1x40}
      - *caught_up
    promql_expr_test: [*silence]

  - name: a serving certificate warns a week ahead, through a failed scrape, until it is renewed
    interval: 1m
    input_series:
      - {series: 'apiserver_log_serving_certificate_expiry_timestamp_seconds{apiserver="a"}', values: 605370x14 stale 605370x3 32000000x70}
    alert_rule_test:
      - {eval_time: 9m, alertname: ApiserverServingCertificateExpiring}
      - eval_time: 10m
        alertname: ApiserverServingCertificateExpiring
        exp_alerts:
          - exp_labels: {severity: warning, apiserver: a}
            exp_annotations:
              <<: &certificate
                summary: kube-apiserver's serving certificate must be renewed.
                runbook: docs/runbooks.md#apiserverservingcertificateexpiring
              description: The serving certificate of a expires in 6d 23h 59m 30s. Renew it.
    promql_expr_test:
      - expr: sum by (alertname) (count_over_time(ALERTS{alertstate="firing", alertname!~"ApiserverLog.+"}[2h]))
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="ApiserverServingCertificateExpiring"}', value: 10}

  - name: a serving certificate that has expired says so
    interval: 1m
    input_series:
      - {series: 'apiserver_log_serving_certificate_expiry_timestamp_seconds{apiserver="a"}', values: 30x5}
    alert_rule_test:
      - eval_time: 1m
        alertname: ApiserverServingCertificateExpiring
        exp_alerts:
          - exp_labels: {severity: warning, apiserver: a}
            exp_annotations: {<<: *certificate, description: The serving certificate of a has expired. Renew it.}
