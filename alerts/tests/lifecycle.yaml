# Samples are a minute apart from time 0, so an event at minute N has the value 60 * N,
# and a negative value comes from an old log. "stale" is a failed scrape.
# The query that ends most cases counts the minutes for which each alert fired.
# An alert that reads a recording rule begins one evaluation, here a minute, after its cause.
rule_files: [../rules.yaml]
evaluation_interval: 1m
tests:
  - name: an old log is silent, also when an exporter without state reads it again
    interval: 1m
    input_series:
      - series: apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="panic"}
        values: -7200x9 stale -9000 -8000 -7200x60
      - series: apiserver_log_last_unclean_exit_timestamp_seconds{apiserver="a"}
        values: -7000x9 stale _ _ -7000x60
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: -9900 -9800 -9700 -9600 -7000x5 stale -9900 -9800 -7000x60
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="slow"}
        values: -7000x70
      - series: apiserver_log_startup_milestone_seconds{apiserver="slow", milestone="ready"}
        values: 200x70
      - &open
        series: apiserver_log_exporter_files_open{apiserver="a"}
        values: 1x90
    promql_expr_test:
      - &silence
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname!~"ApiserverLog.+"}[2h]))
        eval_time: 90m
        exp_samples: []

  - name: a rolling restart is silent, also when the log is then read again
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: -90000x4 300x2 stale -99000 -95000 -90000 300x60
      - series: apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}
        values: 4x4 stale 5x1 stale 4x2 5x60
      - *open
    promql_expr_test: [*silence]

  - name: the fourth start is silent if it lasts, also when the log is then read again
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="a"}', values: _x5 300x1 420x1 540x1 660x2 stale 300 540 660x30}
      - {series: 'apiserver_log_state{apiserver="a", state="stopped"}', values: _x5 0 1 0 1 0 1 0x2 stale 1 1 0x30}
    promql_expr_test: [*silence]

  - name: four starts that were stopped are a crash loop, which holds through a failed scrape and the next start
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="a"}', values: _x5 300x1 420x1 540x1 660x2 stale 900x60}
      - {series: 'apiserver_log_state{apiserver="a", state="stopped"}', values: _x5 0 1 0 1 0 1 0 1 0 stale 0x60}
    alert_rule_test:
      - {eval_time: 12m, alertname: ApiserverCrashLooping}
      - eval_time: 13m
        alertname: ApiserverCrashLooping
        exp_alerts:
          - exp_labels: {severity: critical, apiserver: a}
            exp_annotations:
              summary: kube-apiserver keeps restarting.
              description: >-
                a started and was stopped or killed 4 times within an hour.
                Read how the runs ended in the exporter's /report, and look for failed probes in kubelet's log.
              runbook: docs/runbooks.md#apiservercrashlooping
    promql_expr_test:
      - <<: *silence
        exp_samples:
          - {labels: '{alertname="ApiserverCrashLooping", severity="critical"}', value: 14}

  - name: kubelet's slowest crash loop fires without a break, though only the next start shows each kill
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: 0x9 600x9 1200x9 1800x9 2400x9 3000x9 3600x9 4200x9 4800x10
    promql_expr_test:
      - <<: *silence
        exp_samples:
          - {labels: '{alertname="ApiserverCrashLooping", severity="critical"}', value: 50}

  - name: the start that repairs a loop which had given up is silent
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="a"}', values: 0 60 120 180 240x14 1140x30}
    promql_expr_test:
      - expr: count by (alertname) (last_over_time(ALERTS{alertname="ApiserverCrashLooping"}[10m1s]))
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="ApiserverCrashLooping"}', value: 1}
      - expr: last_over_time(ALERTS{alertname="ApiserverCrashLooping"}[20m1s])
        eval_time: 38m

  - name: an unclean exit warns
    interval: 1m
    input_series:
      - series: apiserver_log_last_unclean_exit_timestamp_seconds{apiserver="a"}
        values: _x5 300x2 stale 300x40
    promql_expr_test:
      - <<: *silence
        exp_samples:
          - {labels: '{alertname="ApiserverUncleanExit", severity="warning"}', value: 15}

  - name: a slow start warns for half an hour
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: _x5 300x4 stale 300x60
      - series: apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}
        values: _x7 95x2 stale 95x60
    alert_rule_test:
      - eval_time: 8m
        alertname: ApiserverSlowStart
        exp_alerts:
          - exp_labels: {severity: warning, apiserver: a}
            exp_annotations:
              summary: kube-apiserver was slow to become ready.
              description: a took 1m 35s to become ready. Check etcd's latency, and how many objects it holds.
              runbook: docs/runbooks.md#apiserverslowstart
    promql_expr_test:
      - <<: *silence
        exp_samples:
          - {labels: '{alertname="ApiserverSlowStart", severity="warning"}', value: 30}

  - name: a quick start is not blamed for an old slow one
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: -7200x4 300x60
      - series: apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}
        values: 95x4 stale 5x60
    promql_expr_test: [*silence]

  # From here on, a state that a case does not give would be 0 throughout.
  - name: an apiserver that stays dead pages after 2 minutes, through a failed scrape, until it has been ready for 2
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{cluster="c", instance="n1", apiserver="a", state="ready"}', values: 1x4 0x4 stale 0x3 1x50}
      - {series: 'apiserver_log_state{cluster="c", instance="n1", apiserver="a", state="dead"}', values: 0x4 1x4 stale 1x3 0x50}
      - {series: 'apiserver_log_exporter_files_open{cluster="c", instance="n1", apiserver="a"}', values: 1x9 stale 1x55}
    alert_rule_test:
      - {eval_time: 6m, alertname: ApiserverDown}
      - eval_time: 7m
        alertname: ApiserverDown
        exp_alerts:
          - exp_labels: {severity: critical, cluster: c, instance: n1, apiserver: a}
            exp_annotations:
              <<: &down
                summary: kube-apiserver is down.
                runbook: docs/runbooks.md#apiserverdown
              description: a is dead. Read how its last runs ended in the exporter's /report, and why none runs now in kubelet's or systemd's log.
      - eval_time: 15m
        alertname: ApiserverDown
        exp_alerts:
          - exp_labels: {severity: critical, cluster: c, instance: n1, apiserver: a}
            exp_annotations: {<<: *down, description: "a was down, and this alert ends unless it fails again. Read how its last runs ended in the exporter's /report."}
    promql_expr_test:
      - &outage
        expr: sum by (alertname, check) (count_over_time(ALERTS{alertstate="firing", alertname!~"ApiserverLog.+"}[2h]))
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="ApiserverDown"}', value: 9}

  - name: each way of being down has its own words
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{apiserver="frozen", state="unresponsive"}', values: 1x5}
      - {series: 'apiserver_log_state{apiserver="stopped", state="stopped"}', values: 1x5}
      - {series: 'apiserver_log_exporter_files_open{apiserver="stopped"}', values: 1x5}
      - {series: 'apiserver_log_state{apiserver="broken", state="stopped"}', values: 1x5}
      - {series: 'apiserver_log_state{apiserver="broken", state="dead"}', values: 0x5}
      - {series: 'apiserver_log_exporter_files_open{apiserver="broken"}', values: 0x5}
      - {series: 'apiserver_log_state{apiserver="removed", state="dead"}', values: 1x5}
      - {series: 'apiserver_log_exporter_files_open{apiserver="removed"}', values: 0x5}
    alert_rule_test:
      - eval_time: 2m
        alertname: ApiserverDown
        exp_alerts:
          - exp_labels: {severity: critical, apiserver: frozen}
            exp_annotations:
              <<: *down
              description: frozen does not answer, though its port is open. Check the node's CPU, memory and disk.
          - exp_labels: {severity: critical, apiserver: stopped}
            exp_annotations:
              <<: *down
              description: stopped is stopped. Read how its last runs ended in the exporter's /report, and why none runs now in kubelet's or systemd's log.
          - exp_labels: {severity: critical, apiserver: broken}
            exp_annotations:
              <<: *down
              description: "broken is stopped. Its logs are gone, so its pod was removed and no new one runs. Check its manifest and kubelet's log."
          - exp_labels: {severity: critical, apiserver: removed}
            exp_annotations:
              <<: *down
              description: "removed is dead. Its logs are gone, so its pod was removed and no new one runs. Check its manifest and kubelet's log."

  - name: a hang that ends in a kill and a crash loop is one alert, and leaves its neighbour alone
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{cluster="c", apiserver="a", state="unresponsive"}', values: 1 0x60}
      - {series: 'apiserver_log_state{cluster="c", apiserver="a", state="dead"}', values: 0 1 1 0 1 1 1 0 1 1 0x50}
      - {series: 'apiserver_log_state{cluster="c", apiserver="a", state="starting"}', values: 0 0 0 1 0 0 0 1 0 0 1 0x50}
      - {series: 'apiserver_log_state{cluster="other", apiserver="a", state="starting"}', values: 0x3 1x2 0x50}
    promql_expr_test:
      - <<: *outage
        exp_samples:
          - {labels: '{alertname="ApiserverDown"}', value: 10}

  - name: a page for an apiserver that comes back without becoming ready names the checks
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{apiserver="a", state="dead"}', values: 1x3 0x9}
      - {series: 'apiserver_log_state{apiserver="a", state="starting"}', values: 0x3 1x9}
      - {series: 'apiserver_log_failing_check{apiserver="a", check="informer-sync"}', values: _x4 1x9}
    alert_rule_test:
      - eval_time: 12m
        alertname: ApiserverDown
        exp_alerts:
          - exp_labels: {severity: critical, apiserver: a}
            exp_annotations: {<<: *down, description: "a was down and is starting again. Read how its last runs ended in the exporter's /report. Failing checks: informer-sync."}

  - name: a page outlasts a lost exporter by 15 minutes
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{apiserver="a", state="dead"}', values: 1x4 stale}
    promql_expr_test:
      - <<: *outage
        exp_samples:
          - {labels: '{alertname="ApiserverDown"}', value: 18}

  - name: a planned restart is silent, though it drains for 4 minutes, its logs are deleted and it starts slowly
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{apiserver="a", state="unready"}', values: 0x4 1x3 0x60}
      - {series: 'apiserver_log_failing_check{apiserver="a", check="shutdown"}', values: _x5 1x3 stale}
      - {series: 'apiserver_log_state{apiserver="a", state="stopped"}', values: 0x8 1x1 0x60}
      - {series: 'apiserver_log_exporter_files_open{apiserver="a"}', values: 1x8 0x1 1x60}
      - {series: 'apiserver_log_state{apiserver="a", state="starting"}', values: 0x10 1x2 0x60}
      - {series: 'apiserver_log_failing_check{apiserver="a", check="informer-sync"}', values: _x11 1x2 stale}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="a"}', values: -90000x10 660x60}
    promql_expr_test:
      - *silence

  - name: a planned reboot is silent, though the exporter last saw it stopped and first sees it so again
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{apiserver="a", state="stopped"}', values: 0x4 1 stale _x5 1 0x60}
      - {series: 'apiserver_log_state{apiserver="a", state="starting"}', values: 0x5 stale _x5 0 1 0x60}
    promql_expr_test: [*silence]

  - name: a deleted hosted apiserver is silent, also if it was still starting
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{apiserver="a", state="stopped"}', values: 0x4 1x1 0x59 stale}
      - {series: 'apiserver_log_state{apiserver="a", state="unknown"}', values: 0x6 1x59 stale}
      - {series: 'apiserver_log_exporter_files_open{apiserver="a"}', values: 1x6 0x59 stale}
      - {series: 'apiserver_log_state{apiserver="b", state="starting"}', values: _x5 1x1 0x59 stale}
      - {series: 'apiserver_log_state{apiserver="b", state="unknown"}', values: _x5 0x1 1x59 stale}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="b"}', values: _x5 300x61 stale}
    promql_expr_test: [*silence]

  - name: ready by the log alone is silent
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{apiserver="a", state="ready_unconfirmed"}', values: 1x60}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="a"}', values: 0x60}
    promql_expr_test: [*silence]

  - name: a check that fails for 3 minutes pages, through a failed scrape, and a brief one does not
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{apiserver="a", state="unready"}', values: 0x4 1x4 stale 1x3 0x50}
      - {series: 'apiserver_log_failing_check{apiserver="a", check="etcd"}', values: _x5 1x4 stale 1x3 stale}
      - {series: 'apiserver_log_failing_check{apiserver="a", check="informer-sync"}', values: _x5 1 stale}
    alert_rule_test:
      - {eval_time: 7m, alertname: ApiserverUnready}
      - eval_time: 8m
        alertname: ApiserverUnready
        exp_alerts:
          - exp_labels: {severity: critical, apiserver: a, check: etcd}
            exp_annotations:
              <<: &unready
                summary: kube-apiserver runs, but is not ready.
                runbook: docs/runbooks.md#apiserverunready
              description: a fails the /readyz check etcd. Check etcd's health.
    promql_expr_test:
      - <<: *outage
        exp_samples:
          - {labels: '{alertname="ApiserverUnready", check="etcd"}', value: 7}

  - name: each check has its next step, and a drain pages after 5 minutes
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{apiserver="a", state="unready"}', values: 1x9}
      - {series: 'apiserver_log_failing_check{apiserver="a", check="kms-providers"}', values: 1x9}
      - {series: 'apiserver_log_failing_check{apiserver="a", check="log"}', values: 1x9}
      - {series: 'apiserver_log_failing_check{apiserver="a", check="shutdown"}', values: 1x9}
      - {series: 'apiserver_log_state{apiserver="b", state="unready"}', values: 1x9}
    alert_rule_test:
      - eval_time: 5m
        alertname: ApiserverUnready
        exp_alerts:
          - exp_labels: {severity: critical, apiserver: a, check: kms-providers}
            exp_annotations: {<<: *unready, description: a fails the /readyz check kms-providers. Check the KMS plugin.}
          - exp_labels: {severity: critical, apiserver: a, check: log}
            exp_annotations: {<<: *unready, description: a fails the /readyz check log. Read the check's error in its log.}
          - exp_labels: {severity: critical, apiserver: a, check: shutdown}
            exp_annotations: {<<: *unready, description: a began to shut down and has not ended. Read kubelet's or systemd's log.}
          - exp_labels: {severity: critical, apiserver: b, check: unknown}
            exp_annotations: {<<: *unready, description: b fails /readyz and names no check. Read the end of its log.}

  - name: an apiserver that goes back and forth between a failing check and no answer pages
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{apiserver="a", state="unready"}', values: 1 0 1 0 1 0 1 0 0x50}
      - {series: 'apiserver_log_state{apiserver="a", state="unresponsive"}', values: 0 1 0 1 0 1 0 1 0x50}
      - {series: 'apiserver_log_failing_check{apiserver="a", check="etcd"}', values: 1 stale 1 stale 1 stale 1 stale}
    promql_expr_test:
      - <<: *outage
        exp_samples:
          - {labels: '{alertname="ApiserverUnready", check="etcd"}', value: 5}

  - name: two short restarts of etcd are silent
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{apiserver="a", state="unready"}', values: 0x4 1x1 0 1x1 0x50}
      - {series: 'apiserver_log_failing_check{apiserver="a", check="etcd"}', values: _x5 1x1 stale 1x1 stale}
    promql_expr_test: [*silence]

  - name: a start that is not ready pages with its checks, across a failed scrape and a restart, until it is ready
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{instance="n1", apiserver="a", state="starting"}', values: 0x4 1x2 0 1x2 stale 1x6 0x60}
      - {series: 'apiserver_log_state{instance="n1", apiserver="a", state="stopped"}', values: 0x7 1 0x2 stale 0x60}
      - {series: 'apiserver_log_last_start_timestamp_seconds{instance="n1", apiserver="a"}', values: _x5 300x3 540x2 stale 540x60}
      - {series: 'apiserver_log_failing_check{instance="n1", apiserver="a", check="poststarthook/rbac/bootstrap-roles"}', values: _x9 1x2 stale}
      - {series: 'apiserver_log_failing_check{instance="n1", apiserver="a", check="informer-sync"}', values: _x9 1x2 stale}
      - {series: 'apiserver_log_failing_check{instance="n2", apiserver="a", check="etcd"}', values: 1x60}
    alert_rule_test:
      - {eval_time: 9m, alertname: ApiserverNeverReady}
      - eval_time: 10m
        alertname: ApiserverNeverReady
        exp_alerts:
          - exp_labels: {severity: critical, instance: n1, apiserver: a}
            exp_annotations:
              summary: kube-apiserver started but is not ready.
              description: >-
                a logged a start, and nothing since shows that it became ready.
                Failing checks: informer-sync, poststarthook/rbac/bootstrap-roles.
                Look for etcd, KMS and "failed to list" errors in its log.
              runbook: docs/runbooks.md#apiserverneverready
    promql_expr_test:
      - <<: *outage
        exp_samples:
          - {labels: '{alertname="ApiserverNeverReady"}', value: 10}

  - name: a start that is not ready pages for an hour on the log's silence, and for good on evidence
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{instance="silent", state="starting"}', values: 1x90}
      - {series: 'apiserver_log_last_start_timestamp_seconds{instance="silent"}', values: 0x90}
      - {series: 'apiserver_log_exporter_probe_reached{instance="silent"}', values: 0x90}
      - {series: 'apiserver_log_state{instance="old-log", state="starting"}', values: 1x90}
      - {series: 'apiserver_log_last_start_timestamp_seconds{instance="old-log"}', values: -7200x90}
      - {series: 'apiserver_log_state{instance="check", state="starting"}', values: 1x90}
      - {series: 'apiserver_log_failing_check{instance="check", check="informer-sync"}', values: 1x90}
      - {series: 'apiserver_log_state{instance="probe", state="starting"}', values: 1x90}
      - {series: 'apiserver_log_exporter_probe_reached{instance="probe"}', values: 1x90}
    promql_expr_test:
      - expr: sum by (alertname, instance) (count_over_time(ALERTS{alertstate="firing", severity="critical"}[2h]))
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="ApiserverNeverReady", instance="silent"}', value: 55}
          - {labels: '{alertname="ApiserverNeverReady", instance="check"}', value: 86}
          - {labels: '{alertname="ApiserverNeverReady", instance="probe"}', value: 86}

  - name: a start that died or was stopped, and stays so, is down and not never ready
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{apiserver="a", state="starting"}', values: 0x4 1 0x84}
      - {series: 'apiserver_log_state{apiserver="a", state="dead"}', values: 0x5 1x84}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="a"}', values: _x5 290x85}
    promql_expr_test:
      - <<: *outage
        exp_samples:
          - {labels: '{alertname="ApiserverDown"}', value: 83}

  - name: losing the exporter during a start or a short fault is silent
    interval: 1m
    input_series:
      - {series: 'apiserver_log_state{apiserver="a", state="starting"}', values: 0x4 1 stale}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="a"}', values: _x5 300 stale}
      - {series: 'apiserver_log_state{apiserver="b", state="unready"}', values: 0x4 1 stale}
      - {series: 'apiserver_log_failing_check{apiserver="b", check="etcd"}', values: _x5 1 stale}
    promql_expr_test: [*silence]
