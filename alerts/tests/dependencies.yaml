# See lifecycle.yaml for how to read these cases.
rule_files: [../rules.yaml]
evaluation_interval: 1m
tests:
  - name: each lasting fault fires with its own next step, through a failed scrape and a change of reason
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="a", dependency="authenticator", reason="certificate"}', values: &lasting 0+60x5 stale 420+60x8 900x15}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="a", dependency="authorizer", reason="timeout"}', values: 0+60x3 180x27}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="a", dependency="authorizer", reason="connection_refused"}', values: _x4 240+60x11 900x15}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="a", dependency="kms", reason="other"}', values: *lasting}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="a", dependency="egress", reason="eof"}', values: *lasting}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="a", dependency="kubelet", reason="certificate"}', values: *lasting}
      - {series: 'apiserver_log_last_decryption_failure_timestamp_seconds{apiserver="a"}', values: *lasting}
      - {series: 'apiserver_log_last_conversion_webhook_failure_timestamp_seconds{apiserver="a", kind="Widget"}', values: *lasting}
      - {series: 'apiserver_log_last_audit_error_timestamp_seconds{apiserver="a", plugin="log"}', values: *lasting}
    alert_rule_test:
      - {eval_time: 7m, alertname: ApiserverDependencyFailing}
      - eval_time: 8m
        alertname: ApiserverDependencyFailing
        exp_alerts:
          - exp_labels: {severity: critical, apiserver: a, dependency: authenticator}
            exp_annotations:
              <<: &failing
                summary: A service that kube-apiserver depends on keeps failing.
                runbook: docs/runbooks.md#apiserverdependencyfailing
              description: >-
                a keeps failing to call its authenticator, last with reason certificate.
                Its tokens are refused. Check the OIDC issuer or the token webhook from the node.
          - exp_labels: {severity: critical, apiserver: a, dependency: authorizer}
            exp_annotations:
              <<: *failing
              description: >-
                a keeps failing to call its authorizer, last with reason connection_refused.
                Requests that need it are refused. Check the authorization webhook from the node.
          - exp_labels: {severity: critical, apiserver: a, dependency: kms}
            exp_annotations:
              <<: *failing
              description: >-
                a keeps failing to call its KMS plugin, last with reason other.
                Encrypted resources are at risk. Check the plugin's socket and log, and do not restart the apiserver.
          - exp_labels: {severity: critical, apiserver: a, dependency: egress}
            exp_annotations:
              <<: *failing
              description: >-
                a keeps failing to call its egress proxy, last with reason eof.
                Webhooks, logs and exec fail. Check konnectivity's server and agents.
      - eval_time: 8m
        alertname: ApiserverKubeletCallsFailing
        exp_alerts:
          - exp_labels: {severity: warning, apiserver: a, dependency: kubelet}
            exp_annotations:
              summary: kubectl logs and exec keep failing.
              description: >-
                a keeps failing to call a kubelet, last with reason certificate.
                Find the node's address in the apiserver's log, then check its port 10250 and its serving certificate.
              runbook: docs/runbooks.md#apiserverkubeletcallsfailing
      - eval_time: 8m
        alertname: ApiserverAuditFailing
        exp_alerts:
          - exp_labels: {severity: warning, apiserver: a, plugin: log}
            exp_annotations:
              summary: Audit events are being lost.
              description: The audit plugin log of a keeps failing. Check the disk under --audit-log-path.
              runbook: docs/runbooks.md#apiserverauditfailing
    promql_expr_test:
      - &minutes
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname!~"ApiserverLog.+"}[3h]))
        eval_time: 19m
        exp_samples:
          - {labels: '{alertname="ApiserverDependencyFailing", severity="critical"}', value: 40}
          - {labels: '{alertname="ApiserverKubeletCallsFailing", severity="warning"}', value: 10}
          - {labels: '{alertname="ApiserverDecryptionFailing", severity="critical"}', value: 10}
          - {labels: '{alertname="ApiserverConversionWebhookFailing", severity="warning"}', value: 10}
          - {labels: '{alertname="ApiserverAuditFailing", severity="warning"}', value: 10}

  - name: an issuer that only refused tokens show, and a kubelet behind a broken tunnel, get their own words
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_authentication_failure_timestamp_seconds{apiserver="a", reason="authenticator_unavailable"}', values: 0+60x10}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="a", dependency="authenticator", reason="dns"}', values: -7200x10}
      - {series: 'apiserver_log_last_authentication_failure_timestamp_seconds{apiserver="b", reason="token_invalid"}', values: 0+60x10}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="a", dependency="kubelet", reason="egress"}', values: 0+60x10}
    alert_rule_test:
      - eval_time: 8m
        alertname: ApiserverDependencyFailing
        exp_alerts:
          - exp_labels: {severity: critical, apiserver: a, dependency: authenticator}
            exp_annotations:
              <<: *failing
              description: a keeps failing to call its authenticator. Its tokens are refused. Check the OIDC issuer or the token webhook from the node.
      - eval_time: 8m
        alertname: ApiserverKubeletCallsFailing
        exp_alerts:
          - exp_labels: {severity: warning, apiserver: a, dependency: kubelet}
            exp_annotations:
              summary: kubectl logs and exec keep failing.
              description: a keeps failing to call a kubelet, last with reason egress. Check konnectivity's server and agents.
              runbook: docs/runbooks.md#apiserverkubeletcallsfailing

  - name: a rollout of four minutes, a later blip and an old log are silent
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="a", dependency="authenticator", reason="timeout"}', values: &rollout -7200x1 120+60x4 360x22 1800x30}
      - {series: 'apiserver_log_last_authentication_failure_timestamp_seconds{apiserver="a", reason="authenticator_unavailable"}', values: *rollout}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="a", dependency="kms", reason="other"}', values: *rollout}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="a", dependency="kubelet", reason="timeout"}', values: *rollout}
      - {series: 'apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="a", dependency="certificate_file", reason="other"}', values: *rollout}
      - {series: 'apiserver_log_last_decryption_failure_timestamp_seconds{apiserver="a"}', values: *rollout}
      - {series: 'apiserver_log_last_conversion_webhook_failure_timestamp_seconds{apiserver="a", kind="Widget"}', values: *rollout}
      - {series: 'apiserver_log_last_audit_error_timestamp_seconds{apiserver="a", plugin="webhook"}', values: *rollout}
      - {series: 'apiserver_log_last_aggregated_api_error_timestamp_seconds{apiserver="a", apiservice="v1.a"}', values: *rollout}
      # Its pod is evicted twice while the nodes are drained.
      - {series: 'apiserver_log_last_aggregated_api_error_timestamp_seconds{apiserver="a", apiservice="v1.b"}', values: 0 60x7 540 600x50}
    promql_expr_test:
      - {<<: *minutes, eval_time: 60m, exp_samples: []}

  - name: Secrets that cannot be decrypted for 47 minutes page, whether they are read all the time or every 9 minutes
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_decryption_failure_timestamp_seconds{apiserver="often"}', values: 0+60x47 2820x15}
      - {series: 'apiserver_log_last_decryption_failure_timestamp_seconds{apiserver="rarely"}', values: 0x8 540x8 1080x8 1620x8 2160x8 2700x20}
    promql_expr_test:
      - expr: sum by (apiserver, severity) (count_over_time(ALERTS{alertname="ApiserverDecryptionFailing", alertstate="firing"}[3h]))
        eval_time: 60m
        exp_samples:
          - {labels: '{apiserver="often", severity="critical"}', value: 49}
          - {labels: '{apiserver="rarely", severity="critical"}', value: 29}

  - name: faults that the apiserver retries with a back-off fire without a break, and end
    interval: 1m
    input_series:
      - series: apiserver_log_last_dependency_failure_timestamp_seconds{apiserver="a", dependency="certificate_file", reason="other"}
        values: 0 41 82 164x2 328x4 655x10 1311x16 2311x16 3311x80
      - series: apiserver_log_last_aggregated_api_error_timestamp_seconds{apiserver="a", apiservice="v1beta1.metrics.k8s.io"}
        values: 0 60x1 180x1 300 360x1 480x1 600 660x1 780x1 900x30
    promql_expr_test:
      - <<: *minutes
        eval_time: 75m
        exp_samples:
          - {labels: '{alertname="ApiserverCertificateReloadFailing", severity="warning"}', value: 44}
          - {labels: '{alertname="ApiserverAggregatedAPIFailing", severity="warning"}', value: 10}
