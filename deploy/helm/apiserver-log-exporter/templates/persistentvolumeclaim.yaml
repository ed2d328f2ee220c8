{{- $storage := (.Values.otlp).storage | default dict }}
{{- if and (.Values.otlp).enabled (not $storage.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "exporter.metadata" (dict "root" .) }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with $storage.className }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ $storage.size | default "1Gi" }}
{{- end }}
