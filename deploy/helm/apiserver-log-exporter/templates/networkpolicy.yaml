{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "exporter.metadata" (dict "root" .) }}
spec:
  podSelector:
    matchLabels: {{- include "exporter.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: {{- toYaml .Values.networkPolicy.from | nindent 8 }}
      ports:
        - {protocol: TCP, port: {{ .Values.web.port }}}
    {{- if .Values.otlp.enabled }}
    - from: {{- toYaml .Values.networkPolicy.pushFrom | nindent 8 }}
      ports:
        - {protocol: TCP, port: {{ .Values.otlp.port }}}
    {{- end }}
  {{- with include "exporter.probeUrl" . }}
  {{- $address := regexReplaceAll "^.*https://|/$" . "" }}
  {{- /* By port alone: a policy has no way to name the pod's own node. */}}
  egress:
    - ports:
        - {protocol: TCP, port: {{ regexFind ":[0-9]+$" $address | trimPrefix ":" | default 443 }}}
        {{- if not (regexMatch `^(\[.*\]|[0-9.]+|\$\(NODE_IP\))(:[0-9]+)?$` $address) }}
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
        {{- end }}
  {{- end }}
{{- end }}
