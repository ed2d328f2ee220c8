{{/* Spells alerts/alertmanager.yaml as an AlertmanagerConfig does, and fits the alerts' labels to it. */}}

{{/* Changes the labels of the rules in place. Takes root and groups. */}}
{{- define "exporter.labelForRouting" -}}
{{- $alerts := list -}}
{{- $critical := list -}}
{{- range .groups -}}
  {{- range .rules -}}
    {{- $alerts = append $alerts . -}}
    {{- if eq .labels.severity "critical" -}}
      {{- $critical = append $critical .alert -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- range $alerts -}}
  {{- /* The operator shows an AlertmanagerConfig only the alerts with its own namespace. */ -}}
  {{- $_ := set .labels "namespace" $.root.Release.Namespace -}}
  {{- /* kube-prometheus-stack lets a critical alert inhibit every warning of its name, whatever it is about. */ -}}
  {{- if and (eq .labels.severity "warning") (has .alert $critical) -}}
    {{- $_ := set .labels "severity" $.root.Values.alertmanagerConfig.sharedNameSeverity -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* A list of matchers, as JSON. Takes root and matchers. */}}
{{- define "exporter.matchers" -}}
{{- $form := `^\s*(\w+)\s*(=~|!~|!=|=)\s*(?:"([^"\\]*)"|([^"\\\s,]+))\s*$` -}}
{{- $converted := list -}}
{{- range .matchers -}}
  {{- if not (regexMatch $form .) -}}
    {{- fail (printf "alerts/alertmanager.yaml: the chart cannot convert the matcher %s" .) -}}
  {{- end -}}
  {{- $name := regexReplaceAll $form . "${1}" -}}
  {{- $type := regexReplaceAll $form . "${2}" -}}
  {{- $value := regexReplaceAll $form . "${3}${4}" -}}
  {{- $severity := $.root.Values.alertmanagerConfig.sharedNameSeverity -}}
  {{- if and (eq $name "severity") (ne $severity "warning") (has "warning" (splitList "|" $value)) -}}
    {{- $type = ternary "!~" "=~" (hasPrefix "!" $type) -}}
    {{- $value = printf "%s|%s" $value $severity -}}
  {{- end -}}
  {{- $converted = append $converted (dict "name" $name "matchType" $type "value" $value) -}}
{{- end -}}
{{- toJson $converted -}}
{{- end }}

{{/* A route or an inhibit rule, as JSON. Takes root and source. */}}
{{- define "exporter.routingEntry" -}}
{{- $matcherKeys := dict "matchers" "matchers" "source_matchers" "sourceMatch" "target_matchers" "targetMatch" -}}
{{- $plainKeys := list "receiver" "continue" "group_by" "group_wait" "group_interval" "repeat_interval" "equal" -}}
{{- $converted := dict -}}
{{- range $key, $value := .source -}}
  {{- if hasKey $matcherKeys $key -}}
    {{- $matchers := include "exporter.matchers" (dict "root" $.root "matchers" $value) -}}
    {{- $_ := set $converted (get $matcherKeys $key) (fromJsonArray $matchers) -}}
  {{- else if eq $key "routes" -}}
    {{- $routes := include "exporter.routingEntries" (dict "root" $.root "sources" $value) -}}
    {{- $_ := set $converted $key (fromJsonArray $routes) -}}
  {{- else if has $key $plainKeys -}}
    {{- $_ := set $converted (camelcase $key | untitle) $value -}}
  {{- else -}}
    {{- fail (printf "alerts/alertmanager.yaml: the chart cannot convert the key %s" $key) -}}
  {{- end -}}
{{- end -}}
{{- toJson $converted -}}
{{- end }}

{{/* The same for a list. Takes root and sources. */}}
{{- define "exporter.routingEntries" -}}
{{- $converted := list -}}
{{- range .sources -}}
  {{- $converted = append $converted (include "exporter.routingEntry" (dict "root" $.root "source" .) | fromJson) -}}
{{- end -}}
{{- toJson $converted -}}
{{- end }}
