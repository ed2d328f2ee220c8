# See lifecycle.yaml for how to read these cases. The same lines arrive at the same minutes from four apiservers. One is a
# followed file, and the others are named for how long before that their lines were logged.
rule_files: [../rules.yaml]
evaluation_interval: 1m
# The order in which the rules learn of an arrival last.
group_eval_order: [apiserver-log-faults, apiserver-log-dependencies, apiserver-log-visibility, apiserver-log-exporter, apiserver-log-lifecycle, apiserver-log-pushed]
tests:
  - name: a death fires for as long, holds back what it explains, and survives a failed scrape
    interval: 1m
    input_series:
      - &late3m {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="3m", provider="other"}', values: 180x60}
      - &late12m {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="12m", provider="other"}', values: 720x60}
      - &late25m {series: 'apiserver_log_exporter_delivery_delay_seconds{apiserver="25m", provider="other"}', values: 1500x60}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="file", reason="panic"}', values: _x5 300x9 stale 300x44}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="3m", reason="panic"}', values: _x5 120x9 stale 120x44}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="12m", reason="panic"}', values: _x5 -420x9 stale -420x44}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="25m", reason="panic"}', values: _x5 -1200x9 stale -1200x44}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="file", reason="interrupted"}', values: _x5 300x55}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="3m", reason="interrupted"}', values: _x5 120x55}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="12m", reason="interrupted"}', values: _x5 -420x55}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="25m", reason="interrupted"}', values: _x5 -1200x55}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="file"}', values: _x5 310x55}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="3m"}', values: _x5 130x55}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="12m"}', values: _x5 -410x55}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="25m"}', values: _x5 -1190x55}
      - {series: 'apiserver_log_state{apiserver="file", state="starting"}', values: _x5 1x14 0x40}
      - {series: 'apiserver_log_state{apiserver="3m", state="starting"}', values: _x5 1x14 0x40}
      - {series: 'apiserver_log_state{apiserver="12m", state="starting"}', values: _x5 1x14 0x40}
      - {series: 'apiserver_log_state{apiserver="25m", state="starting"}', values: _x5 1x14 0x40}
    promql_expr_test:
      - &file
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", apiserver="file"}[2h]))
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="ApiserverFatal", severity="critical"}', value: 20}
          - {labels: '{alertname="ApiserverFatal", severity="warning"}', value: 20}
      # The alerts that fired for over 3 minutes more or less than the file's, or not for all four.
      - &same
        expr: |
          abs(
            sum by (apiserver, alertname, severity) (count_over_time(ALERTS{alertstate="firing", apiserver=~".+m"}[2h]))
            - ignoring (apiserver) group_left sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", apiserver="file"}[2h]))
          ) > 3
          or count by (alertname, severity) (
            group by (apiserver, alertname, severity) (count_over_time(ALERTS{alertstate="firing", apiserver!=""}[2h]))
          ) != 4
        eval_time: 60m
        exp_samples: []

  - name: single events fire for as long
    interval: 1m
    input_series:
      - *late3m
      - *late12m
      - *late25m
      - {series: 'apiserver_log_last_unclean_exit_timestamp_seconds{apiserver="file"}', values: _x5 300x55}
      - {series: 'apiserver_log_last_unclean_exit_timestamp_seconds{apiserver="3m"}', values: _x5 120x55}
      - {series: 'apiserver_log_last_unclean_exit_timestamp_seconds{apiserver="12m"}', values: _x5 -420x55}
      - {series: 'apiserver_log_last_unclean_exit_timestamp_seconds{apiserver="25m"}', values: _x5 -1200x55}
      - {series: 'apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="file", webhook="w", mode="closed", reason="dns"}', values: _x5 300x55}
      - {series: 'apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="3m", webhook="w", mode="closed", reason="dns"}', values: _x5 120x55}
      - {series: 'apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="12m", webhook="w", mode="closed", reason="dns"}', values: _x5 -420x55}
      - {series: 'apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="25m", webhook="w", mode="closed", reason="dns"}', values: _x5 -1200x55}
      - {series: 'apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="file", webhook="w", mode="open", reason="dns"}', values: _x5 300x55}
      - {series: 'apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="3m", webhook="w", mode="open", reason="dns"}', values: _x5 120x55}
      - {series: 'apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="12m", webhook="w", mode="open", reason="dns"}', values: _x5 -420x55}
      - {series: 'apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="25m", webhook="w", mode="open", reason="dns"}', values: _x5 -1200x55}
      - {series: 'apiserver_log_last_tls_handshake_error_timestamp_seconds{apiserver="file", network="n", reason="not_tls"}', values: _x5 300x55}
      - {series: 'apiserver_log_last_tls_handshake_error_timestamp_seconds{apiserver="3m", network="n", reason="not_tls"}', values: _x5 120x55}
      - {series: 'apiserver_log_last_tls_handshake_error_timestamp_seconds{apiserver="12m", network="n", reason="not_tls"}', values: _x5 -420x55}
      - {series: 'apiserver_log_last_tls_handshake_error_timestamp_seconds{apiserver="25m", network="n", reason="not_tls"}', values: _x5 -1200x55}
      - {series: 'apiserver_log_last_accept_error_timestamp_seconds{apiserver="file", reason="other"}', values: _x5 300x55}
      - {series: 'apiserver_log_last_accept_error_timestamp_seconds{apiserver="3m", reason="other"}', values: _x5 120x55}
      - {series: 'apiserver_log_last_accept_error_timestamp_seconds{apiserver="12m", reason="other"}', values: _x5 -420x55}
      - {series: 'apiserver_log_last_accept_error_timestamp_seconds{apiserver="25m", reason="other"}', values: _x5 -1200x55}
      - {series: 'apiserver_log_last_authentication_failure_timestamp_seconds{apiserver="file", reason="certificate_expired"}', values: _x5 300x55}
      - {series: 'apiserver_log_last_authentication_failure_timestamp_seconds{apiserver="3m", reason="certificate_expired"}', values: _x5 120x55}
      - {series: 'apiserver_log_last_authentication_failure_timestamp_seconds{apiserver="12m", reason="certificate_expired"}', values: _x5 -420x55}
      - {series: 'apiserver_log_last_authentication_failure_timestamp_seconds{apiserver="25m", reason="certificate_expired"}', values: _x5 -1200x55}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="file", reason="space_exceeded"}', values: _x5 300x55}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="3m", reason="space_exceeded"}', values: _x5 120x55}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="12m", reason="space_exceeded"}', values: _x5 -420x55}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="25m", reason="space_exceeded"}', values: _x5 -1200x55}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="file", reason="dns"}', values: _x5 300x55}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="3m", reason="dns"}', values: _x5 120x55}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="12m", reason="dns"}', values: _x5 -420x55}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="25m", reason="dns"}', values: _x5 -1200x55}
    promql_expr_test:
      - <<: *file
        exp_samples:
          - {labels: '{alertname="ApiserverUncleanExit", severity="warning"}', value: 15}
          - {labels: '{alertname="ApiserverWebhookFailingClosed", severity="warning"}', value: 15}
          - {labels: '{alertname="ApiserverWebhookFailingOpen", severity="warning"}', value: 15}
          - {labels: '{alertname="ApiserverTLSHandshakeErrors", severity="warning"}', value: 15}
          - {labels: '{alertname="ApiserverCannotAcceptConnections", severity="warning"}', value: 15}
          - {labels: '{alertname="ApiserverClientCertificateExpired", severity="warning"}', value: 15}
          - {labels: '{alertname="ApiserverEtcdFull", severity="critical"}', value: 15}
          - {labels: '{alertname="ApiserverEtcdUnreachable", severity="warning"}', value: 14}
      - *same

  - name: lasting faults fire for as long
    interval: 1m
    input_series:
      - *late3m
      - *late12m
      - *late25m
      - {series: 'apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="file", webhook="w", mode="closed", reason="dns"}', values: _x5 300+60x20 1500x34}
      - {series: 'apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="3m", webhook="w", mode="closed", reason="dns"}', values: _x5 120+60x20 1320x34}
      - {series: 'apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="12m", webhook="w", mode="closed", reason="dns"}', values: _x5 -420+60x20 780x34}
      - {series: 'apiserver_log_last_webhook_failure_timestamp_seconds{apiserver="25m", webhook="w", mode="closed", reason="dns"}', values: _x5 -1200+60x20 0x34}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="file", reason="timeout"}', values: _x5 300+60x20 1500x34}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="3m", reason="timeout"}', values: _x5 120+60x20 1320x34}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="12m", reason="timeout"}', values: _x5 -420+60x20 780x34}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="25m", reason="timeout"}', values: _x5 -1200+60x20 0x34}
      - {series: 'apiserver_log_request_timeouts_total{apiserver="file"}', values: 0x4 1+1x20 21x34}
      - {series: 'apiserver_log_request_timeouts_total{apiserver="3m"}', values: 0x4 1+1x20 21x34}
      - {series: 'apiserver_log_request_timeouts_total{apiserver="12m"}', values: 0x4 1+1x20 21x34}
      - {series: 'apiserver_log_request_timeouts_total{apiserver="25m"}', values: 0x4 1+1x20 21x34}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="file", dependency="kms", reason="dns"}', values: _x5 300+60x20 1500x34}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="3m", dependency="kms", reason="dns"}', values: _x5 120+60x20 1320x34}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="12m", dependency="kms", reason="dns"}', values: _x5 -420+60x20 780x34}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="25m", dependency="kms", reason="dns"}', values: _x5 -1200+60x20 0x34}
      - {series: 'apiserver_log_last_authentication_failure_timestamp_seconds{apiserver="file", reason="authenticator_unavailable"}', values: _x5 300+60x20 1500x34}
      - {series: 'apiserver_log_last_authentication_failure_timestamp_seconds{apiserver="3m", reason="authenticator_unavailable"}', values: _x5 120+60x20 1320x34}
      - {series: 'apiserver_log_last_authentication_failure_timestamp_seconds{apiserver="12m", reason="authenticator_unavailable"}', values: _x5 -420+60x20 780x34}
      - {series: 'apiserver_log_last_authentication_failure_timestamp_seconds{apiserver="25m", reason="authenticator_unavailable"}', values: _x5 -1200+60x20 0x34}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="file", dependency="kubelet", reason="dns"}', values: _x5 300+60x20 1500x34}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="3m", dependency="kubelet", reason="dns"}', values: _x5 120+60x20 1320x34}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="12m", dependency="kubelet", reason="dns"}', values: _x5 -420+60x20 780x34}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="25m", dependency="kubelet", reason="dns"}', values: _x5 -1200+60x20 0x34}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="file", dependency="certificate_file", reason="other"}', values: _x5 300+60x20 1500x34}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="3m", dependency="certificate_file", reason="other"}', values: _x5 120+60x20 1320x34}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="12m", dependency="certificate_file", reason="other"}', values: _x5 -420+60x20 780x34}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="25m", dependency="certificate_file", reason="other"}', values: _x5 -1200+60x20 0x34}
      - {series: 'apiserver_log_last_decryption_failure_timestamp_seconds{apiserver="file"}', values: _x5 300+60x20 1500x34}
      - {series: 'apiserver_log_last_decryption_failure_timestamp_seconds{apiserver="3m"}', values: _x5 120+60x20 1320x34}
      - {series: 'apiserver_log_last_decryption_failure_timestamp_seconds{apiserver="12m"}', values: _x5 -420+60x20 780x34}
      - {series: 'apiserver_log_last_decryption_failure_timestamp_seconds{apiserver="25m"}', values: _x5 -1200+60x20 0x34}
      - {series: 'apiserver_log_last_conversion_webhook_failure_timestamp_seconds{apiserver="file", kind="k"}', values: _x5 300+60x20 1500x34}
      - {series: 'apiserver_log_last_conversion_webhook_failure_timestamp_seconds{apiserver="3m", kind="k"}', values: _x5 120+60x20 1320x34}
      - {series: 'apiserver_log_last_conversion_webhook_failure_timestamp_seconds{apiserver="12m", kind="k"}', values: _x5 -420+60x20 780x34}
      - {series: 'apiserver_log_last_conversion_webhook_failure_timestamp_seconds{apiserver="25m", kind="k"}', values: _x5 -1200+60x20 0x34}
      - {series: 'apiserver_log_last_aggregated_api_error_timestamp_seconds{apiserver="file", apiservice="s"}', values: _x5 300+60x20 1500x34}
      - {series: 'apiserver_log_last_aggregated_api_error_timestamp_seconds{apiserver="3m", apiservice="s"}', values: _x5 120+60x20 1320x34}
      - {series: 'apiserver_log_last_aggregated_api_error_timestamp_seconds{apiserver="12m", apiservice="s"}', values: _x5 -420+60x20 780x34}
      - {series: 'apiserver_log_last_aggregated_api_error_timestamp_seconds{apiserver="25m", apiservice="s"}', values: _x5 -1200+60x20 0x34}
      - {series: 'apiserver_log_last_audit_error_timestamp_seconds{apiserver="file", plugin="log"}', values: _x5 300+60x20 1500x34}
      - {series: 'apiserver_log_last_audit_error_timestamp_seconds{apiserver="3m", plugin="log"}', values: _x5 120+60x20 1320x34}
      - {series: 'apiserver_log_last_audit_error_timestamp_seconds{apiserver="12m", plugin="log"}', values: _x5 -420+60x20 780x34}
      - {series: 'apiserver_log_last_audit_error_timestamp_seconds{apiserver="25m", plugin="log"}', values: _x5 -1200+60x20 0x34}
    promql_expr_test:
      - <<: *file
        exp_samples:
          - {labels: '{alertname="ApiserverWebhookFailingClosed", severity="warning"}', value: 35}
          - {labels: '{alertname="ApiserverWebhookFailingClosed", severity="critical"}', value: 15}
          - {labels: '{alertname="ApiserverEtcdUnreachable", severity="warning"}', value: 34}
          - {labels: '{alertname="ApiserverEtcdUnreachable", severity="critical"}', value: 15}
          - {labels: '{alertname="ApiserverDependencyFailing", severity="critical"}', value: 30}
          - {labels: '{alertname="ApiserverKubeletCallsFailing", severity="warning"}', value: 15}
          - {labels: '{alertname="ApiserverCertificateReloadFailing", severity="warning"}', value: 8}
          - {labels: '{alertname="ApiserverDecryptionFailing", severity="critical"}', value: 22}
          - {labels: '{alertname="ApiserverConversionWebhookFailing", severity="warning"}', value: 15}
          - {labels: '{alertname="ApiserverAggregatedAPIFailing", severity="warning"}', value: 15}
          - {labels: '{alertname="ApiserverAuditFailing", severity="warning"}', value: 15}
      - *same

  - name: a slow start warns for as long
    interval: 1m
    input_series:
      - *late3m
      - *late12m
      - *late25m
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="file"}', values: _x5 300x55}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="3m"}', values: _x5 120x55}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="12m"}', values: _x5 -420x55}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="25m"}', values: _x5 -1200x55}
      - {series: 'apiserver_log_startup_milestone_seconds{apiserver="file", milestone="ready"}', values: _x7 95x53}
      - {series: 'apiserver_log_startup_milestone_seconds{apiserver="3m", milestone="ready"}', values: _x7 95x53}
      - {series: 'apiserver_log_startup_milestone_seconds{apiserver="12m", milestone="ready"}', values: _x7 95x53}
      - {series: 'apiserver_log_startup_milestone_seconds{apiserver="25m", milestone="ready"}', values: _x7 95x53}
    promql_expr_test:
      - <<: *file
        exp_samples:
          - {labels: '{alertname="ApiserverSlowStart", severity="warning"}', value: 30}
      - *same

  - name: kubelet's slowest crash loop pages for as long
    interval: 1m
    input_series:
      - *late3m
      - *late12m
      - *late25m
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="file"}', values: 0x9 600x9 1200x9 1800x9 2400x20}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="3m"}', values: -180x9 420x9 1020x9 1620x9 2220x20}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="12m"}', values: -720x9 -120x9 480x9 1080x9 1680x20}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="25m"}', values: -1500x9 -900x9 -300x9 300x9 900x20}
    promql_expr_test:
      - <<: *file
        exp_samples:
          - {labels: '{alertname="ApiserverCrashLooping", severity="critical"}', value: 11}
      - *same

  - name: a start that never ends pages for as long
    interval: 1m
    input_series:
      - *late3m
      - *late12m
      - *late25m
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="file"}', values: _x5 300x55}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="3m"}', values: _x5 120x55}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="12m"}', values: _x5 -420x55}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="25m"}', values: _x5 -1200x55}
      - {series: 'apiserver_log_state_since_timestamp_seconds{apiserver="file"}', values: _x5 300x55}
      - {series: 'apiserver_log_state_since_timestamp_seconds{apiserver="3m"}', values: _x5 120x55}
      - {series: 'apiserver_log_state_since_timestamp_seconds{apiserver="12m"}', values: _x5 -420x55}
      - {series: 'apiserver_log_state_since_timestamp_seconds{apiserver="25m"}', values: _x5 -1200x55}
      - {series: 'apiserver_log_state{apiserver="file", state="starting"}', values: _x5 1x55}
      - {series: 'apiserver_log_state{apiserver="3m", state="starting"}', values: _x5 1x55}
      - {series: 'apiserver_log_state{apiserver="12m", state="starting"}', values: _x5 1x55}
      - {series: 'apiserver_log_state{apiserver="25m", state="starting"}', values: _x5 1x55}
    promql_expr_test:
      - <<: *file
        exp_samples:
          - {labels: '{alertname="ApiserverNeverReady", severity="critical"}', value: 51}
      - *same

  - name: a failing check and then a stop page for as long
    interval: 1m
    input_series:
      - *late3m
      - *late12m
      - *late25m
      - {series: 'apiserver_log_state_since_timestamp_seconds{apiserver="file"}', values: _x5 300x14 1200x14 2100x25}
      - {series: 'apiserver_log_state_since_timestamp_seconds{apiserver="3m"}', values: _x5 120x14 1020x14 1920x25}
      - {series: 'apiserver_log_state_since_timestamp_seconds{apiserver="12m"}', values: _x5 -420x14 480x14 1380x25}
      - {series: 'apiserver_log_state_since_timestamp_seconds{apiserver="25m"}', values: _x5 -1200x14 -300x14 600x25}
      - {series: 'apiserver_log_state{apiserver="file", state="unready"}', values: _x5 1x14 0x40}
      - {series: 'apiserver_log_state{apiserver="3m", state="unready"}', values: _x5 1x14 0x40}
      - {series: 'apiserver_log_state{apiserver="12m", state="unready"}', values: _x5 1x14 0x40}
      - {series: 'apiserver_log_state{apiserver="25m", state="unready"}', values: _x5 1x14 0x40}
      - {series: 'apiserver_log_failing_check{apiserver="file", check="etcd"}', values: _x5 1x14 stale}
      - {series: 'apiserver_log_failing_check{apiserver="3m", check="etcd"}', values: _x5 1x14 stale}
      - {series: 'apiserver_log_failing_check{apiserver="12m", check="etcd"}', values: _x5 1x14 stale}
      - {series: 'apiserver_log_failing_check{apiserver="25m", check="etcd"}', values: _x5 1x14 stale}
      - {series: 'apiserver_log_state{apiserver="file", state="stopped"}', values: _x5 0x14 1x14 0x25}
      - {series: 'apiserver_log_state{apiserver="3m", state="stopped"}', values: _x5 0x14 1x14 0x25}
      - {series: 'apiserver_log_state{apiserver="12m", state="stopped"}', values: _x5 0x14 1x14 0x25}
      - {series: 'apiserver_log_state{apiserver="25m", state="stopped"}', values: _x5 0x14 1x14 0x25}
    promql_expr_test:
      - <<: *file
        exp_samples:
          - {labels: '{alertname="ApiserverUnready", severity="critical"}', value: 12}
          - {labels: '{alertname="ApiserverDown", severity="critical"}', value: 14}
      - *same
