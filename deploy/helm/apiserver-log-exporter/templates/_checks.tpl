{{/* Refuses values that fit the schema but would install something that is unsafe or cannot work. */}}
{{- define "exporter.check" -}}
{{- include (ternary "exporter.checkDaemonSet" "exporter.checkDeployment" (not .Values.otlp.enabled)) . -}}

{{- if and .Values.hostNetwork .Values.networkPolicy.enabled -}}
  {{- fail "networkPolicy.enabled would protect nothing: a NetworkPolicy does not select pods with hostNetwork" -}}
{{- end -}}

{{- $probe := .Values.probe -}}
{{- if and $probe.token (not $probe.ca) -}}
  {{- fail "probe.token would go to a server that is not verified: set probe.ca as well" -}}
{{- end -}}
{{- if and $probe.ca (not (include "exporter.probeUrl" .)) (ne (toString $probe.enabled) "false") -}}
  {{- fail "probe.ca would not be used: without controlPlaneOnly, set probe.enabled or probe.url" -}}
{{- end -}}
{{- if and $probe.url (ne (int $probe.port) 6443) -}}
  {{- fail "probe.url replaces probe.port: give the port in the URL" -}}
{{- end -}}

{{- if .Values.alertmanagerConfig.enabled -}}
  {{- if not (include "exporter.hasRules" .) -}}
    {{- fail "alertmanagerConfig routes only the alerts that this chart labels: set prometheusRule.enabled to true" -}}
  {{- end -}}
  {{- if ne ((.Values.prometheusRule.alertLabels).namespace | default .Release.Namespace) .Release.Namespace -}}
    {{- fail "prometheusRule.alertLabels.namespace: alertmanagerConfig gets only the alerts with the release's namespace" -}}
  {{- end -}}
{{- end -}}

{{- $tls := (.Values.web.config).tls_server_config | default dict -}}
{{- range $key, $file := pick $tls "cert_file" "key_file" "client_ca_file" -}}
  {{- if not $.Values.web.tlsSecret -}}
    {{- fail "web.config names certificate files: set web.tlsSecret to the Secret that holds them" -}}
  {{- end -}}
  {{- if not (hasPrefix "/etc/apiserver-log-exporter/tls/" (toString $file)) -}}
    {{- fail (printf "web.config: %s must begin with /etc/apiserver-log-exporter/tls/, where web.tlsSecret is mounted" $key) -}}
  {{- end -}}
{{- end -}}
{{- if and .Values.web.tlsSecret (not $tls) -}}
  {{- fail "web.tlsSecret alone would serve plain HTTP: name its files in web.config.tls_server_config" -}}
{{- end -}}

{{- if include "exporter.wantsMonitor" . -}}
  {{- $interval := include "exporter.seconds" .Values.podMonitor.interval | atoi -}}
  {{- if gt (include "exporter.seconds" .Values.podMonitor.scrapeTimeout | atoi) $interval -}}
    {{- fail "podMonitor.scrapeTimeout is longer than podMonitor.interval, which Prometheus refuses" -}}
  {{- end -}}
{{- end -}}
{{- if eq (toString .Values.podMonitor.enabled) "true" -}}
  {{- with include "exporter.scrapeObstacle" . -}}
    {{- fail (printf "%s, or every scrape fails" .) -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{- define "exporter.checkDaemonSet" -}}
{{- range $path := .Values.logs.paths -}}
  {{- $glob := regexReplaceAll "^[^/=]+=" $path "" -}}
  {{- $mounted := false -}}
  {{- range $.Values.logs.hostDirectories -}}
    {{- $mounted = or $mounted (hasPrefix (printf "%s/" (trimSuffix "/" .)) $glob) -}}
  {{- end -}}
  {{- if not $mounted -}}
    {{- fail (printf "logs.paths: %s is under none of logs.hostDirectories, so the pod could not see it" $path) -}}
  {{- end -}}
{{- end -}}

{{- with include "exporter.auditDirectory" . -}}
  {{- if has (clean .) (list "/etc" "/etc/kubernetes" "/var" "/var/lib") -}}
    {{- fail (printf "audit.path: the pod would get all of %s, with the cluster's keys or data: give the audit log a directory of its own" .) -}}
  {{- end -}}
{{- end -}}

{{- with include "exporter.manifestPath" . -}}
  {{- if has (dir .) (list "/" "/etc" "/etc/kubernetes" "/var" "/var/lib") -}}
    {{- fail (printf "manifest.path: the pod would get all of %s, with the cluster's keys or data: name the file in kubelet's directory of manifests" (dir .)) -}}
  {{- end -}}
{{- end -}}

{{- if and .Values.controlPlaneOnly .Values.affinity -}}
  {{- fail "affinity replaces the control-plane affinity: set controlPlaneOnly to false as well" -}}
{{- end -}}
{{- end }}

{{- define "exporter.checkDeployment" -}}
{{- if .Values.hostNetwork -}}
  {{- fail "hostNetwork is for the DaemonSet: with otlp.enabled, senders reach the pod through its Service" -}}
{{- end -}}
{{- if or (include "exporter.probeUrl" .) .Values.probe.ca -}}
  {{- fail "probe is for the DaemonSet: with otlp.enabled, no apiserver runs on the pod's node" -}}
{{- end -}}
{{- if .Values.audit.enabled -}}
  {{- fail "audit is for the DaemonSet: with otlp.enabled, have the Collector push the audit log too" -}}
{{- end -}}
{{- if eq (int .Values.otlp.port) (int .Values.web.port) -}}
  {{- fail "otlp.port and web.port must differ" -}}
{{- end -}}
{{- if and .Values.otlp.storage.existingClaim .Values.otlp.storage.className -}}
  {{- fail "otlp.storage.className would not be used: otlp.storage.existingClaim has its own class" -}}
{{- end -}}
{{- if not (regexMatch "^[a-z][a-z0-9-]*$" (include "exporter.fullname" .)) -}}
  {{- fail "a Service's name must begin with a letter and hold no dot: set fullnameOverride" -}}
{{- end -}}
{{- /* A NetworkPolicy is not enough: the chart cannot see whether the network plugin enforces it. */ -}}
{{- if not (or .Values.otlp.allowAnonymous (include "exporter.asksForCredentials" .)) -}}
  {{- fail "any pod could push a death that pages: set web.config.basic_auth_users, or require a client certificate in web.config. If an enforced networkPolicy or a service mesh guards the port, set otlp.allowAnonymous instead" -}}
{{- end -}}
{{- end }}

{{/* A scrape interval or timeout as a number. The schema allows seconds, 1m or nothing. */}}
{{- define "exporter.seconds" -}}
{{- . | default "0s" | replace "1m" "60s" | trimSuffix "s" -}}
{{- end }}

{{/* Refuses a misspelt name, which would otherwise change nothing. Takes key, given and known. */}}
{{- define "exporter.checkNames" -}}
{{- range .given -}}
  {{- if not (has . $.known) -}}
    {{- fail (printf "%s: there is no %s; the names are %s" $.key . ($.known | uniq | sortAlpha | join ", ")) -}}
  {{- end -}}
{{- end -}}
{{- end }}
