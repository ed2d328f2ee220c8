{{- include "exporter.check" . -}}
{{- $probeUrl := include "exporter.probeUrl" . -}}
{{- $probeCa := and $probeUrl (.Values.probe).ca -}}
{{- $probeToken := and $probeUrl (.Values.probe).token -}}
{{- $cgroupDirectory := include "exporter.cgroupDirectory" . -}}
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
    metadata:
      labels: {{- merge (include "exporter.selectorLabels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ list .Values.config .Values.web.config | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "exporter.fullname" . | quote }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      nodeSelector: {{- merge (dict "kubernetes.io/os" "linux") (.Values.nodeSelector | default dict) | toYaml | nindent 8 }}
      {{- if .Values.controlPlaneOnly }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
              {{- if include "exporter.selectsMasterRole" . }}
              - matchExpressions:
                  - {key: node-role.kubernetes.io/master, operator: Exists}
              {{- end }}
      {{- else if .Values.affinity }}
      affinity: {{- toYaml .Values.affinity | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      securityContext: {{- .Values.podSecurityContext | default dict | toYaml | nindent 8 }}
      containers:
        - name: exporter
          image: {{ include "exporter.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: {{- include "exporter.arguments" . | fromYamlArray | toYaml | nindent 12 }}
          env:
            - name: NODE_IP
              valueFrom:
                fieldRef: {fieldPath: status.hostIP}
          ports:
            - name: metrics
              containerPort: {{ .Values.web.port }}
          livenessProbe:
            {{- include "exporter.probe" (dict "root" . "path" "/-/healthy") | nindent 12 }}
            {{- toYaml .Values.livenessProbe | nindent 12 }}
          readinessProbe:
            {{- include "exporter.probe" (dict "root" . "path" "/-/ready") | nindent 12 }}
            {{- toYaml .Values.readinessProbe | nindent 12 }}
          resources: {{- .Values.resources | default dict | toYaml | nindent 12 }}
          securityContext: {{- .Values.securityContext | default dict | toYaml | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            {{- range $index, $directory := .Values.logs.hostDirectories }}
            - name: logs-{{ $index }}
              mountPath: {{ quote $directory }}
              readOnly: true
            {{- end }}
            - name: state
              mountPath: /var/lib/apiserver-log-exporter
            {{- if $cgroupDirectory }}
            - name: cgroups
              mountPath: /host/sys/fs/cgroup
              readOnly: true
            {{- end }}
            {{- if $probeCa }}
            - name: probe
              mountPath: /etc/apiserver-log-exporter/probe
              readOnly: true
            {{- end }}
            {{- if .Values.config }}
            - name: config
              mountPath: /etc/apiserver-log-exporter/config
              readOnly: true
            {{- end }}
            {{- if .Values.web.config }}
            - name: web
              mountPath: /etc/apiserver-log-exporter/web
              readOnly: true
            {{- end }}
            {{- if .Values.web.tlsSecret }}
            - name: tls
              mountPath: /etc/apiserver-log-exporter/tls
              readOnly: true
            {{- end }}
      volumes:
        {{- range $index, $directory := .Values.logs.hostDirectories }}
        - name: logs-{{ $index }}
          hostPath:
            path: {{ quote $directory }}
            type: Directory
        {{- end }}
        - name: state
          hostPath:
            path: {{ quote .Values.state.hostDirectory }}
            type: DirectoryOrCreate
        {{- if $cgroupDirectory }}
        - name: cgroups
          hostPath:
            path: {{ quote $cgroupDirectory }}
            type: Directory
        {{- end }}
        {{- if $probeCa }}
        - name: probe
          projected:
            sources:
              {{- range $path, $source := dict "ca.crt" $probeCa "token" ($probeToken | default dict) }}
              {{- range $kind, $object := $source }}
              - {{ $kind }}:
                  name: {{ quote $object.name }}
                  items:
                    - {key: {{ quote $object.key }}, path: {{ $path }}}
              {{- end }}
              {{- end }}
        {{- end }}
        {{- if .Values.config }}
        - name: config
          configMap:
            name: {{ include "exporter.fullname" . | quote }}
        {{- end }}
        {{- if .Values.web.config }}
        - name: web
          secret:
            secretName: {{ include "exporter.fullname" . }}-web
        {{- end }}
        {{- with .Values.web.tlsSecret }}
        - name: tls
          secret:
            secretName: {{ quote . }}
        {{- end }}
