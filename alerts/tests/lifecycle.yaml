# Samples are a minute apart from time 0, so an event at minute N has the value 60 * N,
# and a negative value comes from an old log. "stale" is a failed scrape.
# The query that ends most cases counts the minutes for which each alert fired.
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
              description: a died with reason etcd_unavailable.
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
      - &silence {<<: *minutes, exp_samples: []}

  - name: a rolling restart is silent, also when the log is then read again
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: -90000x4 300x2 stale -99000 -95000 -90000 300x60
      - series: apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}
        values: 4x4 stale 5x1 stale 4x2 5x60
      - *open
    promql_expr_test: [*silence]

  - name: three starts are no crash loop
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: _x5 300x1 420x1 540x60
    promql_expr_test: [*silence]

  - name: liveness kills are a crash loop at the fourth start
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: _x5 300x1 420x1 540x1 660x1 stale 660x60
    alert_rule_test:
      - {eval_time: 10m, alertname: ApiserverCrashLooping}
      - eval_time: 11m
        alertname: ApiserverCrashLooping
        exp_alerts:
          - exp_labels: {severity: critical, apiserver: a}
            exp_annotations:
              summary: kube-apiserver keeps restarting.
              description: a started 4 times in about an hour.
              runbook: docs/runbooks.md#apiservercrashlooping
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverCrashLooping", severity="critical"}', value: 12}

  - name: kubelet's slowest crash loop fires without a break
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: 0x9 600x9 1200x9 1800x9 2400x9 3000x9 3600x9 4200x9 4800x10
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverCrashLooping", severity="critical"}', value: 61}

  - name: a crash loop that changes its reason never outlasts the fatal that inhibits it
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: _x5 300 360 420x2 600x4 900x4 1200x60
      - series: apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="port_in_use"}
        values: _x5 300 360x80
      - series: apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="etcd_unavailable"}
        values: _x7 420x2 600x4 900x70
      - series: apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}
        values: _x21 5x60
      - *open
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverFatal", severity="critical"}', value: 49}
          - {labels: '{alertname="ApiserverCrashLooping", severity="critical"}', value: 22}
      - expr: count_over_time((ALERTS{alertname="ApiserverCrashLooping"} unless on () ALERTS{alertname="ApiserverFatal"})[90m:])
        eval_time: 90m

  - name: the start that repairs a loop which had given up is silent
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: 0 60 120 180x29 1980x30
    alert_rule_test:
      - {eval_time: 33m, alertname: ApiserverCrashLooping}

  - name: an unclean exit warns
    interval: 1m
    input_series:
      - series: apiserver_log_last_unclean_exit_timestamp_seconds{apiserver="a"}
        values: _x5 300x2 stale 300x40
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverUncleanExit", severity="warning"}', value: 15}

  - name: a start that is not ready pages, across a failed scrape and a restart, until it is ready
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: _x5 300x3 540x2 stale 540x60
      - series: apiserver_log_startup_milestone_seconds{apiserver="a", milestone="serving"}
        values: _x5 1x6 stale 1x60
      - series: apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}
        values: _x20 50x60
      - series: apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="panic"}
        values: -7200x11 stale -7200x60
      - series: apiserver_log_exporter_files_open{apiserver="a"}
        values: 1x11 stale 1x60
    alert_rule_test:
      - {eval_time: 9m, alertname: ApiserverNeverReady}
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverNeverReady", severity="critical"}', value: 10}

  - name: a start that died is a fatal and nothing else
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: _x5 280x80
      - series: apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="etcd_unavailable"}
        values: _x5 300x80
      - *open
    promql_expr_test: [*minutes]

  - name: an interrupted start pages only if no good start follows
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: _x5 290 360x80
      - series: apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="interrupted"}
        values: _x5 295x80
      - series: apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}
        values: _x7 5x80
      - *open
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="stays-down"}
        values: _x5 290x80
      - series: apiserver_log_last_fatal_timestamp_seconds{apiserver="stays-down", reason="interrupted"}
        values: _x5 295x80
      - {series: 'apiserver_log_exporter_files_open{apiserver="stays-down"}', values: 1x90}
    promql_expr_test:
      - expr: sum by (alertname, apiserver) (count_over_time(ALERTS{alertstate="firing", severity="critical"}[2h]))
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="ApiserverNeverReady", apiserver="stays-down"}', value: 55}

  - name: an apiserver that was deleted while it started is silent
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: _x5 300x60
      - series: apiserver_log_exporter_files_open{apiserver="a"}
        values: _x5 1x1 0x58
    promql_expr_test: [*silence]

  - name: losing the exporter during a start does not mean never ready
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: _x5 300 stale
      - series: apiserver_log_exporter_files_open{apiserver="a"}
        values: 1x5 stale
    promql_expr_test: [*silence]

  - name: a slow start warns for half an hour
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: _x5 300x4 stale 300x60
      - series: apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}
        values: _x7 95x2 stale 95x60
    alert_rule_test:
      - eval_time: 7m
        alertname: ApiserverSlowStart
        exp_alerts:
          - exp_labels: {severity: warning, apiserver: a}
            exp_annotations:
              summary: kube-apiserver was slow to become ready.
              description: a took 1m 35s to become ready.
              runbook: docs/runbooks.md#apiserverslowstart
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverSlowStart", severity="warning"}', value: 31}

  - name: a quick start is not blamed for an old slow one
    interval: 1m
    input_series:
      - series: apiserver_log_last_start_timestamp_seconds{apiserver="a"}
        values: -7200x4 300x60
      - series: apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}
        values: 95x4 stale 5x60
    promql_expr_test: [*silence]
