{{- if include "exporter.hasRules" . }}
{{- $values := .Values.prometheusRule }}
{{- $files := .Files.Glob "files/alerts/*rules.yaml" }}
{{- if not $files }}
  {{- fail "files/alerts is empty: it links to the repository's alerts/, so copy the chart with `helm package`" }}
{{- end }}

{{- $tunables := include "exporter.configuredThresholds" . | fromJson | keys }}
{{- $groups := list }}
{{- range $path, $content := $files }}
  {{- $text := toString $content }}
  {{- range regexFindAll " # tunable: \\w+\\n" $text -1 }}
    {{- $tunables = append $tunables (trimPrefix "# tunable: " (trim .)) }}
  {{- end }}
  {{- range $name, $value := $values.thresholds }}
    {{- $text = include "exporter.withThreshold" (dict "text" $text "name" $name "value" $value) }}
  {{- end }}
  {{- $groups = concat $groups (required (printf "%s holds no rule groups" $path) (fromYaml $text).groups) }}
{{- end }}

{{- $alerts := list }}
{{- $keptGroups := list }}
{{- range $group := $groups }}
  {{- $keptRules := list }}
  {{- range $rule := $group.rules }}
    {{- $alerts = append $alerts $rule.alert }}
    {{- $_ := merge $rule.labels ($values.alertLabels | default dict) }}
    {{- with $values.runbookBaseUrl }}
      {{- $_ := set $rule.annotations "runbook_url" (printf "%s/%s" (trimSuffix "/" .) $rule.annotations.runbook) }}
    {{- end }}
    {{- if not (has $rule.alert $values.disabled) }}
      {{- $keptRules = append $keptRules $rule }}
    {{- end }}
  {{- end }}
  {{- if $keptRules }}
    {{- $keptGroups = append $keptGroups (set $group "rules" $keptRules) }}
  {{- end }}
{{- end }}
{{- if .Values.alertmanagerConfig.enabled }}
  {{- include "exporter.labelForRouting" (dict "root" . "groups" $keptGroups) }}
{{- end }}

{{- include "exporter.checkNames" (dict "key" "prometheusRule.thresholds" "given" ($values.thresholds | default dict | keys) "known" $tunables) }}
{{- include "exporter.checkNames" (dict "key" "prometheusRule.disabled" "given" $values.disabled "known" $alerts) }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "exporter.selectedMetadata" (dict "root" . "values" $values "prefix" "rule") }}
spec:
  groups: {{- toYaml $keptGroups | nindent 4 }}
{{- end }}
