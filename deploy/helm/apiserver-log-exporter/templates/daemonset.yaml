{{- if not .Values.otlp.enabled }}
{{- include "exporter.check" . -}}
apiVersion: apps/v1
kind: DaemonSet
{{ include "exporter.metadata" (dict "root" .) }}
spec:
  selector:
    matchLabels: {{- include "exporter.selectorLabels" . | nindent 6 }}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: {{ .Values.maxUnavailable }}
  template:
    {{- include "exporter.pod" . | nindent 4 }}
{{- end }}
