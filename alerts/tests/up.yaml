# The alerts that read only `up`, or that need an older exporter or several. All others are tested in ../scenes.
# Samples are a minute apart from time 0, and the query that ends each case counts the minutes for which each alert fired.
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
        expr: sum by (alertname, cluster) (count_over_time(ALERTS{alertstate="firing", severity="warning"}[2h]))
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
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 60m, exp_samples: []}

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

  - name: an exporter from before the problem gauges warns until it is upgraded, and a rollback to one is no lost node
    interval: 1m
    input_series:
      - {series: 'up{job="apiserver-log-exporter", instance="n1"}', values: 1x60}
      - {series: 'apiserver_log_exporter_build_info{job="apiserver-log-exporter", instance="n1", version="0.1.0"}', values: 1x60}
      - {series: 'apiserver_log_exporter_apiservers_known{job="apiserver-log-exporter", instance="n1"}', values: _x20 1x9 stale}
      - {series: 'apiserver_log_expected_up{job="apiserver-log-exporter", instance="n1", apiserver="a"}', values: _x20 1x9 stale}
    alert_rule_test:
      - {eval_time: 25m, alertname: ApiserverLogExporterOutdated}
      - {eval_time: 60m, alertname: ApiserverLost}
      - eval_time: 5m
        alertname: ApiserverLogExporterOutdated
        exp_alerts:
          - exp_labels: {severity: warning, job: apiserver-log-exporter, instance: n1, version: 0.1.0}
            exp_annotations:
              summary: The exporter is older than these rules, so an outage would go unseen.
              description: >-
                The exporter on n1 does not serve the problems that these rules read.
                Upgrade the exporter first, and the rules after it. Until then, load the rules that came with it.
              runbook: docs/runbooks.md#apiserverlogexporteroutdated
    promql_expr_test:
      - <<: *minutes
        exp_samples:
          - {labels: '{alertname="ApiserverLogExporterOutdated"}', value: 38}

  - name: a node whose member was cut off pages early, and one whose member said goodbye does not
    interval: 1m
    input_series:
      - {series: 'up{job="apiserver-log-exporter", instance="cut"}', values: 1x4 0x9}
      - {series: 'up{job="apiserver-log-exporter", instance="stopped"}', values: 1x4 0x9}
      - {series: 'apiserver_log_expected_up{job="apiserver-log-exporter", instance="cut"}', values: 1x4 stale}
      - {series: 'apiserver_log_expected_up{job="apiserver-log-exporter", instance="stopped"}', values: 1x4 stale}
      - {series: 'apiserver_log_etcd_member_info{job="apiserver-log-exporter", instance="cut", member="a1"}', values: 1x4 stale}
      - {series: 'apiserver_log_etcd_member_info{job="apiserver-log-exporter", instance="stopped", member="b2"}', values: 1x4 stale}
      - {series: 'apiserver_log_problem_duration_seconds{instance="n3", problem="etcd_peer", reason="lost", subject="a1"}', values: _x5 0+60x9}
      - {series: 'apiserver_log_problem_duration_seconds{instance="n3", problem="etcd_peer", reason="stopped", subject="b2"}', values: _x5 0+60x9}
    promql_expr_test:
      - expr: sum by (alertname, instance) (count_over_time(ALERTS{alertstate="firing", severity="critical"}[2h]))
        eval_time: 14m
        exp_samples:
          - {labels: '{alertname="ApiserverLost", instance="cut"}', value: 6}
