{{/* The thresholds that the exporter needs too, each with its key under `alerts` in the configuration, as JSON. */}}
{{- define "exporter.configuredThresholds" -}}
{"fatalHoldSeconds": "fatal_hold_seconds", "recoverySeconds": "recovery_seconds", "maxDelaySeconds": "max_delay_seconds"}
{{- end }}

{{/* The exporter's configuration file, or nothing if it needs none. */}}
{{- define "exporter.config" -}}
{{- $config := .Values.config | default dict | deepCopy -}}
{{- $thresholds := .Values.prometheusRule.thresholds | default dict -}}
{{- range $name, $key := include "exporter.configuredThresholds" . | fromJson -}}
  {{- if hasKey $thresholds $name -}}
    {{- /* The exporter takes whole seconds, up to a year. */ -}}
    {{- $seconds := get $thresholds $name | minf 31536000 | ceil | int64 -}}
    {{- $alerts := $config.alerts | default dict -}}
    {{- if and (hasKey $alerts $key) (ne (get $alerts $key | float64) (float64 $seconds)) -}}
      {{- fail (printf "config.alerts.%s differs from prometheusRule.thresholds.%s: set only the threshold, which the exporter gets too" $key $name) -}}
    {{- end -}}
    {{- $_ := set $config "alerts" (set $alerts $key $seconds) -}}
  {{- end -}}
{{- end -}}
{{- with $config }}{{ toYaml . }}{{ end -}}
{{- end }}

{{/* A duration such as 1h30m as a number of seconds. */}}
{{- define "exporter.durationInSeconds" -}}
{{- $units := dict "d" 86400000 "h" 3600000 "m" 60000 "s" 1000 "ms" 1 -}}
{{- $milliseconds := 0 -}}
{{- range regexFindAll "[0-9]+[a-z]+" . -1 -}}
  {{- $milliseconds = mul (regexFind "[0-9]+" . | atoi) (regexFind "[a-z]+" . | get $units) | add $milliseconds -}}
{{- end -}}
{{- /* A problem that has ended has the duration 0, so ">= 0" would never stop firing. */ -}}
{{- divf (max $milliseconds 1) 1000 | toJson -}}
{{- end }}

{{/* A rule file's text with one threshold replaced, as the head of rules.yaml describes. Takes text, name and value. */}}
{{- define "exporter.withThreshold" -}}
{{- $marker := printf " # tunable: %s\n" .name -}}
{{- $pattern := print "\\S+" (regexQuoteMeta $marker) -}}
{{- $given := toJson .value | trimAll "\"" -}}
{{- $number := $given -}}
{{- if hasSuffix "For" .name -}}
  {{- $number = include "exporter.durationInSeconds" $given -}}
{{- end -}}
{{- $text := regexReplaceAllLiteral $pattern .text (print $number $marker) -}}
{{- regexReplaceAllLiteral (print "for: " $pattern) $text (print "for: " $given $marker) -}}
{{- end }}
