{{- if .Values.otlp.enabled }}
{{- include "exporter.check" . -}}
apiVersion: apps/v1
kind: Deployment
{{ include "exporter.metadata" (dict "root" .) }}
spec:
  {{- /* Only one process can lock the state directory, and it must see all lines of an apiserver. */}}
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels: {{- include "exporter.selectorLabels" . | nindent 6 }}
  template:
    {{- include "exporter.pod" . | nindent 4 }}
{{- end }}
