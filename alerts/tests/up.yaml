# The alerts that read only `up`. All others are tested in ../scenes. Samples are a minute apart from time 0,
# and the query that ends each case counts the minutes for which each alert fired.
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
