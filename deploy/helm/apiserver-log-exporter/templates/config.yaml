{{- with include "exporter.config" . }}
apiVersion: v1
kind: ConfigMap
{{ include "exporter.metadata" (dict "root" $) }}
data:
  config.yaml: {{ quote . }}
{{- end }}
