{{/* Not empty if a value of true, false or auto asks for an object of the operator. Takes root, values and kind. */}}
{{- define "exporter.wants" -}}
{{- $enabled := toString .values.enabled -}}
{{- /* `helm template` knows no CRDs, but whoever asks for an AlertmanagerConfig has the operator. */ -}}
{{- $isKnown := or (.root.Capabilities.APIVersions.Has (print "monitoring.coreos.com/v1/" .kind)) .root.Values.alertmanagerConfig.enabled -}}
{{- if or (eq $enabled "true") (and (eq $enabled "auto") $isKnown) }}true{{ end -}}
{{- end }}

{{- define "exporter.hasRules" -}}
{{- include "exporter.wants" (dict "root" . "values" .Values.prometheusRule "kind" "PrometheusRule") -}}
{{- end }}

{{- define "exporter.wantsMonitor" -}}
{{- include "exporter.wants" (dict "root" . "values" .Values.podMonitor "kind" "PodMonitor") -}}
{{- end }}

{{/* auto leaves out a PodMonitor that could not scrape, and the notes say why. */}}
{{- define "exporter.hasMonitor" -}}
{{- if not (include "exporter.scrapeObstacle" .) }}{{ include "exporter.wantsMonitor" . }}{{ end -}}
{{- end }}

{{/* What web.config asks of a scraper and podMonitor does not give, if anything. */}}
{{- define "exporter.scrapeObstacle" -}}
{{- $transport := include "exporter.transport" . -}}
{{- $monitor := .Values.podMonitor -}}
{{- if and (ne $transport "plain") (not $monitor.tlsConfig) -}}
web.config turns on TLS: set podMonitor.tlsConfig
{{- else if and (eq $transport "mutual") (not $monitor.tlsConfig.cert) -}}
web.config requires a client certificate: set podMonitor.tlsConfig.cert and keySecret
{{- else if and (.Values.web.config).basic_auth_users (not $monitor.basicAuth) -}}
web.config turns on basic auth: set podMonitor.basicAuth
{{- end -}}
{{- end }}

{{/* Not empty if a label selector selects the labels. Takes selector and labels. */}}
{{- define "exporter.selects" -}}
{{- $selects := true -}}
{{- range $key, $value := .selector.matchLabels -}}
  {{- $selects = and $selects (hasKey $.labels $key) (eq (get $.labels $key) $value) -}}
{{- end -}}
{{- range .selector.matchExpressions -}}
  {{- $exists := hasKey $.labels .key -}}
  {{- $isIn := and $exists (has (get $.labels .key) (.values | default list)) -}}
  {{- $selects = and $selects (get (dict "In" $isIn "NotIn" (not $isIn) "Exists" $exists "DoesNotExist" (not $exists)) .operator) -}}
{{- end -}}
{{- if $selects }}true{{ end -}}
{{- end }}

{{/* The labels, and those that a selector needs and they lack, as JSON. Takes selector and labels. */}}
{{- define "exporter.labelsFor" -}}
{{- $labels := merge (deepCopy .labels) (.selector.matchLabels | default dict) -}}
{{- range .selector.matchExpressions -}}
  {{- if and (has .operator (list "In" "Exists")) (not (hasKey $labels .key)) -}}
    {{- $_ := set $labels .key (.values | default (list "true") | first) -}}
  {{- end -}}
{{- end -}}
{{- toJson $labels -}}
{{- end }}

{{/* A template cannot catch a refused lookup. Helm's error quotes the template's name, so the name is the advice. */}}
{{- define "if this is forbidden, set podMonitor.enabled and prometheusRule.enabled to true or false" -}}
{{- lookup .version .kind "" .name | toJson -}}
{{- end }}

{{- define "exporter.lookup" -}}
{{- include "if this is forbidden, set podMonitor.enabled and prometheusRule.enabled to true or false" . -}}
{{- end }}

{{/*
Whether a Prometheus would take the objects. Takes root, prometheus, and objects: the labels of each by the prefix of its selector.
Gives JSON with the labels that they need, isSelected, and unwatched: a namespace selector that leaves them out.
*/}}
{{- define "exporter.fit" -}}
{{- $spec := .prometheus.spec -}}
{{- $namespace := .root.Release.Namespace -}}
{{- $fit := dict "name" (printf "%s/%s" .prometheus.metadata.namespace .prometheus.metadata.name) "labels" dict "isSelected" true -}}
{{- range $prefix, $given := .objects -}}
  {{- /* A selector that is absent selects no object, and only the Prometheus's own namespace. An empty one selects all. */ -}}
  {{- $key := print $prefix "Selector" -}}
  {{- $selector := get $spec $key | default dict -}}
  {{- $labels := include "exporter.labelsFor" (dict "selector" $selector "labels" $given) | fromJson -}}
  {{- $_ := set $fit.labels $prefix $labels -}}
  {{- if not (and (hasKey $spec $key) (include "exporter.selects" (dict "selector" $selector "labels" $labels))) -}}
    {{- $_ = set $fit "isSelected" false -}}
  {{- end -}}

  {{- $key = print $prefix "NamespaceSelector" -}}
  {{- $isWatched := or (hasKey $spec $key) (eq $.prometheus.metadata.namespace $namespace) -}}
  {{- with get $spec $key -}}
    {{- /* --create-namespace makes the namespace only later, with these labels. */ -}}
    {{- $found := include "exporter.lookup" (dict "version" "v1" "kind" "Namespace" "name" $namespace) | fromJson -}}
    {{- $labels := ($found.metadata).labels | default (dict "kubernetes.io/metadata.name" $namespace "name" $namespace) -}}
    {{- $isWatched = include "exporter.selects" (dict "selector" . "labels" $labels) -}}
  {{- end -}}
  {{- if not $isWatched -}}
    {{- $_ = set $fit "unwatched" (printf "%s is %s" $key (ternary (get $spec $key | toJson) "not set" (hasKey $spec $key))) -}}
  {{- end -}}
{{- end -}}
{{- toJson $fit -}}
{{- end }}

{{/*
The Prometheus for the objects that are on auto, as JSON: its fit, if one would select them, and all: the names of all.
One is enough, since two would each send every page. It is the first that watches the namespace, and of those one that alerts.
*/}}
{{- define "exporter.prometheus" -}}
{{- $objects := dict -}}
{{- $own := (include "exporter.metadata" (dict "root" .) | fromYaml).metadata.labels -}}
{{- if and (eq (toString .Values.podMonitor.enabled) "auto") (include "exporter.hasMonitor" .) -}}
  {{- $_ := set $objects "podMonitor" (merge (deepCopy $own) (.Values.podMonitor.labels | default dict)) -}}
{{- end -}}
{{- if and (eq (toString .Values.prometheusRule.enabled) "auto") (include "exporter.hasRules" .) -}}
  {{- $_ := set $objects "rule" (merge (deepCopy $own) (.Values.prometheusRule.labels | default dict)) -}}
{{- end -}}

{{- $best := dict "rank" -1 "labels" dict -}}
{{- $all := list -}}
{{- if and $objects (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1/Prometheus") -}}
  {{- $found := include "exporter.lookup" (dict "version" "monitoring.coreos.com/v1" "kind" "Prometheus" "name" "") | fromJson -}}
  {{- range get $found "items" | default list -}}
    {{- $fit := include "exporter.fit" (dict "root" $ "prometheus" . "objects" $objects) | fromJson -}}
    {{- $rank := add (ternary 2 0 (empty $fit.unwatched)) (ternary 0 1 (empty (.spec.alerting).alertmanagers)) -}}
    {{- if and $fit.isSelected (gt $rank $best.rank) -}}
      {{- $best = set $fit "rank" $rank -}}
    {{- end -}}
    {{- $all = append $all $fit.name -}}
  {{- end -}}
{{- end -}}
{{- /* With no cluster to ask, as in Argo CD, or before the stack is installed, its usual name is the best guess. */ -}}
{{- if not $all -}}
  {{- range $prefix, $labels := $objects -}}
    {{- $_ := set $best.labels $prefix (merge $labels (dict "release" "kube-prometheus-stack")) -}}
  {{- end -}}
{{- end -}}
{{- merge (dict "all" $all "wasSought" (not (empty $objects))) $best | toJson -}}
{{- end }}

{{/* The metadata of the PodMonitor or the PrometheusRule. Takes root, values and prefix. */}}
{{- define "exporter.selectedMetadata" -}}
{{- $found := get (include "exporter.prometheus" .root | fromJson).labels .prefix -}}
{{- include "exporter.metadata" (dict "root" .root "labels" ($found | default .values.labels)) -}}
{{- end }}
