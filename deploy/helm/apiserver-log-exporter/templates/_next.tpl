{{/* For the notes: whether Prometheus gets the metrics and the rules, and what is left to do if it does not. */}}
{{- define "exporter.nextStep" -}}
{{- $hasMonitor := include "exporter.hasMonitor" . -}}
{{- $hasRules := include "exporter.hasRules" . -}}
{{- $prometheus := include "exporter.prometheus" . | fromJson -}}
{{- $rules := "files/alerts/rules.yaml, which `helm pull --untar` unpacks from this chart" -}}
{{- if and (include "exporter.wantsMonitor" .) (not $hasMonitor) }}

Nothing scrapes the exporter yet. {{ include "exporter.scrapeObstacle" . }}.
{{- else if and (not $hasMonitor) (eq (toString .Values.podMonitor.enabled) "auto") }}

Nothing alerts yet, because this cluster has no Prometheus Operator. One thing is left to do: connect
a Prometheus. If you install kube-prometheus-stack, upgrade this release afterwards. For another
Prometheus, copy {{ $rules }},
and add this to its configuration{{ if .Values.web.config }}, with what web.config asks of a client{{ end }}:

rule_files: [rules.yaml]
scrape_configs:
  - job_name: apiserver-log-exporter
    scrape_interval: {{ .Values.podMonitor.interval }}
    kubernetes_sd_configs:
      - role: pod
        namespaces: {names: [{{ quote .Release.Namespace }}]}
        selectors: [{role: pod, label: {{ include "exporter.selector" . | quote }}}]
    relabel_configs:
      - {action: keep, source_labels: [__meta_kubernetes_pod_container_port_name], regex: metrics}
      {{- if .Values.otlp.enabled }}
      - {target_label: instance, replacement: {{ .Release.Namespace }}/{{ include "exporter.fullname" . }}}
      {{- else }}
      - {target_label: instance, source_labels: [__meta_kubernetes_pod_node_name]}
      {{- end }}
{{- else }}
{{- if not $hasMonitor }}

There is no PodMonitor, so scrape port {{ .Values.web.port }} yourself, with the job name apiserver-log-exporter.
{{- end }}
{{- if not $hasRules }}

No alerts are installed. Give Prometheus {{ $rules }}.
{{- end }}
{{- end }}

{{- if $prometheus.unwatched }}

Nothing alerts yet, because Prometheus {{ $prometheus.name }} does not watch this namespace. Its
{{ $prometheus.unwatched }}.
Label the namespace {{ .Release.Namespace }} to match, or change that selector.
{{- else if $prometheus.name }}

Prometheus {{ $prometheus.name }} selects the {{ keys $prometheus.labels | sortAlpha | join " and the " | replace "podMonitor" "PodMonitor" | replace "rule" "alert rules" }}.
{{- with without $prometheus.all $prometheus.name }}
To choose another of your Prometheuses, give its labels in podMonitor.labels and prometheusRule.labels:
{{ join ", " . }}
{{- end }}
{{- else if $prometheus.all }}

Nothing alerts yet, because no Prometheus selects this release's objects. Make podMonitor.labels and
prometheusRule.labels match the podMonitorSelector and the ruleSelector of one of these:
{{ join ", " $prometheus.all }}
{{- else if $prometheus.wasSought }}

No Prometheus was found. Once you have one, upgrade this release, so that it gets the labels which
that Prometheus selects. Until then nothing alerts, unless another program reads these objects.
{{- end }}

{{- range $key := list "podMonitor" "prometheusRule" }}
{{- $values := get $.Values $key }}
{{- if and (eq (toString $values.enabled) "true") (not $values.labels) }}

kube-prometheus-stack ignores objects without its release label. If you use it, set {{ $key }}.enabled
to auto, or {{ $key }}.labels.release to the name of its Helm release.
{{- end }}
{{- end }}
{{- if and $hasRules (not .Values.alertmanagerConfig.enabled) }}

Under kube-prometheus-stack's default route, a death can page five minutes late. Set
alertmanagerConfig.enabled and its receivers, or merge files/alerts/alertmanager.yaml into your own route.
{{- end }}
{{- end }}
