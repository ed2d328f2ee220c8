{{- define "exporter.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "exporter.selectorLabels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The same labels, as kubectl and Prometheus take them. */}}
{{- define "exporter.selector" -}}
{{- include "exporter.selectorLabels" . | replace ": " "=" | replace "\"" "" | replace "\n" "," -}}
{{- end }}

{{/* An object's metadata. Takes root and, optionally, name, namespace, labels and annotations. */}}
{{- define "exporter.metadata" -}}
{{- $root := .root -}}
{{- $labels := include "exporter.selectorLabels" $root | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/version" $root.Chart.AppVersion -}}
{{- $_ = set $labels "app.kubernetes.io/managed-by" $root.Release.Service -}}
{{- $_ = set $labels "helm.sh/chart" (printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_") -}}
metadata:
  name: {{ .name | default (include "exporter.fullname" $root) | quote }}
  namespace: {{ .namespace | default $root.Release.Namespace | quote }}
  labels: {{- merge $labels (.labels | default dict) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- define "exporter.image" -}}
{{- $repository := required "image.repository is required: only a released chart has a default, so name the released image or your own" .Values.image.repository -}}
{{- if .Values.image.digest -}}
{{ $repository }}@{{ .Values.image.digest }}
{{- else -}}
{{ $repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}
{{- end }}

{{/* What web.config asks of a client: plain, tls or mutual. */}}
{{- define "exporter.transport" -}}
{{- $tls := (.Values.web.config).tls_server_config | default dict -}}
{{- if or (hasPrefix "Require" ($tls.client_auth_type | default "")) $tls.client_allowed_sans -}}
mutual
{{- else if $tls -}}
tls
{{- else -}}
plain
{{- end -}}
{{- end }}

{{/* Not empty if web.config refuses a client that has no credentials. */}}
{{- define "exporter.asksForCredentials" -}}
{{- if or (.Values.web.config).basic_auth_users (eq (include "exporter.transport" .) "mutual") }}true{{ end -}}
{{- end }}

{{/* A probe's handler. Takes root and path. kubelet has no client certificate to present. */}}
{{- define "exporter.probe" -}}
{{- $transport := include "exporter.transport" .root -}}
{{- if eq $transport "mutual" -}}
tcpSocket:
  port: metrics
{{- else -}}
httpGet:
  path: {{ .path }}
  port: metrics
  scheme: {{ ternary "HTTPS" "HTTP" (eq $transport "tls") }}
{{- end -}}
{{- end }}

{{/* The --probe.url, or nothing if the probe is off. */}}
{{- define "exporter.probeUrl" -}}
{{- $probe := .Values.probe -}}
{{- $enabled := toString $probe.enabled -}}
{{- $hasApiserver := and .Values.controlPlaneOnly (not .Values.otlp.enabled) -}}
{{- if or (eq $enabled "true") (and (eq $enabled "auto") (or $hasApiserver $probe.url)) -}}
{{- /* The exporter takes an address of either family in brackets. */ -}}
{{- $probe.url | default (printf "https://[$(NODE_IP)]:%d" (int $probe.port)) -}}
{{- end -}}
{{- end }}

{{/* The node's cgroup tree, or nothing if it is not mounted. */}}
{{- define "exporter.cgroupDirectory" -}}
{{- if and .Values.cgroups.enabled (not .Values.otlp.enabled) }}{{ .Values.cgroups.hostDirectory }}{{ end -}}
{{- end }}

{{/* The apiserver's manifest on the node, or nothing if it is not read. */}}
{{- define "exporter.manifestPath" -}}
{{- $enabled := toString .Values.manifest.enabled -}}
{{- $isWanted := or (eq $enabled "true") (and (eq $enabled "auto") .Values.controlPlaneOnly) -}}
{{- if and $isWanted (not .Values.otlp.enabled) }}{{ .Values.manifest.path }}{{ end -}}
{{- end }}

{{/* The audit log on the node, or nothing if it is not followed. */}}
{{- define "exporter.auditPath" -}}
{{- if .Values.audit.enabled }}{{ .Values.audit.path }}{{ end -}}
{{- end }}

{{/* The audit log's NAME. That of the node's apiserver joins the two logs. */}}
{{- define "exporter.auditName" -}}
{{- $paths := .Values.logs.paths -}}
{{- $named := ternary (regexFind "^[^/=][^=]*=" (first $paths) | trimSuffix "=") "" (eq (len $paths) 1) -}}
{{- .Values.audit.apiserver | default $named | default "kube-system/kube-apiserver-$(NODE_NAME)" -}}
{{- end }}

{{/*
The audit log's directory, unless logs.hostDirectories already holds it. A mount of the file alone would
keep showing the old file after a rotation.
*/}}
{{- define "exporter.auditDirectory" -}}
{{- with $path := include "exporter.auditPath" . -}}
  {{- $mounted := false -}}
  {{- range $.Values.logs.hostDirectories -}}
    {{- $mounted = or $mounted (hasPrefix (printf "%s/" (trimSuffix "/" .)) $path) -}}
  {{- end -}}
  {{- if not $mounted }}{{ dir $path }}{{ end -}}
{{- end -}}
{{- end }}

{{/* The exporter's arguments, as a YAML list. */}}
{{- define "exporter.arguments" -}}
{{- $probeUrl := include "exporter.probeUrl" . -}}
{{- if .Values.otlp.enabled }}
- --otlp.listen-address=:{{ .Values.otlp.port }}
{{- with .Values.otlp.orderWindow }}
- --otlp.order-window={{ . }}
{{- end }}
{{- else }}
{{- range .Values.logs.paths }}
- {{ printf "--log.path=%s" . | quote }}
{{- end }}
{{- with include "exporter.auditPath" . }}
- {{ printf "--audit.path=%s=%s" (include "exporter.auditName" $) . | quote }}
{{- end }}
- --log.start-at={{ .Values.logs.startAt }}
{{- end }}
- --state.dir=/var/lib/apiserver-log-exporter
- --web.listen-address=:{{ .Values.web.port }}
{{- with .Values.logLevel }}
- --log.level={{ . }}
{{- end }}
{{- if $probeUrl }}
- {{ printf "--probe.url=%s" $probeUrl | quote }}
{{- end }}
{{- if and $probeUrl .Values.probe.ca }}
- --probe.ca-file=/etc/apiserver-log-exporter/probe/ca.crt
{{- end }}
{{- if and $probeUrl .Values.probe.token }}
- --probe.token-file=/etc/apiserver-log-exporter/probe/token
{{- end }}
{{- if include "exporter.cgroupDirectory" . }}
- --node.cgroup-root=/host/sys/fs/cgroup
{{- end }}
{{- with include "exporter.manifestPath" . }}
- {{ printf "--node.manifest=%s" . | quote }}
{{- end }}
{{- if include "exporter.config" . }}
- --config.file=/etc/apiserver-log-exporter/config/config.yaml
{{- end }}
{{- if .Values.web.config }}
- --web.config.file=/etc/apiserver-log-exporter/web/web.yaml
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{/* Not empty if nodes with only the master role get a pod. kubeadm gave that role until 1.24, and an upgraded OpenShift can have no other. */}}
{{- define "exporter.selectsMasterRole" -}}
{{- $setting := toString .Values.masterRole -}}
{{- $isOld := semverCompare "<1.24.0-0" .Capabilities.KubeVersion.Version -}}
{{- $isOpenShift := .Capabilities.APIVersions.Has "config.openshift.io/v1" -}}
{{- if or (eq $setting "true") (and (eq $setting "auto") (or $isOld $isOpenShift)) }}true{{ end -}}
{{- end }}
