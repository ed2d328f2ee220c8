{{- if include "exporter.hasMonitor" . }}
{{- $monitor := .Values.podMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "exporter.selectedMetadata" (dict "root" . "values" $monitor "prefix" "podMonitor") }}
spec:
  selector:
    matchLabels: {{- include "exporter.selectorLabels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      scheme: {{ ternary "http" "https" (eq (include "exporter.transport" .) "plain") }}
      interval: {{ $monitor.interval }}
      {{- with $monitor.scrapeTimeout }}
      scrapeTimeout: {{ . }}
      {{- end }}
      {{- with $monitor.tlsConfig }}
      tlsConfig: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with $monitor.basicAuth }}
      basicAuth: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- /* The rules select this job. A pod's name and address change with every upgrade, and so does its node in a Deployment. */}}
      relabelings:
        - {action: replace, targetLabel: job, replacement: apiserver-log-exporter}
        {{- if .Values.otlp.enabled }}
        - {action: replace, targetLabel: instance, replacement: {{ .Release.Namespace }}/{{ include "exporter.fullname" . }}}
        {{- else }}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_node_name]}
        {{- end }}
        - {action: labeldrop, regex: pod}
        {{- with $monitor.relabelings }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with $monitor.metricRelabelings }}
      metricRelabelings: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
