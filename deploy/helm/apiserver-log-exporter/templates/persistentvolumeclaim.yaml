{{- $storage := .Values.otlp.storage }}
{{- if and .Values.otlp.enabled (not $storage.existingClaim) }}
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
      storage: {{ $storage.size }}
{{- end }}
