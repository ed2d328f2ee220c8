# What a death holds back, and for how long. See lifecycle.yaml for how to read these cases.
# Nothing here needs an Alertmanager: an alert that does not fire is sent by no route.
rule_files: [../rules.yaml]
evaluation_interval: 1m
group_eval_order: [apiserver-log-faults, apiserver-log-dependencies, apiserver-log-visibility, apiserver-log-exporter, apiserver-log-lifecycle]
tests:
  - name: a loop of deaths is one kind of alert, also after the start that ends it and after a later restart
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="a"}', values: _x5 290 350 410x2 590x2 770 830x2 stale 830x1 1190x30}
      - {series: 'apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}', values: _x15 20x1 stale 20x1 stale 20x30}
      - {series: 'apiserver_log_state{apiserver="a", state="starting"}', values: _x5 0 0 1 0 1 1 0 1 1 1 0x1 stale 0x1 1 0x30}
      - {series: 'apiserver_log_state{apiserver="a", state="dead"}', values: _x5 1 1 0 1 0 0 1 0 0 0 0x1 stale 0x30}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="etcd_unavailable"}', values: _x5 299 359x1 470x2 650x5 stale 650x30}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="oom_killed"}', values: _x14 800x2 stale 800x30}
      - {series: 'apiserver_log_last_unclean_exit_timestamp_seconds{apiserver="a"}', values: _x14 830x2 stale 830x30}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="a", reason="connection_refused"}', values: _x5 298 358x1 469x2 649x1 760x3 stale 760x30}
    promql_expr_test:
      - &minutes
        expr: sum by (alertname, severity) (count_over_time(ALERTS{alertstate="firing", alertname!~"ApiserverLog.+"}[2h]))
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="ApiserverFatal", severity="critical"}', value: 46}

  - name: faults after a later run is ready fire as ever, though the death still does
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="etcd_full"}', values: _x5 290x40}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="a"}', values: _x6 340x2 530x40}
      - {series: 'apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}', values: _x6 10x40}
      - {series: 'apiserver_log_last_unclean_exit_timestamp_seconds{apiserver="a"}', values: _x9 530x40}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="a", reason="space_exceeded"}', values: _x5 280x2 470x40}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="a", reason="timeout"}', values: _x5 280x1 410x40}
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverFatal", severity="critical"}', value: 20}
          - {labels: '{alertname="ApiserverUncleanExit", severity="warning"}', value: 15}
          - {labels: '{alertname="ApiserverEtcdFull", severity="critical"}', value: 15}
          - {labels: '{alertname="ApiserverEtcdUnreachable", severity="warning"}', value: 14}

  - name: a start that is not ready belongs to the death before it, unless a run was ready in between
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="unmended", reason="panic"}', values: _x5 290x25}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="unmended"}', values: _x6 340x25}
      - {series: 'apiserver_log_state{apiserver="unmended", state="starting"}', values: _x6 1x25}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="mended", reason="panic"}', values: _x5 290x25}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="mended"}', values: _x6 340x2 530x25}
      - {series: 'apiserver_log_startup_milestone_seconds{apiserver="mended", milestone="ready"}', values: _x6 10x2 stale}
      - {series: 'apiserver_log_state{apiserver="mended", state="starting"}', values: _x6 0x2 1x25}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="reset", reason="node_reset"}', values: _x6 290x25}
      - {series: 'apiserver_log_last_unclean_exit_timestamp_seconds{apiserver="reset"}', values: _x6 340x25}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="reset"}', values: _x6 340x25}
      - {series: 'apiserver_log_state{apiserver="reset", state="starting"}', values: _x6 1x25}
    promql_expr_test:
      - &by_apiserver
        expr: sum by (alertname, apiserver) (count_over_time(ALERTS{alertstate="firing", alertname!~"Apiserver(Log.+|Fatal)"}[2h]))
        eval_time: 31m
        exp_samples:
          - {labels: '{alertname="ApiserverNeverReady", apiserver="unmended"}', value: 1}
          - {labels: '{alertname="ApiserverNeverReady", apiserver="mended"}', value: 18}
          - {labels: '{alertname="ApiserverNeverReady", apiserver="reset"}', value: 21}

  - name: a crash loop after a mended death pages
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="panic"}', values: _x5 290x30}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="a"}', values: _x6 340x1 470 530 590 650 710x20}
      - {series: 'apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}', values: _x6 10x30}
    promql_expr_test:
      - <<: *by_apiserver
        exp_samples:
          - {labels: '{alertname="ApiserverCrashLooping", apiserver="a"}', value: 11}

  - name: a death resolves no alert that came first, and one from another cause does not hide a full etcd
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="first", reason="space_exceeded"}', values: _x5 300x30}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="first", reason="timeout"}', values: _x5 300x30}
      - {series: 'apiserver_log_last_unclean_exit_timestamp_seconds{apiserver="first"}', values: _x5 300x30}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="first", reason="etcd_full"}', values: _x8 480x30}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="other", reason="space_exceeded"}', values: _x5 300x30}
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="other", reason="panic"}', values: _x5 300x30}
    promql_expr_test:
      - <<: *by_apiserver
        exp_samples:
          - {labels: '{alertname="ApiserverEtcdFull", apiserver="first"}', value: 15}
          - {labels: '{alertname="ApiserverEtcdUnreachable", apiserver="first"}', value: 14}
          - {labels: '{alertname="ApiserverUncleanExit", apiserver="first"}', value: 15}
          - {labels: '{alertname="ApiserverEtcdFull", apiserver="other"}', value: 15}

  - name: slow calls and timeouts belong to a death until it is mended
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="post_start_hook"}', values: 0x31}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="a"}', values: _x1 30x30}
      - {series: 'apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}', values: _x12 685x20}
      - {series: 'apiserver_log_last_etcd_client_error_timestamp_seconds{apiserver="a", reason="timeout"}', values: _x2 120+60x29}
      - {series: 'apiserver_log_request_timeouts_total{apiserver="a"}', values: 0 0+5x30}
      - {series: 'apiserver_log_etcd_trace_duration_seconds_sum{apiserver="a", operation="get", resource="pods"}', values: 0 0+40x30}
      - {series: 'apiserver_log_exporter_files_open{apiserver="a"}', values: 1x31}
      - {series: 'apiserver_log_exporter_lag_bytes{apiserver="a"}', values: 0x31}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname=~"ApiserverEtcd.+"}[2h])', eval_time: 12m}
      - expr: sum by (alertname, severity) (ALERTS{alertname=~"ApiserverEtcd.+", alertstate="firing"})
        eval_time: 22m
        exp_samples:
          - {labels: '{alertname="ApiserverEtcdSlow", severity="warning"}', value: 1}
          - {labels: '{alertname="ApiserverEtcdUnreachable", severity="warning"}', value: 1}
          - {labels: '{alertname="ApiserverEtcdUnreachable", severity="critical"}', value: 1}

  - name: a death from long ago explains nothing
    interval: 1m
    input_series:
      - {series: 'apiserver_log_last_fatal_timestamp_seconds{apiserver="a", reason="panic"}', values: -7200x31}
      - {series: 'apiserver_log_last_start_timestamp_seconds{apiserver="a"}', values: 0x31}
      - {series: 'apiserver_log_startup_milestone_seconds{apiserver="a", milestone="ready"}', values: 5x31}
      - {series: 'apiserver_log_last_unclean_exit_timestamp_seconds{apiserver="a"}', values: 0x31}
    promql_expr_test:
      - <<: *by_apiserver
        exp_samples:
          - {labels: '{alertname="ApiserverUncleanExit", apiserver="a"}', value: 15}
