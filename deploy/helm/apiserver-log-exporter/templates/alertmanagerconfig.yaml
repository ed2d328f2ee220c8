{{- if .Values.alertmanagerConfig.enabled }}
{{- $given := .Values.alertmanagerConfig.receivers | default dict }}
{{- $source := .Files.Get "files/alerts/alertmanager.yaml" | fromYaml }}
{{- if not $source.route }}
  {{- fail "files/alerts has no route: it links to the repository's alerts/, so copy the chart with `helm package`" }}
{{- end }}

{{- /* A receiver that sends nothing in the source needs no settings. */}}
{{- $sending := list }}
{{- $receivers := list }}
{{- range $source.receivers }}
  {{- if omit . "name" }}
    {{- $sending = append $sending .name }}
  {{- end }}
  {{- $receivers = append $receivers (merge (pick . "name") (get $given .name | default dict)) }}
{{- end }}
{{- include "exporter.checkNames" (dict "key" "alertmanagerConfig.receivers" "given" (keys $given) "known" $sending) }}
{{- range $sending }}
  {{- if not (get $given .) }}
    {{- fail (printf "alertmanagerConfig.receivers.%s is required, or its alerts would reach no one" .) }}
  {{- end }}
{{- end }}

{{- /* The namespace has other alerts too, which stay with the main route. */}}
{{- $route := set $source.route "matchers" (list `alertname =~ "Apiserver.+"`) }}
apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
{{ include "exporter.metadata" (dict "root" . "labels" .Values.alertmanagerConfig.labels) }}
spec:
  route: {{- include "exporter.routingEntry" (dict "root" . "source" $route) | fromJson | toYaml | nindent 4 }}
  inhibitRules: {{- include "exporter.routingEntries" (dict "root" . "sources" $source.inhibit_rules) | fromJsonArray | toYaml | nindent 4 }}
  receivers: {{- toYaml $receivers | nindent 4 }}
{{- end }}
