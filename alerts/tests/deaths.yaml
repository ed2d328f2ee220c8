# See lifecycle.yaml for how to read these cases.
rule_files: [../rules.yaml]
evaluation_interval: 1m
tests:
  - name: the first fatal fires at once, holds through a failed scrape, and resolves
    interval: 1m
    input_series:
      - series: apiserver_log_last_fatal_timestamp_seconds{cluster="c", apiserver="a", reason="etcd_unavailable"}
        values: _x5 300x2 stale 300x40
    alert_rule_test:
      - {eval_time: 4m, alertname: ApiserverFatal}
      - eval_time: 5m
        alertname: ApiserverFatal
        exp_alerts:
          - exp_labels: {severity: critical, cluster: c, apiserver: a, reason: etcd_unavailable}
            exp_annotations:
              summary: kube-apiserver died.
              description: kube-apiserver on a died (reason etcd_unavailable, log a). Check that etcd runs, has a quorum and accepts the apiserver's certificate.
              runbook: docs/runbooks.md#apiserverfatal
      - {eval_time: 25m, alertname: ApiserverFatal}
    promql_expr_test:
      - &minutes
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname!~"ApiserverLog.+"}[2h]))
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="ApiserverFatal", severity="critical"}', value: 20}

  - name: a fatal that was scraped once holds after its node is lost
    interval: 1m
    input_series:
      - series: apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="out_of_memory"}
        values: _x5 300 stale
    promql_expr_test: [*minutes]

  - name: a fatal from before an exporter outage fires when the exporter is back
    interval: 1m
    input_series:
      - series: apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="panic"}
        values: -7200x4 stale _x9 300x30
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverFatal", severity="critical"}', value: 10}

  - name: a fatal that a wrong clock dated 8 hours ahead resolves 20 minutes after the clock is set right
    interval: 1m
    input_series:
      - series: apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="panic"}
        values: _x5 29100x1 420x80
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverFatal", severity="critical"}', value: 22}

  - name: a fatal holds while an exporter without state reads an older one first
    interval: 1m
    input_series:
      - series: apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="panic"}
        values: _x5 300x4 -7200x1 300x40
    promql_expr_test: [*minutes]

  - name: an interrupted fatal only warns, and does not resolve an earlier page
    interval: 1m
    input_series:
      - series: apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="configuration"}
        values: _x5 300x40
      - series: apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="interrupted"}
        values: _x7 420x40
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverFatal", severity="critical"}', value: 20}
          - {labels: '{alertname="ApiserverFatal", severity="warning"}', value: 20}

  - name: a death from outside names its cause and the next step, and a reset node only warns
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="oom_killed"}', values: _x5 300x40}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="hung"}', values: _x5 300x40}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="liveness_kill"}', values: _x5 300x40}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="node_reset"}', values: _x5 300x40}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="interrupted"}', values: _x5 300x40}
    alert_rule_test:
      - eval_time: 5m
        alertname: ApiserverFatal
        exp_alerts:
          - exp_labels: {severity: critical, apiserver: a, reason: oom_killed}
            exp_annotations:
              summary: kube-apiserver died.
              description: kube-apiserver on a died (reason oom_killed, log a). The kernel killed it. Check its memory limit and the node's memory.
              runbook: docs/runbooks.md#apiserverfatal
          - exp_labels: {severity: critical, apiserver: a, reason: hung}
            exp_annotations:
              summary: kube-apiserver died.
              description: kube-apiserver on a died (reason hung, log a). It stopped answering and was then killed. Check the node's CPU, memory and disk.
              runbook: docs/runbooks.md#apiserverfatal
          - exp_labels: {severity: critical, apiserver: a, reason: liveness_kill}
            exp_annotations:
              summary: kube-apiserver died.
              description: kube-apiserver on a died (reason liveness_kill, log a). It was stopped while /livez failed. Check etcd first.
              runbook: docs/runbooks.md#apiserverfatal
          - exp_labels: {severity: warning, apiserver: a, reason: node_reset}
            exp_annotations:
              summary: kube-apiserver died with its node.
              description: a was running when its node lost power or was reset. Read the end of the last boot's journal.
              runbook: docs/runbooks.md#apiserverfatal
          - exp_labels: {severity: warning, apiserver: a, reason: interrupted}
            exp_annotations:
              summary: kube-apiserver died while it was being stopped.
              description: a logged a fatal error after its shutdown began. Find out what stopped it, if this repeats.
              runbook: docs/runbooks.md#apiserverfatal

  - name: a page names the node and the detail, and never the message
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{node="cp-1", instance="10.0.0.1:12643", apiserver="k3s", reason="configuration"}', values: 0}
      - series: apiserver_log_last_fatal_info{node="cp-1", instance="10.0.0.1:12643", apiserver="k3s", reason="configuration", detail="unknown flag --authorisation-mode", message="secret"}
        values: 1
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{instance="10.0.0.2:12643", apiserver="kube-system/kube-apiserver-cp-2", reason="etcd_full"}', values: 0}
      - {series: 'apiserver_log_last_fatal_info{instance="10.0.0.2:12643", apiserver="kube-system/kube-apiserver-cp-2", reason="etcd_full", message="secret"}', values: 1}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{instance="cp-3:12643", apiserver="k3s", reason="other"}', values: 0}
    alert_rule_test:
      - eval_time: 0m
        alertname: ApiserverFatal
        exp_alerts:
          - exp_labels: {severity: critical, node: cp-1, instance: "10.0.0.1:12643", apiserver: k3s, reason: configuration, detail: unknown flag --authorisation-mode}
            exp_annotations:
              <<: &died
                summary: kube-apiserver died.
                runbook: docs/runbooks.md#apiserverfatal
              description: >-
                kube-apiserver on cp-1 died: unknown flag --authorisation-mode (reason configuration, log k3s).
                Undo or correct the last change to its flags and to the files that they name.
          - exp_labels: {severity: critical, instance: "10.0.0.2:12643", apiserver: kube-system/kube-apiserver-cp-2, reason: etcd_full}
            exp_annotations:
              <<: *died
              description: kube-apiserver on cp-2 died (reason etcd_full, log kube-system/kube-apiserver-cp-2). Compact and defragment etcd, then clear its alarm.
          - exp_labels: {severity: critical, instance: "cp-3:12643", apiserver: k3s, reason: other}
            exp_annotations:
              <<: *died
              description: kube-apiserver on cp-3 died (reason other, log k3s). Read how the run ended in the exporter's /report.

  - name: each death has its own detail, or none, also where the old series gets no stale marker
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="configuration"}', values: -7200x4 300x2 480x1 600x30}
      - {series: 'apiserver_log_last_fatal_info{apiserver="a", reason="configuration", detail="old"}', values: 1x4 stale}
      - {series: 'apiserver_log_last_fatal_info{apiserver="a", reason="configuration", detail="first"}', values: _x5 1x2}
      - {series: 'apiserver_log_last_fatal_info{apiserver="a", reason="configuration", detail="second"}', values: _x8 1x1 stale}
      - {series: 'apiserver_log_last_fatal_info{apiserver="a", reason="configuration"}', values: _x10 1x30}
    promql_expr_test:
      - &details
        expr: sum by (detail, message) (count_over_time(ALERTS{alertname="ApiserverFatal", alertstate="firing"}[2h]))
        eval_time: 35m
        exp_samples:
          - {labels: '{detail="first"}', value: 3}
          - {labels: '{detail="second"}', value: 2}
          - {labels: '{}', value: 20}

  - name: a detail holds through a failed scrape, a log that is read again, a new message and the loss of the node
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="configuration"}', values: -7200x4 300x1 stale 300 stale -7200 300x2 stale}
      - {series: 'apiserver_log_last_fatal_info{apiserver="a", reason="configuration", detail="old"}', values: 1x4 stale _x4 1 stale}
      - {series: 'apiserver_log_last_fatal_info{apiserver="a", reason="configuration", detail="new"}', values: _x5 1x1 stale 1 stale}
      - {series: 'apiserver_log_last_fatal_info{apiserver="a", reason="configuration", detail="new", message="m"}', values: _x11 1x2 stale}
    promql_expr_test:
      - <<: *details
        exp_samples:
          - {labels: '{detail="new"}', value: 20}

  - name: two details in one scrape both page
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="panic"}', values: _x5 300x30}
      - {series: 'apiserver_log_last_fatal_info{apiserver="a", reason="panic", detail="one", message="m"}', values: _x5 1x30}
      - {series: 'apiserver_log_last_fatal_info{apiserver="a", reason="panic", detail="one", message="n"}', values: _x5 1x30}
      - {series: 'apiserver_log_last_fatal_info{apiserver="a", reason="panic", detail="two"}', values: _x5 1x1 stale}
    promql_expr_test:
      - <<: *details
        exp_samples:
          - {labels: '{detail="one"}', value: 20}
          - {labels: '{detail="two"}', value: 2}
