{{- if .Values.otlp.enabled }}
apiVersion: v1
kind: Service
{{ include "exporter.metadata" (dict "root" .) }}
spec:
  selector: {{- include "exporter.selectorLabels" . | nindent 4 }}
  ports:
    - name: otlp-http
      port: {{ .Values.otlp.port }}
      targetPort: otlp-http
{{- end }}
