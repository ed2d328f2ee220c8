{{/* The pod's template, for the DaemonSet and for the Deployment that takes pushed logs. */}}
{{- define "exporter.pod" -}}
{{- $pushed := .Values.otlp.enabled -}}
{{- $hostDirectories := ternary .Values.logs.hostDirectories list (not $pushed) -}}
{{- $probeUrl := include "exporter.probeUrl" . -}}
{{- $probeCa := and $probeUrl .Values.probe.ca -}}
{{- $probeToken := and $probeUrl .Values.probe.token -}}
{{- $cgroupDirectory := include "exporter.cgroupDirectory" . -}}
{{- $manifest := include "exporter.manifestPath" . -}}
{{- $auditDirectory := include "exporter.auditDirectory" . -}}
{{- $config := include "exporter.config" . -}}
{{- $settings := include "exporter.podSettings" . | fromYaml -}}
metadata:
  labels: {{- merge (include "exporter.selectorLabels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 4 }}
  annotations:
    checksum/config: {{ list $config .Values.web.config | toJson | sha256sum | quote }}
    {{- with .Values.podAnnotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  serviceAccountName: {{ include "exporter.fullname" . | quote }}
  automountServiceAccountToken: false
  enableServiceLinks: false
  {{- if .Values.hostNetwork }}
  hostNetwork: true
  {{- end }}
  {{- with $settings.priorityClassName }}
  priorityClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.imagePullSecrets }}
  imagePullSecrets: {{- toYaml . | nindent 4 }}
  {{- end }}
  nodeSelector: {{- merge (dict "kubernetes.io/os" "linux") (.Values.nodeSelector | default dict) | toYaml | nindent 4 }}
  {{- if and .Values.controlPlaneOnly (not $pushed) }}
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
  affinity: {{- toYaml .Values.affinity | nindent 4 }}
  {{- end }}
  {{- with $settings.tolerations }}
  tolerations: {{- toYaml . | nindent 4 }}
  {{- end }}
  securityContext: {{- $settings.podSecurityContext | default dict | toYaml | nindent 4 }}
  containers:
    - name: exporter
      image: {{ include "exporter.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args: {{- include "exporter.arguments" . | fromYamlArray | toYaml | nindent 8 }}
      {{- if not $pushed }}
      env:
        - name: NODE_IP
          valueFrom:
            fieldRef: {fieldPath: status.hostIP}
        {{- if .Values.audit.enabled }}
        - name: NODE_NAME
          valueFrom:
            fieldRef: {fieldPath: spec.nodeName}
        {{- end }}
      {{- end }}
      ports:
        - name: metrics
          containerPort: {{ .Values.web.port }}
        {{- if $pushed }}
        - name: otlp-http
          containerPort: {{ .Values.otlp.port }}
        {{- end }}
      livenessProbe:
        {{- include "exporter.probe" (dict "root" . "path" "/-/healthy") | nindent 8 }}
        {{- toYaml .Values.livenessProbe | nindent 8 }}
      readinessProbe:
        {{- include "exporter.probe" (dict "root" . "path" "/-/ready") | nindent 8 }}
        {{- toYaml .Values.readinessProbe | nindent 8 }}
      resources: {{- .Values.resources | default dict | toYaml | nindent 8 }}
      securityContext: {{- .Values.securityContext | default dict | toYaml | nindent 8 }}
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
        {{- range $index, $directory := $hostDirectories }}
        - name: logs-{{ $index }}
          mountPath: {{ quote $directory }}
          readOnly: true
        {{- end }}
        {{- if $auditDirectory }}
        - name: audit
          mountPath: {{ quote $auditDirectory }}
          readOnly: true
        {{- end }}
        - name: state
          mountPath: /var/lib/apiserver-log-exporter
        {{- if $cgroupDirectory }}
        - name: cgroups
          mountPath: /host/sys/fs/cgroup
          readOnly: true
        {{- end }}
        {{- if $manifest }}
        - name: manifests
          mountPath: {{ dir $manifest | quote }}
          readOnly: true
        {{- end }}
        {{- if $probeCa }}
        - name: probe
          mountPath: /etc/apiserver-log-exporter/probe
          readOnly: true
        {{- end }}
        {{- if $config }}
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
    {{- range $index, $directory := $hostDirectories }}
    - name: logs-{{ $index }}
      hostPath:
        path: {{ quote $directory }}
        type: Directory
    {{- end }}
    {{- if $auditDirectory }}
    {{- /* On a node that has no audit log yet, the pod must still start and watch the main log. */}}
    - name: audit
      hostPath:
        path: {{ quote $auditDirectory }}
        type: DirectoryOrCreate
    {{- end }}
    - name: state
      {{- if $pushed }}
      persistentVolumeClaim:
        claimName: {{ .Values.otlp.storage.existingClaim | default (include "exporter.fullname" .) | quote }}
      {{- else }}
      hostPath:
        path: {{ quote .Values.state.hostDirectory }}
        type: DirectoryOrCreate
      {{- end }}
    {{- if $cgroupDirectory }}
    - name: cgroups
      hostPath:
        path: {{ quote $cgroupDirectory }}
        type: Directory
    {{- end }}
    {{- if $manifest }}
    {{- /* Editors replace the file, so its directory is mounted. The pod must start on a node that lacks it too. */}}
    - name: manifests
      hostPath:
        path: {{ dir $manifest | quote }}
        type: DirectoryOrCreate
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
    {{- if $config }}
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
{{- end }}

{{/*
The pod's priorityClassName, tolerations and podSecurityContext. Their defaults suit a node's agent. A Deployment with
them would run as root, stay on a dead node, and need a quota for its priority on GKE, so it keeps only other values.
*/}}
{{- define "exporter.podSettings" -}}
{{- $settings := pick .Values "priorityClassName" "tolerations" "podSecurityContext" | deepCopy -}}
{{- if .Values.otlp.enabled -}}
  {{- range $key, $default := dict "priorityClassName" "system-node-critical" "tolerations" (list (dict "operator" "Exists")) -}}
    {{- if deepEqual (get $settings $key) $default -}}
      {{- $_ := unset $settings $key -}}
    {{- end -}}
  {{- end -}}
  {{- $context := $settings.podSecurityContext | default dict -}}
  {{- range $key, $id := pick $context "runAsUser" "runAsGroup" -}}
    {{- $_ := set $context $key ($id | default 65534) -}}
  {{- end -}}
  {{- /* A new volume belongs to root, and kubelet opens it to this group. */ -}}
  {{- if and $context.runAsGroup (not (hasKey $context "fsGroup")) -}}
    {{- $_ := set $context "fsGroup" $context.runAsGroup -}}
  {{- end -}}
  {{- $_ := set $context "runAsNonRoot" true -}}
  {{- $_ = set $settings "podSecurityContext" $context -}}
{{- end -}}
{{- toYaml $settings -}}
{{- end }}
