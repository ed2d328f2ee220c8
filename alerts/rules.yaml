# Alerts for apiserver-log-exporter. docs/alerts.md explains them, and docs/runbooks.md says what to do when one fires.
# The scrape job must be named apiserver-log-exporter. Target labels, such as cluster, pass through to the alerts.
#
# The exporter decides what is a problem, how old it is and how long it has lasted. A rule only applies a threshold,
# and gives the problem's "subject" a label of its own. A managed apiserver has the label "apiserver_provider".
#
# Rules cannot share a template, so each page ends with the same three lines, which count the apiservers that serve.
# They say nothing of a pushed apiserver whose control plane is unknown.
#
# Series are read through last_over_time, so a failed scrape resolves nothing. A range has one second to spare, because
# only Prometheus 2 includes its first instant. VictoriaMetrics counts a series' birth in increase(), so there is none.
# No rule reads another's result from the same evaluation, so their order does not matter.
#
# A line that ends in "VALUE # tunable: NAME" holds a threshold. To change it, replace every match of
#
#     \S+( # tunable: NAME\n)
#
# in this file's text, as the Helm chart does. After "for:" it is a duration such as 5m. Elsewhere it is a number,
# and a time is in seconds.
groups:
  - name: apiserver-log-control-plane
    interval: 15s
    rules:
      # The subquery's first half is the time for which all were out together, whenever each was scraped. A lost node has
      # no say after 45 s. In the second half a member has no quorum, and nothing shows that it alone is cut off.
      # The page holds for 5 minutes, so that it outlasts the alerts that it covers. Each cause is an alert of its own, so
      # a late one updates the page, and a mere consequence stands in only until then.
      - alert: ApiserverControlPlaneDown
        expr: |
          group by (cluster, job, control_plane, apiserver_provider, reason) (
            last_over_time(apiserver_log_problem_info{problem=~"etcd_no_quorum|etcd_outage", reason!~"unreachable|peer_unreachable|leader_changed"}[5m1s])
            or on (cluster, control_plane) last_over_time(apiserver_log_problem_info{problem="etcd_outage"}[5m1s])
            or on (cluster, control_plane) last_over_time(apiserver_log_not_serving_seconds[5m1s])
          ) and on (cluster, control_plane) max_over_time((
            min by (cluster, control_plane) (timestamp(apiserver_log_not_serving_seconds))
              - max by (cluster, control_plane) (timestamp(apiserver_log_not_serving_seconds) - apiserver_log_not_serving_seconds)
              >= 20 # tunable: controlPlaneDownFor
            and on (cluster, control_plane) (
              count by (cluster, control_plane) (
                apiserver_log_not_serving_seconds
                or last_over_time(apiserver_log_expected_up[6h1s]) and on (cluster, job, instance) up == 0
              ) > 1
              or apiserver_log_problem_info{problem="etcd_no_quorum"}
            ) unless on (cluster, control_plane) last_over_time(apiserver_log_not_serving_seconds[45s]) == 0
            or
            max by (cluster, control_plane) (
              apiserver_log_problem_duration_seconds{problem="etcd_no_quorum"} and on (cluster, job, instance, apiserver) apiserver_log_etcd_member_info
            ) >= 20 # tunable: controlPlaneDownFor
            unless on (cluster, control_plane) (
              apiserver_log_serving == 1 and on (cluster, job, instance, apiserver) apiserver_log_state{state="ready"} == 1
              or apiserver_log_problem_info{problem="etcd_peer"} unless on (cluster, job, instance, apiserver) apiserver_log_problem_info{problem="etcd_no_quorum"}
            )
          )[5m1s:5s])
        labels:
          severity: critical
        annotations:
          summary: '{{ if eq $labels.reason "no_leader" }}etcd has no quorum{{ else }}No apiserver serves{{ end }}, so the control plane is down.'
          description: >-
            {{ $plane := printf `cluster=%q, control_plane=%q` $labels.cluster $labels.control_plane }}
            {{- $all := printf `apiserver_log_not_serving_seconds{%s} or last_over_time(apiserver_log_expected_up{%[1]s}[6h1s]) and on (cluster, job, instance) up == 0` $plane | query | len }}
            {{- $serving := printf `apiserver_log_serving{%s} == 1` $plane | query | len -}}
            The control plane{{ if ne $labels.control_plane "local" }} {{ $labels.control_plane }}{{ end }}
            {{- if $serving }} was down, and {{ $serving }} of {{ $all }} apiservers serve again.
            {{- else if $all }} is down: none of {{ $all }} apiservers serves.
            {{- else }} is down.
            {{- end }}
            {{- $members := printf `apiserver_log_problem_info{%s, problem="etcd_outage", reason=%q}` $plane $labels.reason }}
            {{- if $labels.apiserver_provider }} Check that kubectl works. If it does not, send the exporter's /report to your provider.
            {{- else if eq $labels.reason "no_leader" }} etcd {{ if $serving }}had{{ else }}has{{ end }} no quorum.
            {{- $members = printf `label_replace(apiserver_log_problem_info{%s, problem="etcd_peer"}, "detail", "is missing.", "", "")` $plane }}
            {{- else if not $labels.reason }} Read how the last runs ended in each exporter's /report, and undo what was changed on all nodes.
            {{- end }}
            {{- range printf `group by (subject, detail) (%s)` $members | query | sortByLabel "subject" }} etcd member {{ .Labels.subject }}
            {{- range printf `topk(1, last_over_time(apiserver_log_etcd_member_info{%s, member=%q}[6h1s]))` $plane .Labels.subject | query }} on
            {{ if match "/kube-apiserver-." .Labels.apiserver }}{{ reReplaceAll ".*/kube-apiserver-" "" .Labels.apiserver }}{{ else }}{{ or .Labels.node (stripPort .Labels.instance) }}{{ end }}
            {{- end }} {{ .Labels.detail }}
            {{- end }}
            {{- if and (eq $labels.reason "no_leader") (not $labels.apiserver_provider) }} Bring back the members that are missing, and delete no member's data.{{ end }}
            {{- range printf `apiserver_log_problem_info{%s, problem="manifest_outage"}` $plane | query | sortByLabel "apiserver" }} On
            {{ if match "/kube-apiserver-." .Labels.apiserver }}{{ reReplaceAll ".*/kube-apiserver-" "" .Labels.apiserver }}{{ else }}{{ or .Labels.node (stripPort .Labels.instance) }}{{ end }}:
            {{ .Labels.detail }}{{ end }}
          runbook: docs/runbooks.md#apiservercontrolplanedown

      # A death pages for longer than the control plane's page holds, and would wake someone when that ends. The route
      # lets this alert inhibit what happened meanwhile. It reads a past result, so the order of the rules does not matter.
      - alert: ApiserverFaultCovered
        expr: |
          time() - min without (reason, subject) (
            last_over_time(apiserver_log_problem_age_seconds{problem=~"death|etcd_unreachable|etcd_member"}[20m1s]) - 120
              < 1200 # tunable: fatalHoldSeconds
          ) - 120 <= on (cluster, control_plane) group_left () max by (cluster, control_plane) (
            max_over_time(timestamp(ALERTS{alertname="ApiserverControlPlaneDown", alertstate="firing"})[6h1s:1m] offset 1s)
          )
        labels:
          severity: info
        annotations:
          summary: A fault was a part of a control plane's outage, and needs no page or ticket of its own.
          description: The problem {{ $labels.problem }} of {{ $labels.apiserver }} belongs to an earlier ApiserverControlPlaneDown.
          runbook: docs/runbooks.md#apiserverfaultcovered

  - name: apiserver-log-lifecycle
    rules:
      - alert: ApiserverFatal
        expr: |
          max without (problem, subject) (label_replace(
            last_over_time(apiserver_log_problem_age_seconds{problem="death", reason!~"interrupted|node_reset"}[20m1s]),
            "detail", "$1", "subject", "(.*)"
          )) < 1200 # tunable: fatalHoldSeconds
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver died.
          description: >-
            {{ $pushed := printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q}[1h1s])` $labels.instance $labels.apiserver | query -}}
            kube-apiserver {{ if $pushed }}{{ $labels.apiserver }}
            {{- else if $labels.node }}on {{ $labels.node }}
            {{- else if match "^kube-system/kube-apiserver-." $labels.apiserver }}on {{ reReplaceAll "^kube-system/kube-apiserver-" "" $labels.apiserver }}
            {{- else }}on {{ or (stripPort $labels.instance) $labels.apiserver }}
            {{- end }}
            died{{ with $labels.detail }}: {{ . }}{{ end }} (reason {{ $labels.reason }}{{ if not $pushed }}, log {{ $labels.apiserver }}{{ end }}).
            {{- if $labels.apiserver_provider }} Check that kubectl works. If it does not, or this repeats, send the exporter's /report to your provider.
            {{- else if eq $labels.reason "configuration" }} Undo or correct the last change to its flags and to the files that they name.
            {{- else if eq $labels.reason "etcd_unavailable" }} Check that etcd runs, has a quorum and accepts the apiserver's certificate.
            {{- else if eq $labels.reason "etcd_full" }} Compact and defragment etcd, then clear its alarm.
            {{- else if eq $labels.reason "port_in_use" }} Find the process that holds its port, with ss -ltnp.
            {{- else if eq $labels.reason "ip_allocation" }} Check etcd, then --service-cluster-ip-range.
            {{- else if eq $labels.reason "post_start_hook" }} Look for etcd and webhook errors just before the end of its log.
            {{- else if eq $labels.reason "oom_killed" }} The kernel killed it. Check its memory limit and the node's memory.
            {{- else if eq $labels.reason "out_of_memory" }} Free or add memory on the node.
            {{- else if eq $labels.reason "hung" }} It stopped answering and was then killed. Check the node's CPU, memory and disk.
            {{- else if eq $labels.reason "liveness_kill" }} It was stopped while /livez failed. Check etcd first.
            {{- else if eq $labels.reason "panic" }} Save the stack from its log, and look for a fix in a later patch release.
            {{- else }} Read how the run ended in the exporter's /report.
            {{- end }}
            {{- if eq $labels.reason "etcd_unavailable" "liveness_kill" "post_start_hook" "ip_allocation" }}
            {{- range printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="etcd_outage"}` $labels.cluster $labels.instance $labels.apiserver | query }}
            The cause: etcd member {{ .Labels.subject }} {{ .Labels.detail }}{{ end }}{{ end }}
            {{- range printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="manifest_outage"}` $labels.cluster $labels.instance $labels.apiserver | query }}
            {{ .Labels.detail }}{{ end }}
            {{- $plane := printf `{cluster=%q, control_plane=%q, control_plane!~"unknown/.*"}` $labels.cluster $labels.control_plane }}
            {{- $all := printf `apiserver_log_not_serving_seconds%s or last_over_time(apiserver_log_expected_up%[1]s[6h1s]) and on (cluster, job, instance) up == 0` $plane | query | len }}
            {{- with printf `apiserver_log_serving%s` $plane | query | len }} {{ printf `apiserver_log_serving%s == 1` $plane | query | len }} of {{ $all }} apiservers {{ if lt . $all }}are known to {{ end }}serve.{{ end }}
          runbook: docs/runbooks.md#apiserverfatal

      # The cause of this apiserver's page, as an alert of its own, so that one which comes late updates that page.
      - alert: ApiserverEtcdMemberFault
        expr: |
          max without (problem, subject, detail) (label_replace(
            apiserver_log_problem_info{problem="etcd_outage"}
            or last_over_time(apiserver_log_problem_info{problem="etcd_outage"}[15m1s]) and on (cluster, job, instance) up == 0,
            "member", "$1", "subject", "(.*)"
          )) and on (cluster, job, instance, apiserver) (
            last_over_time(apiserver_log_problem_age_seconds{problem="death", reason=~"etcd_unavailable|liveness_kill|post_start_hook|ip_allocation"}[20m1s])
              < 1200 # tunable: fatalHoldSeconds
            or last_over_time(apiserver_log_problem_duration_seconds{problem="unready"}[10m1s])
              >= 180 # tunable: unreadyFor
            or last_over_time(apiserver_log_problem_duration_seconds{problem="starting"}[10m1s])
              >= 300 # tunable: neverReadyFor
          )
        labels:
          severity: critical
        annotations:
          summary: An etcd member has kept kube-apiserver from serving.
          description: &member-fault >-
            {{ $own := printf `cluster=%q, instance=%q, apiserver=%q` $labels.cluster $labels.instance $labels.apiserver }}
            {{- $whose := printf `cluster=%q, control_plane=%q` $labels.cluster $labels.control_plane }}{{ if eq $labels.member "local" }}{{ $whose = $own }}{{ end -}}
            etcd member {{ $labels.member }}
            {{- range printf `topk(1, last_over_time(apiserver_log_etcd_member_info{%s, member=%q}[6h1s]))` $whose $labels.member | query }} on
            {{ if match "/kube-apiserver-." .Labels.apiserver }}{{ reReplaceAll ".*/kube-apiserver-" "" .Labels.apiserver }}{{ else }}{{ or .Labels.node (stripPort .Labels.instance) }}{{ end }}
            {{- end }}
            {{- range printf `topk(1, last_over_time(apiserver_log_problem_info{%s, problem=~"etcd_outage|etcd_member", reason=%q, subject=%q}[15m1s]))` $own $labels.reason $labels.member | query }}
            {{ .Labels.detail }}{{ end }}
            This was seen from {{ $labels.apiserver }}.
            {{- $plane := printf `{cluster=%q, control_plane=%q, control_plane!~"unknown/.*"}` $labels.cluster $labels.control_plane }}
            {{- $all := printf `apiserver_log_not_serving_seconds%s or last_over_time(apiserver_log_expected_up%[1]s[6h1s]) and on (cluster, job, instance) up == 0` $plane | query | len }}
            {{- with printf `apiserver_log_serving%s` $plane | query | len }} {{ printf `apiserver_log_serving%s == 1` $plane | query | len }} of {{ $all }} apiservers {{ if lt . $all }}are known to {{ end }}serve.{{ end }}
          runbook: docs/runbooks.md#apiserveretcdmemberfault

      - alert: ApiserverFatal
        expr: |
          max without (problem, subject) (
            last_over_time(apiserver_log_problem_age_seconds{problem="death", reason=~"interrupted|node_reset", apiserver_provider=""}[20m1s])
          ) < 1200 # tunable: fatalHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver died {{ if eq $labels.reason "node_reset" }}with its node{{ else }}while it was being stopped{{ end }}.
          description: >-
            {{ $labels.apiserver }}
            {{- if eq $labels.reason "node_reset" }} was running when its node lost power or was reset. Read the end of the last boot's journal.
            {{- else }} logged a fatal error after its shutdown began. Find out what stopped it, if this repeats.
            {{- end }}
          runbook: docs/runbooks.md#apiserverfatal

      # The duration holds until the apiserver stays ready, so a crash loop is one alert.
      - alert: ApiserverDown
        expr: |
          max without (problem) (last_over_time(apiserver_log_problem_duration_seconds{problem="down"}[15m1s]))
            >= 120 # tunable: downFor
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver is down.
          description: >-
            {{ $state := "" }}
            {{- range printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="down"}` $labels.cluster $labels.instance $labels.apiserver | query }}
            {{- $state = .Labels.detail }}{{ end -}}
            {{ $labels.apiserver }}
            {{- if eq $state "" }} was down when its exporter was last scraped.
            {{- else if eq $state "starting" }} was down and is starting again.
            {{- else if eq $state "unready" }} was down and is not ready yet.
            {{- else if match "^unresponsive" $state }} does not answer, though its port is open.
            {{- else if match "^stopped" $state }} is stopped.
            {{- else if match "^dead" $state }} is dead.
            {{- else }} was down, and this alert ends unless it fails again.
            {{- end }}
            {{- if $labels.apiserver_provider }} Check that kubectl works. If it does not, send the exporter's /report to your provider.
            {{- else if match "logs gone" $state }} Its logs are gone, so its pod was removed and no new one runs. Check its manifest and kubelet's log.
            {{- else if match "stopped|dead" $state }} Read how its last runs ended in the exporter's /report, and why none runs now in kubelet's or systemd's log.
            {{- else if eq $state "unresponsive" }} Check the node's CPU, memory and disk.
            {{- else }} Read how its last runs ended in the exporter's /report.
            {{- end }}
            {{- with printf `apiserver_log_failing_check{cluster=%q, instance=%q, apiserver=%q}` $labels.cluster $labels.instance $labels.apiserver | query }}
            Failing checks: {{ range $index, $series := sortByLabel "check" . }}{{ if $index }}, {{ end }}{{ $series.Labels.check }}{{ end }}.
            {{- end }}
            {{- range printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="etcd_outage"}` $labels.cluster $labels.instance $labels.apiserver | query }}
            The cause: etcd member {{ .Labels.subject }} {{ .Labels.detail }}{{ end }}
            {{- range printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="manifest_outage"}` $labels.cluster $labels.instance $labels.apiserver | query }}
            {{ .Labels.detail }}{{ end }}
            {{- $plane := printf `{cluster=%q, control_plane=%q, control_plane!~"unknown/.*"}` $labels.cluster $labels.control_plane }}
            {{- $all := printf `apiserver_log_not_serving_seconds%s or last_over_time(apiserver_log_expected_up%[1]s[6h1s]) and on (cluster, job, instance) up == 0` $plane | query | len }}
            {{- with printf `apiserver_log_serving%s` $plane | query | len }} {{ printf `apiserver_log_serving%s == 1` $plane | query | len }} of {{ $all }} apiservers {{ if lt . $all }}are known to {{ end }}serve.{{ end }}
          runbook: docs/runbooks.md#apiserverdown

      # A reboot looks the same until it takes too long. The second line is for an exporter that has come back without its
      # state and cannot tell. The rest holds the page back if Prometheus's own scrapes show that all apiservers are up.
      - alert: ApiserverLost
        expr: |
          (
            last_over_time(apiserver_log_expected_up[6h1s]) == 1 and on (cluster, job, instance) up{job="apiserver-log-exporter"} == 0
            or last_over_time(apiserver_log_expected_up[6h1s]) and on (cluster, job, instance) apiserver_log_exporter_apiservers_known == 0
          ) unless on (cluster) count by (cluster) (up{job=~"(kube-|kubernetes-)?apiservers?"} == 1)
            >= count by (cluster) (last_over_time(up{job=~"(kube-|kubernetes-)?apiservers?"}[6h1s]))
            >= count by (cluster) (last_over_time(apiserver_log_expected_up[6h1s]))
        for: 10m # tunable: lostFor
        labels:
          severity: critical
        annotations:
          summary: Nothing shows that kube-apiserver still runs.
          description: >-
            Nothing has been heard of {{ $labels.apiserver }} from the exporter on {{ $labels.instance }}.
            Check that the node is up, and then that the apiserver and the exporter run there.
            {{- $plane := printf `{cluster=%q, control_plane=%q, control_plane!~"unknown/.*"}` $labels.cluster $labels.control_plane }}
            {{- $all := printf `apiserver_log_not_serving_seconds%s or last_over_time(apiserver_log_expected_up%[1]s[6h1s]) and on (cluster, job, instance) up == 0` $plane | query | len }}
            {{- with printf `apiserver_log_serving%s` $plane | query | len }} {{ printf `apiserver_log_serving%s == 1` $plane | query | len }} of {{ $all }} apiservers {{ if lt . $all }}are known to {{ end }}serve.{{ end }}
          runbook: docs/runbooks.md#apiserverlost

      # The other members have lost its etcd too, and it did not say goodbye, so this is no broken exporter and no reboot.
      - alert: ApiserverLost
        expr: |
          last_over_time(apiserver_log_expected_up[6h1s]) == 1
          and on (cluster, job, instance) max_over_time(up{job="apiserver-log-exporter"}[1m1s]) == 0
          and on (cluster, job, instance, apiserver) (
            last_over_time(apiserver_log_etcd_member_info[6h1s]) and on (cluster, control_plane, member) label_replace(
              last_over_time(apiserver_log_problem_duration_seconds{problem="etcd_peer", reason="lost"}[1m1s]),
              "member", "$1", "subject", "(.*)"
            ) >= 240 # tunable: lostMemberFor
          )
        labels:
          severity: critical
          reason: etcd_member_lost
        annotations:
          summary: A control-plane node is lost.
          description: >-
            The node {{ if match "/kube-apiserver-." $labels.apiserver }}{{ reReplaceAll ".*/kube-apiserver-" "" $labels.apiserver }}{{ else }}{{ or $labels.node (stripPort $labels.instance) }}{{ end }}
            is lost: its exporter does not answer, and the other etcd members cannot reach its member. Check the node's power and network.
            {{- $plane := printf `{cluster=%q, control_plane=%q, control_plane!~"unknown/.*"}` $labels.cluster $labels.control_plane }}
            {{- $all := printf `apiserver_log_not_serving_seconds%s or last_over_time(apiserver_log_expected_up%[1]s[6h1s]) and on (cluster, job, instance) up == 0` $plane | query | len }}
            {{- with printf `apiserver_log_serving%s` $plane | query | len }} {{ printf `apiserver_log_serving%s == 1` $plane | query | len }} of {{ $all }} apiservers {{ if lt . $all }}are known to {{ end }}serve.{{ end }}
          runbook: docs/runbooks.md#apiserverlost

      - alert: ApiserverUnready
        expr: |
          max without (problem, subject) (label_replace(
            last_over_time(apiserver_log_problem_duration_seconds{problem="unready"}[10m1s]),
            "check", "$1", "subject", "(.*)"
          )) >= 180 # tunable: unreadyFor
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver runs, but is not ready.
          description: >-
            {{ $labels.apiserver }}
            {{- if $labels.apiserver_provider }} fails the /readyz check {{ $labels.check }}. Check that any key which encrypts the cluster's Secrets is enabled, then tell your provider.
            {{- else if eq $labels.check "unknown" }} fails /readyz and names no check. Read the end of its log.
            {{- else if eq $labels.check "shutdown" }} began to shut down and has not ended. Read kubelet's or systemd's log.
            {{- else }} fails the /readyz check {{ $labels.check }}.
            {{- if match "^etcd" $labels.check }} Check etcd's health.
            {{- else if match "^kms" $labels.check }} Check the KMS plugin.
            {{- else }} Read the check's error in its log.
            {{- end }}
            {{- end }}
            {{- range printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="etcd_outage"}` $labels.cluster $labels.instance $labels.apiserver | query }}
            The cause: etcd member {{ .Labels.subject }} {{ .Labels.detail }}{{ end }}
            {{- range printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="manifest_outage"}` $labels.cluster $labels.instance $labels.apiserver | query }}
            {{ .Labels.detail }}{{ end }}
            {{- $plane := printf `{cluster=%q, control_plane=%q, control_plane!~"unknown/.*"}` $labels.cluster $labels.control_plane }}
            {{- $all := printf `apiserver_log_not_serving_seconds%s or last_over_time(apiserver_log_expected_up%[1]s[6h1s]) and on (cluster, job, instance) up == 0` $plane | query | len }}
            {{- with printf `apiserver_log_serving%s` $plane | query | len }} {{ printf `apiserver_log_serving%s == 1` $plane | query | len }} of {{ $all }} apiservers {{ if lt . $all }}are known to {{ end }}serve.{{ end }}
          runbook: docs/runbooks.md#apiserverunready

      - alert: ApiserverCrashLooping
        expr: |
          last_over_time(apiserver_log_lost_starts[15m1s])
            >= 4 # tunable: crashLoopStarts
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver keeps restarting.
          description: >-
            {{ $labels.apiserver }} started and was stopped or killed {{ $value }} times within an hour.
            {{- if $labels.apiserver_provider }} Read how the runs ended in the exporter's /report, and send it to your provider.
            {{- else }} Read how the runs ended in the exporter's /report, and look for failed probes in kubelet's log.
            {{- end }}
            {{- range printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="manifest_outage"}` $labels.cluster $labels.instance $labels.apiserver | query }}
            {{ .Labels.detail }}{{ end }}
            {{- $plane := printf `{cluster=%q, control_plane=%q, control_plane!~"unknown/.*"}` $labels.cluster $labels.control_plane }}
            {{- $all := printf `apiserver_log_not_serving_seconds%s or last_over_time(apiserver_log_expected_up%[1]s[6h1s]) and on (cluster, job, instance) up == 0` $plane | query | len }}
            {{- with printf `apiserver_log_serving%s` $plane | query | len }} {{ printf `apiserver_log_serving%s == 1` $plane | query | len }} of {{ $all }} apiservers {{ if lt . $all }}are known to {{ end }}serve.{{ end }}
          runbook: docs/runbooks.md#apiservercrashlooping

      - alert: ApiserverUncleanExit
        expr: |
          max without (problem) (last_over_time(apiserver_log_problem_age_seconds{problem="unclean_exit"}[15m1s]))
            < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver was killed.
          description: >-
            {{ $labels.apiserver }} started again after a run that logged neither a shutdown nor a fatal error.
            {{- if $labels.apiserver_provider }} Look for a client that makes large lists, and ask your provider whether it ran out of memory.
            {{- else }} Look for an OOM kill in the kernel's log, and check the node's uptime.
            {{- end }}
          runbook: docs/runbooks.md#apiserveruncleanexit

      - alert: ApiserverNeverReady
        expr: |
          max without (problem) (last_over_time(apiserver_log_problem_duration_seconds{problem="starting"}[10m1s]))
            >= 300 # tunable: neverReadyFor
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver started but is not ready.
          description: >-
            {{ $labels.apiserver }} logged a start, and nothing since shows that it became ready.
            {{- with printf `apiserver_log_failing_check{cluster=%q, instance=%q, apiserver=%q}` $labels.cluster $labels.instance $labels.apiserver | query }}
            Failing checks: {{ range $index, $series := sortByLabel "check" . }}{{ if $index }}, {{ end }}{{ $series.Labels.check }}{{ end }}.
            {{- end }}
            {{- if $labels.apiserver_provider }} Check your webhooks and any key which encrypts the cluster's Secrets, then tell your provider.
            {{- else }} Look for etcd, KMS and "failed to list" errors in its log.
            {{- end }}
            {{- range printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="etcd_outage"}` $labels.cluster $labels.instance $labels.apiserver | query }}
            The cause: etcd member {{ .Labels.subject }} {{ .Labels.detail }}{{ end }}
            {{- range printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="manifest_outage"}` $labels.cluster $labels.instance $labels.apiserver | query }}
            {{ .Labels.detail }}{{ end }}
            {{- $plane := printf `{cluster=%q, control_plane=%q, control_plane!~"unknown/.*"}` $labels.cluster $labels.control_plane }}
            {{- $all := printf `apiserver_log_not_serving_seconds%s or last_over_time(apiserver_log_expected_up%[1]s[6h1s]) and on (cluster, job, instance) up == 0` $plane | query | len }}
            {{- with printf `apiserver_log_serving%s` $plane | query | len }} {{ printf `apiserver_log_serving%s == 1` $plane | query | len }} of {{ $all }} apiservers {{ if lt . $all }}are known to {{ end }}serve.{{ end }}
          runbook: docs/runbooks.md#apiserverneverready

      - alert: ApiserverSlowStart
        expr: |
          last_over_time(apiserver_log_recent_time_to_ready_seconds{apiserver_provider=""}[3m1s])
            > 60 # tunable: slowStartSeconds
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver was slow to become ready.
          description: >-
            {{ $labels.apiserver }} took {{ $value | humanizeDuration }} to become ready.
            Check etcd's latency, and how many objects it holds.
          runbook: docs/runbooks.md#apiserverslowstart

  - name: apiserver-log-faults
    rules:
      - alert: ApiserverWebhookFailingClosed
        expr: |
          max without (problem, subject) (label_replace(
            last_over_time(apiserver_log_problem_age_seconds{problem="webhook_closed"}[15m1s]),
            "webhook", "$1", "subject", "(.*)"
          )) < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
          mode: closed
        annotations:
          summary: An admission webhook failed, and a request was rejected.
          description: >-
            Webhook {{ $labels.webhook }} failed closed on {{ $labels.apiserver }} with reason {{ $labels.reason }}.
            {{- if eq $labels.reason "certificate" }} Check its certificate against the caBundle of its configuration.
            {{- else if eq $labels.reason "service_not_found" }} Restore its Service, or delete the configuration that was left behind.
            {{- else if eq $labels.reason "match_condition" }} Correct its matchConditions.
            {{- else if eq $labels.reason "egress" }}
            {{- if $labels.apiserver_provider }} Check any konnectivity-agent pods in kube-system, and that their nodes can reach the control plane.
            {{- else }} Check konnectivity's server and agents.
            {{- end }}
            {{- else }} Check its pods and their log, and that the control plane can reach them.
            {{- end }}
          runbook: docs/runbooks.md#apiserverwebhookfailingclosed

      # The label "reason" stays the first of the fault, so a new one pages nobody again. The text has the latest.
      - alert: ApiserverWebhookFailingClosed
        expr: |
          max without (problem, subject) (label_replace(
            last_over_time(apiserver_log_problem_duration_seconds{problem="webhook_closed"}[5m1s]),
            "webhook", "$1", "subject", "(.*)"
          )) >= 480 # tunable: sustainedFaultFor
        labels:
          severity: critical
          mode: closed
        annotations:
          summary: An admission webhook keeps failing, and requests are rejected.
          description: >-
            {{ $reason := $labels.reason }}
            {{- range printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="webhook_closed", subject=%q}` $labels.cluster $labels.instance $labels.apiserver $labels.webhook | query }}
            {{- $reason = or .Labels.detail $reason }}{{ end -}}
            Webhook {{ $labels.webhook }} keeps failing closed on {{ $labels.apiserver }} with reason {{ $reason }}.
            {{- if eq $reason "certificate" }} Check its certificate against the caBundle of its configuration.
            {{- else if eq $reason "service_not_found" }} Restore its Service, or delete the configuration that was left behind.
            {{- else if eq $reason "match_condition" }} Correct its matchConditions.
            {{- else if eq $reason "egress" }}
            {{- if $labels.apiserver_provider }} Check any konnectivity-agent pods in kube-system, and that their nodes can reach the control plane.
            {{- else }} Check konnectivity's server and agents.
            {{- end }}
            {{- else }} Check its pods and their log, and that the control plane can reach them.
            {{- end }}
            {{- $plane := printf `{cluster=%q, control_plane=%q, control_plane!~"unknown/.*"}` $labels.cluster $labels.control_plane }}
            {{- $all := printf `apiserver_log_not_serving_seconds%s or last_over_time(apiserver_log_expected_up%[1]s[6h1s]) and on (cluster, job, instance) up == 0` $plane | query | len }}
            {{- with printf `apiserver_log_serving%s` $plane | query | len }} {{ printf `apiserver_log_serving%s == 1` $plane | query | len }} of {{ $all }} apiservers {{ if lt . $all }}are known to {{ end }}serve.{{ end }}
          runbook: docs/runbooks.md#apiserverwebhookfailingclosed

      - alert: ApiserverWebhookFailingOpen
        expr: |
          max without (problem, subject) (label_replace(
            last_over_time(apiserver_log_problem_age_seconds{problem="webhook_open"}[15m1s]),
            "webhook", "$1", "subject", "(.*)"
          )) < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
          mode: open
        annotations:
          summary: An admission webhook failed, and a request went through without it.
          description: >-
            Webhook {{ $labels.webhook }} failed open on {{ $labels.apiserver }} with reason {{ $labels.reason }}.
            Check its pods, then the objects that were written without it.
          runbook: docs/runbooks.md#apiserverwebhookfailingopen

      - alert: ApiserverTLSHandshakeErrors
        expr: |
          max without (problem, subject) (label_replace(
            last_over_time(apiserver_log_problem_age_seconds{problem="tls_handshake"}[15m1s]),
            "network", "$1", "subject", "(.*)"
          )) < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: A client cannot agree on TLS with kube-apiserver.
          description: >-
            Handshakes with {{ $labels.apiserver }} from network {{ $labels.network }} failed with reason {{ $labels.reason }}.
            {{- with printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="tls_handshake", subject=%q, reason=%q}` $labels.cluster $labels.instance $labels.apiserver $labels.network $labels.reason | query }}
            {{- with (first .).Labels.detail }} Worst subnets: {{ . }}.{{ end }}{{ end }}
            {{- if eq $labels.reason "not_tls" }} Find the client or health check there that speaks plain HTTP.
            {{- else if $labels.apiserver_provider }} Check the client's TLS settings, and that its kubeconfig has the cluster's present address and CA.
            {{- else if eq $labels.reason "unsupported_version" "no_cipher" "alpn" }} Compare the client's TLS settings with --tls-min-version and --tls-cipher-suites.
            {{- else }} Check the serving certificate's dates and names, and which CA the client trusts.
            {{- end }}
          runbook: docs/runbooks.md#apiservertlshandshakeerrors

      - alert: ApiserverCannotAcceptConnections
        expr: |
          max without (problem) (last_over_time(apiserver_log_problem_age_seconds{problem="accept"}[15m1s]))
            < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver failed to accept a connection.
          description: >-
            {{ $labels.apiserver }} could not accept new connections, with reason {{ $labels.reason }}.
            {{- if $labels.apiserver_provider }} Look for a client that opens many connections, and tell your provider.
            {{- else if eq $labels.reason "file_descriptors" }} Find the client that holds the most connections, or raise the apiserver's limit on open files.
            {{- else }} Read the error in its log.
            {{- end }}
          runbook: docs/runbooks.md#apiservercannotacceptconnections

      - alert: ApiserverClientCertificateExpired
        expr: |
          max without (problem) (last_over_time(apiserver_log_problem_age_seconds{problem="client_certificate"}[15m1s]))
            < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: A client presented an expired certificate.
          description: >-
            {{ $labels.apiserver }} refused a client certificate that has expired or is not yet valid.
            {{- if $labels.apiserver_provider }} Look for an old kubeconfig, and for a node that is NotReady.
            {{- else }} Run kubeadm certs check-expiration, and look for a node that is NotReady.
            {{- end }}
          runbook: docs/runbooks.md#apiserverclientcertificateexpired

      - alert: ApiserverServingCertificateExpiring
        expr: |
          last_over_time(apiserver_log_serving_certificate_expiry_timestamp_seconds[15m1s]) - time()
            < 604800 # tunable: certificateExpirySeconds
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver's serving certificate must be renewed.
          description: >-
            The serving certificate of {{ $labels.apiserver }}
            {{ if gt $value 0.0 }}expires in {{ $value | humanizeDuration }}{{ else }}has expired{{ end }}.
            Renew it.
          runbook: docs/runbooks.md#apiserverservingcertificateexpiring

      - alert: ApiserverServingCertificateExpired
        expr: max without (problem) (last_over_time(apiserver_log_problem_duration_seconds{problem="certificate_expired"}[5m1s])) > 0
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver's serving certificate has expired.
          description: >-
            Clients refuse {{ $labels.apiserver }}, because its serving certificate has expired. Renew it.
            {{- $plane := printf `{cluster=%q, control_plane=%q, control_plane!~"unknown/.*"}` $labels.cluster $labels.control_plane }}
            {{- $all := printf `apiserver_log_not_serving_seconds%s or last_over_time(apiserver_log_expected_up%[1]s[6h1s]) and on (cluster, job, instance) up == 0` $plane | query | len }}
            {{- with printf `apiserver_log_serving%s` $plane | query | len }} {{ printf `apiserver_log_serving%s == 1` $plane | query | len }} of {{ $all }} apiservers {{ if lt . $all }}are known to {{ end }}serve.{{ end }}
          runbook: docs/runbooks.md#apiserverservingcertificateexpired

      - alert: ApiserverTLSHandshakeSurge
        expr: |
          max_over_time(apiserver_log_tls_handshake_surge[10m1s])
            > 300 # tunable: tlsSurgeHandshakes
        labels:
          severity: warning
        annotations:
          summary: Far more TLS handshakes than usual are abandoned.
          description: >-
            {{ $value }} handshakes with {{ $labels.apiserver }} ended in eof, reset or timeout within 5 minutes.
            {{- with printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="tls_surge"}` $labels.cluster $labels.instance $labels.apiserver | query }}
            {{- with (first .).Labels.detail }} Worst subnets: {{ . }}.{{ end }}{{ end }}
            {{- if $labels.apiserver_provider }} Look for a client in a retry loop, a scan or a new health check.
            {{- else }} Look for a client in a retry loop, a scan or a new health check, and check the apiserver's CPU.
            {{- end }}
          runbook: docs/runbooks.md#apiservertlshandshakesurge

      - alert: ApiserverEtcdSlow
        expr: |
          max_over_time(apiserver_log_recent_etcd_seconds[10m1s])
            > 30 # tunable: slowEtcdTotalSeconds
        labels:
          severity: warning
        annotations:
          summary: etcd answers slowly.
          description: >-
            Slow etcd calls from {{ $labels.apiserver }} added up to {{ $value | humanizeDuration }} within 5 minutes.
            {{- if $labels.apiserver_provider }} Look for a client that makes large lists or many writes. If there is none, tell your provider.
            {{- else }}
            {{- range printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="etcd_slow", detail!=""}` $labels.cluster $labels.instance $labels.apiserver | query }}
            {{ .Labels.detail }}{{ else }} Nothing shows why. Look in etcd's own metrics, and for a client that makes large lists.{{ end }}
            {{- end }}
          runbook: docs/runbooks.md#apiserveretcdslow

      # A request stays in the sum for 5 minutes, so a burst must last 10.
      - alert: ApiserverThrottling
        expr: |
          last_over_time(apiserver_log_recent_throttled_requests[5m1s])
            > 100 # tunable: throttledRequests
        for: 15m # tunable: throttlingFor
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver keeps refusing requests with 429.
          description: >-
            {{ $labels.apiserver }} answered {{ printf "%.0f" $value }} requests with 429 within 5 minutes.
            {{- with printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="throttling"}` $labels.cluster $labels.instance $labels.apiserver | query }}
            {{- with (first .).Labels.detail }} Throttled most: {{ . }}.{{ end }}{{ end }}
            Find the client that takes the most time in the dashboard's audit row, and slow it down or give it a FlowSchema of its own.
          runbook: docs/runbooks.md#apiserverthrottling

      # The exporter drops a cause when it finds a better one, so a vanished series is held only while scrapes fail.
      - alert: ApiserverEtcdMemberFault
        expr: |
          max without (problem, subject) (label_replace(
            apiserver_log_problem_age_seconds{problem="etcd_member"}
            or last_over_time(apiserver_log_problem_age_seconds{problem="etcd_member"}[3m1s]) and on (cluster, job, instance) up == 0,
            "member", "$1", "subject", "(.*)"
          )) < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: An etcd member is down, or about to fail.
          description: *member-fault
          runbook: docs/runbooks.md#apiserveretcdmemberfault

      - alert: ApiserverEtcdUnreachable
        expr: |
          max without (problem) (last_over_time(apiserver_log_problem_age_seconds{problem="etcd_unreachable", apiserver_provider=""}[15m1s]))
            < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver failed to reach etcd.
          description: >-
            {{ $labels.apiserver }} failed to reach etcd with reason {{ $labels.reason }}.
            {{- if eq $labels.reason "certificate" }} Check the dates of etcd's certificate and of the apiserver's client certificate.
            {{- else if eq $labels.reason "dns" }} Check that the names in --etcd-servers resolve.
            {{- else if eq $labels.reason "timeout" }} Run etcdctl endpoint health --cluster to find the member that is slow or down.
            {{- else }} Run etcdctl endpoint health --cluster, and bring back the members that fail.
            {{- end }}
            {{- range printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="etcd_member"}` $labels.cluster $labels.instance $labels.apiserver | query }}
            etcd member {{ .Labels.subject }} {{ .Labels.detail }}{{ end }}
          runbook: docs/runbooks.md#apiserveretcdunreachable

      # One lost member of three gives dial errors too, but requests still succeed.
      - alert: ApiserverEtcdUnreachable
        expr: |
          max without (problem) (last_over_time(apiserver_log_problem_duration_seconds{problem="etcd_unreachable"}[5m1s]))
            >= 480 # tunable: sustainedFaultFor
          and ignoring (problem, reason) last_over_time(apiserver_log_problem_duration_seconds{problem="request_timeouts"}[5m1s])
            >= 480 # tunable: sustainedFaultFor
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver cannot reach etcd, and requests time out.
          description: >-
            {{ $reason := $labels.reason }}
            {{- range printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="etcd_unreachable"}` $labels.cluster $labels.instance $labels.apiserver | query }}
            {{- $reason = or .Labels.detail $reason }}{{ end -}}
            {{ $labels.apiserver }} keeps failing to reach etcd with reason {{ $reason }}.
            {{- if $labels.apiserver_provider }} Look for a client that floods the cluster with requests, and tell your provider.
            {{- else if eq $reason "certificate" }} Check the dates of etcd's certificate and of the apiserver's client certificate.
            {{- else if eq $reason "dns" }} Check that the names in --etcd-servers resolve.
            {{- else }} Run etcdctl endpoint health --cluster, and bring back the members that fail.
            {{- end }}
            {{- $plane := printf `{cluster=%q, control_plane=%q, control_plane!~"unknown/.*"}` $labels.cluster $labels.control_plane }}
            {{- $all := printf `apiserver_log_not_serving_seconds%s or last_over_time(apiserver_log_expected_up%[1]s[6h1s]) and on (cluster, job, instance) up == 0` $plane | query | len }}
            {{- with printf `apiserver_log_serving%s` $plane | query | len }} {{ printf `apiserver_log_serving%s == 1` $plane | query | len }} of {{ $all }} apiservers {{ if lt . $all }}are known to {{ end }}serve.{{ end }}
          runbook: docs/runbooks.md#apiserveretcdunreachable

      - alert: ApiserverEtcdFull
        expr: |
          max without (problem) (last_over_time(apiserver_log_problem_age_seconds{problem="etcd_full"}[15m1s]))
            < 900 # tunable: eventHoldSeconds
        labels:
          severity: critical
        annotations:
          summary: etcd is over its quota and refuses writes.
          description: >-
            etcd refused a write from {{ $labels.apiserver }}: database space exceeded.
            {{- if $labels.apiserver_provider }} Find the objects that have piled up and stop what makes them. Delete them, or ask your provider for room if that is refused.
            {{- else }} Compact and defragment etcd, then clear its alarm.
            {{- range printf `apiserver_log_etcd_member_info{cluster=%q, instance=%q, apiserver=%q}` $labels.cluster $labels.instance $labels.apiserver | query }}
            The alarm holds for every member, among them {{ .Labels.member }} on
            {{ if match "/kube-apiserver-." .Labels.apiserver }}{{ reReplaceAll ".*/kube-apiserver-" "" .Labels.apiserver }}{{ else }}{{ or .Labels.node (stripPort .Labels.instance) }}{{ end }}.{{ end }}
            {{- end }}
            {{- $plane := printf `{cluster=%q, control_plane=%q, control_plane!~"unknown/.*"}` $labels.cluster $labels.control_plane }}
            {{- $all := printf `apiserver_log_not_serving_seconds%s or last_over_time(apiserver_log_expected_up%[1]s[6h1s]) and on (cluster, job, instance) up == 0` $plane | query | len }}
            {{- with printf `apiserver_log_serving%s` $plane | query | len }} {{ printf `apiserver_log_serving%s == 1` $plane | query | len }} of {{ $all }} apiservers {{ if lt . $all }}are known to {{ end }}serve.{{ end }}
          runbook: docs/runbooks.md#apiserveretcdfull

  # Each of these fails for a moment in an ordinary rollout, so only a lasting fault counts.
  - name: apiserver-log-dependencies
    rules:
      - alert: ApiserverDependencyFailing
        expr: |
          max without (problem, subject, reason) (label_replace(
            last_over_time(apiserver_log_problem_duration_seconds{problem="dependency", subject!~"kubelet|certificate_file"}[5m1s]),
            "dependency", "$1", "subject", "(.*)"
          )) >= 480 # tunable: sustainedFaultFor
        labels:
          severity: critical
        annotations:
          summary: A service that kube-apiserver depends on keeps failing.
          description: >-
            {{ $reason := "" }}
            {{- range printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="dependency", subject=%q}` $labels.cluster $labels.instance $labels.apiserver $labels.dependency | query }}
            {{- $reason = or .Labels.detail $reason }}{{ end -}}
            {{ $labels.apiserver }} keeps failing to call its {{ if eq $labels.dependency "kms" }}KMS plugin
            {{- else if eq $labels.dependency "egress" }}egress proxy{{ else }}{{ $labels.dependency }}{{ end }}
            {{- with $reason }}, last with reason {{ . }}{{ end }}.
            {{- if $labels.apiserver_provider }}
            {{- if eq $labels.dependency "authenticator" }} Its tokens are refused. Check any OIDC issuer that you added, then tell your provider.
            {{- else if eq $labels.dependency "kms" }} Check that the key which encrypts the cluster's Secrets is enabled, and that the cluster may use it.
            {{- else if eq $labels.dependency "egress" }} Check any konnectivity-agent pods in kube-system, and that their nodes can reach the control plane.
            {{- else }} Read the error in its log, and tell your provider.
            {{- end }}
            {{- else if eq $labels.dependency "authenticator" }} Its tokens are refused. Check the OIDC issuer or the token webhook from the node.
            {{- else if eq $labels.dependency "authorizer" }} Requests that need it are refused. Check the authorization webhook from the node.
            {{- else if eq $labels.dependency "kms" }} Encrypted resources are at risk. Check the plugin's socket and log, and do not restart the apiserver.
            {{- else if eq $labels.dependency "egress" }} Webhooks, logs and exec fail. Check konnectivity's server and agents.
            {{- else }} Read the error in its log.
            {{- end }}
            {{- $plane := printf `{cluster=%q, control_plane=%q, control_plane!~"unknown/.*"}` $labels.cluster $labels.control_plane }}
            {{- $all := printf `apiserver_log_not_serving_seconds%s or last_over_time(apiserver_log_expected_up%[1]s[6h1s]) and on (cluster, job, instance) up == 0` $plane | query | len }}
            {{- with printf `apiserver_log_serving%s` $plane | query | len }} {{ printf `apiserver_log_serving%s == 1` $plane | query | len }} of {{ $all }} apiservers {{ if lt . $all }}are known to {{ end }}serve.{{ end }}
          runbook: docs/runbooks.md#apiserverdependencyfailing

      - alert: ApiserverKubeletCallsFailing
        expr: |
          max without (problem, subject, reason) (label_replace(
            last_over_time(apiserver_log_problem_duration_seconds{problem="dependency", subject="kubelet"}[5m1s]),
            "dependency", "$1", "subject", "(.*)"
          )) >= 480 # tunable: sustainedFaultFor
        labels:
          severity: warning
        annotations:
          summary: kubectl logs and exec keep failing.
          description: >-
            {{ $reason := "" }}
            {{- range printf `apiserver_log_problem_info{cluster=%q, instance=%q, apiserver=%q, problem="dependency", subject=%q}` $labels.cluster $labels.instance $labels.apiserver $labels.dependency | query }}
            {{- $reason = or .Labels.detail $reason }}{{ end -}}
            {{ $labels.apiserver }} keeps failing to call a kubelet
            {{- with $reason }}, last with reason {{ . }}{{ end }}.
            {{- if eq $reason "egress" }}
            {{- if $labels.apiserver_provider }} Check any konnectivity-agent pods in kube-system, and that their nodes can reach the control plane.
            {{- else }} Check konnectivity's server and agents.
            {{- end }}
            {{- else }} Find the node's address in the apiserver's log, then check its port 10250 and its serving certificate.
            {{- end }}
          runbook: docs/runbooks.md#apiserverkubeletcallsfailing

      - alert: ApiserverCertificateReloadFailing
        expr: |
          max without (problem, subject, reason) (label_replace(
            last_over_time(apiserver_log_problem_duration_seconds{problem="dependency", subject="certificate_file"}[5m1s]),
            "dependency", "$1", "subject", "(.*)"
          )) >= 1800 # tunable: certificateReloadFor
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver cannot load a changed certificate file.
          description: >-
            {{ $labels.apiserver }} keeps failing to reload a certificate file. It uses the old one, and would not start again.
            {{- if $labels.apiserver_provider }} Tell your provider before you upgrade or change the cluster.
            {{- else }} Restore the file, or a key that matches it, before any restart.
            {{- end }}
          runbook: docs/runbooks.md#apiservercertificatereloadfailing

      - alert: ApiserverDecryptionFailing
        expr: |
          max without (problem) (last_over_time(apiserver_log_problem_duration_seconds{problem="decryption"}[5m1s]))
            >= 480 # tunable: sustainedFaultFor
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver cannot decrypt stored objects.
          description: >-
            {{ $labels.apiserver }} keeps failing to decrypt objects, usually Secrets.
            {{- if $labels.apiserver_provider }} Restore the key that encrypts them in your cloud's key service, or the cluster's access to it. Delete no key and no object.
            {{- else }} Restore the missing key in its encryption configuration, or bring back the KMS plugin. Delete no key and no object.
            {{- end }}
            {{- $plane := printf `{cluster=%q, control_plane=%q, control_plane!~"unknown/.*"}` $labels.cluster $labels.control_plane }}
            {{- $all := printf `apiserver_log_not_serving_seconds%s or last_over_time(apiserver_log_expected_up%[1]s[6h1s]) and on (cluster, job, instance) up == 0` $plane | query | len }}
            {{- with printf `apiserver_log_serving%s` $plane | query | len }} {{ printf `apiserver_log_serving%s == 1` $plane | query | len }} of {{ $all }} apiservers {{ if lt . $all }}are known to {{ end }}serve.{{ end }}
          runbook: docs/runbooks.md#apiserverdecryptionfailing

      - alert: ApiserverConversionWebhookFailing
        expr: |
          max without (problem, subject) (label_replace(
            last_over_time(apiserver_log_problem_duration_seconds{problem="conversion"}[5m1s]),
            "kind", "$1", "subject", "(.*)"
          )) >= 480 # tunable: sustainedFaultFor
        labels:
          severity: warning
        annotations:
          summary: A conversion webhook keeps failing, so a custom resource cannot be read.
          description: >-
            {{ $labels.apiserver }} keeps failing to convert {{ $labels.kind }}.
            Check the Service and the caBundle under spec.conversion in its CustomResourceDefinition.
          runbook: docs/runbooks.md#apiserverconversionwebhookfailing

      - alert: ApiserverAggregatedAPIFailing
        expr: |
          max without (problem, subject) (label_replace(
            last_over_time(apiserver_log_problem_duration_seconds{problem="aggregated_api"}[5m1s]),
            "apiservice", "$1", "subject", "(.*)"
          )) >= 480 # tunable: sustainedFaultFor
        labels:
          severity: warning
        annotations:
          summary: An aggregated API keeps failing.
          description: >-
            {{ $labels.apiserver }} keeps failing to call {{ $labels.apiservice }}.
            Run kubectl describe apiservice {{ $labels.apiservice }}, and check the pods behind its Service.
          runbook: docs/runbooks.md#apiserveraggregatedapifailing

      - alert: ApiserverAuditFailing
        expr: |
          max without (problem, subject) (label_replace(
            last_over_time(apiserver_log_problem_duration_seconds{problem="audit"}[5m1s]),
            "plugin", "$1", "subject", "(.*)"
          )) >= 480 # tunable: sustainedFaultFor
        labels:
          severity: warning
        annotations:
          summary: Audit events are being lost.
          description: >-
            The audit plugin {{ $labels.plugin }} of {{ $labels.apiserver }} keeps failing.
            {{- if $labels.apiserver_provider }} Tell your provider, if you rely on the audit log.
            {{- else if eq $labels.plugin "log" }} Check the disk under --audit-log-path.
            {{- else if eq $labels.plugin "webhook" }} Check the receiver that --audit-webhook-config-file names.
            {{- else }} Check that the audit webhook's receiver and the audit log's disk keep up.
            {{- end }}
          runbook: docs/runbooks.md#apiserverauditfailing

  # For information: a healthy apiserver hides TLS errors, and showing them has a risk.
  - name: apiserver-log-visibility
    rules:
      - alert: ApiserverLogSignalHidden
        expr: |
          max without (problem, subject) (label_replace(
            last_over_time(apiserver_log_problem_duration_seconds{problem="signal_hidden"}[5m1s]),
            "signal", "$1", "subject", "(.*)"
          )) >= 900 # tunable: signalFor
        labels:
          severity: info
        annotations:
          summary: kube-apiserver does not log a signal, so its metrics stay empty.
          description: >-
            {{ $labels.apiserver }} hides {{ $labels.signal }} lines. Give it -v=2, which shows everything but TLS errors.
            {{- if eq $labels.signal "tls_handshake" }} Those also need --vmodule=secure_serving=5, or -v=5 with JSON logging.
            With any --vmodule, a stalled log reader hangs every request. The same holds for -v=5.{{ end }}
          runbook: docs/runbooks.md#apiserverlogsignalhidden

      - alert: ApiserverLogSignalUnknown
        expr: |
          max without (problem, subject) (label_replace(
            last_over_time(apiserver_log_problem_duration_seconds{problem="signal_unknown"}[5m1s]),
            "signal", "$1", "subject", "(.*)"
          )) >= 900 # tunable: signalFor
        labels:
          severity: info
        annotations:
          summary: It is not known whether kube-apiserver logs a signal.
          description: >-
            The log of {{ $labels.apiserver }} holds neither its version nor a {{ $labels.signal }} line, so an empty metric proves nothing.
            Check its -v and --vmodule flags.
          runbook: docs/runbooks.md#apiserverlogsignalunknown

  - name: apiserver-log-exporter
    rules:
      - alert: ApiserverLogExporterDown
        expr: up{job="apiserver-log-exporter"} == 0
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot be scraped, so a fatal error would go unseen.
          description: >-
            Prometheus cannot scrape apiserver-log-exporter on {{ $labels.instance }}.
            Read the error on Prometheus's Targets page, and check that the node is up.
          runbook: docs/runbooks.md#apiserverlogexporterdown

      # By cluster, not by instance: replacing a node is no fault.
      - alert: ApiserverLogExporterAbsent
        expr: |
          (
            group by (cluster, job) (present_over_time(up{job="apiserver-log-exporter"}[6h1s]))
            unless group by (cluster, job) (up{job="apiserver-log-exporter"})
          )
          or on () absent(up{job="apiserver-log-exporter"})
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: Prometheus has no exporter to scrape, so a fatal error would go unseen.
          description: >-
            The job apiserver-log-exporter has no targets.
            Check that the exporter runs, and that Prometheus selects it under that job name.
          runbook: docs/runbooks.md#apiserverlogexporterabsent

      - alert: ApiserverLogExporterOutdated
        expr: |
          last_over_time(apiserver_log_exporter_build_info[3m1s])
          unless on (cluster, job, instance) last_over_time(apiserver_log_exporter_apiservers_known[3m1s])
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: The exporter is older than these rules, so an outage would go unseen.
          description: >-
            The exporter on {{ $labels.instance }} does not serve the problems that these rules read.
            Upgrade the exporter first, and the rules after it. Until then, load the rules that came with it.
          runbook: docs/runbooks.md#apiserverlogexporteroutdated

      - alert: ApiserverLogExporterNoLog
        expr: |
          max without (problem) (last_over_time(apiserver_log_problem_duration_seconds{problem="unreadable"}[3m1s]))
            >= 300 # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot read a log, so the faults in it would go unseen.
          description: >-
            A log of {{ $labels.apiserver }} on {{ $labels.instance }} is missing, unreadable or not an apiserver's.
            {{- if $labels.apiserver_provider }} Check which logs the Collector sends. The exporter's status page names the fault.
            {{- else }} Check --log.path and any --audit.path, their mounts and their permissions. The exporter's status page names the fault.
            {{- end }}
          runbook: docs/runbooks.md#apiserverlogexporternolog

      - alert: ApiserverLogExporterProbeFailing
        expr: last_over_time(apiserver_log_exporter_probe_reached[3m1s]) == 0
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: The probe does not reach its apiserver, so a hang or a kill would go unseen.
          description: "The exporter on {{ $labels.instance }} does not reach its apiserver at {{ $labels.url }}. Check --probe.url."
          runbook: docs/runbooks.md#apiserverlogexporterprobefailing

      - alert: ApiserverLogExporterBehind
        expr: |
          last_over_time(apiserver_log_exporter_lag_bytes[3m1s])
            > 10485760 # tunable: lagBytes
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: The exporter is behind the log, so alerts come late.
          description: >-
            {{ $value | humanize1024 }}B of the log of {{ $labels.apiserver }} are unread.
            Unless the lag is falling, raise the exporter's CPU limit, or send it less of the log.
          runbook: docs/runbooks.md#apiserverlogexporterbehind

      - alert: ApiserverLogExporterOverflowing
        expr: |
          max without (problem, subject) (label_replace(
            last_over_time(apiserver_log_problem_age_seconds{problem="overflow"}[15m1s]),
            "metric", "$1", "subject", "(.*)"
          )) < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: A metric reached its series limit.
          description: >-
            New label values of {{ $labels.metric }} for {{ $labels.apiserver }} are counted as __overflow__.
            Raise limits.series_per_metric, or shorten the subnet prefixes if it is TLS errors.
            If the exporter follows many apiservers, check limits.series too.
          runbook: docs/runbooks.md#apiserverlogexporteroverflowing

      - alert: ApiserverLogExporterIgnoringApiservers
        expr: last_over_time(apiserver_log_exporter_apiservers_ignored[3m1s]) > 0
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: The exporter found more apiservers than its limit allows.
          description: >-
            {{ $value }} apiservers on {{ $labels.instance }} are not followed.
            Narrow --log.path, or raise limits.apiservers.
          runbook: docs/runbooks.md#apiserverlogexporterignoringapiservers

      - alert: ApiserverLogExporterLostLines
        expr: |
          max without (problem) (last_over_time(apiserver_log_problem_age_seconds{problem="lost_lines"}[15m1s]))
            < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: Part of a log was gone before the exporter read it.
          description: >-
            Events from {{ $labels.apiserver }} may be missing.
            {{- if $labels.apiserver_provider }} Read the exporter's log, and check its volume.
            {{- else }} Raise kubelet's containerLogMaxSize or containerLogMaxFiles, or --audit-log-maxbackup for an audit log, unless the node was reset.
            {{- end }}
          runbook: docs/runbooks.md#apiserverlogexporterlostlines

      # A log that hangs is ApiserverLogExporterNoLog's, which names its apiserver.
      - alert: ApiserverLogExporterFileHung
        expr: last_over_time(apiserver_log_exporter_file_hung{file!="log"}[3m1s]) == 1
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: A file that the exporter needs does not answer.
          description: >-
            The {{ $labels.file }} file of the exporter on {{ $labels.instance }} hangs.
            Check that file's disk or mount. Do not restart the exporter, which reads no log until it has read all its own files.
          runbook: docs/runbooks.md#apiserverlogexporterfilehung

      - alert: ApiserverLogExporterStateNotSaved
        expr: |
          last_over_time(apiserver_log_exporter_state_save_errors_total[4m1s]) > min_over_time(apiserver_log_exporter_state_save_errors_total[4m1s])
          unless ignoring (file) last_over_time(apiserver_log_exporter_file_hung{file="state"}[3m1s]) == 1
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot save its state.
          description: >-
            The exporter on {{ $labels.instance }} keeps failing to write to --state.dir.
            Check that directory's free space and owner.
          runbook: docs/runbooks.md#apiserverlogexporterstatenotsaved

      - alert: ApiserverLogExporterConfigRejected
        expr: last_over_time(apiserver_log_exporter_config_last_reload_successful[3m1s]) == 0
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: The exporter rejected its new configuration.
          description: >-
            The exporter on {{ $labels.instance }} still runs its old configuration, and would not start again.
            Correct the error that its log names, then send it SIGHUP.
          runbook: docs/runbooks.md#apiserverlogexporterconfigrejected

  # Nothing here has a series unless the exporter takes pushed logs.
  - name: apiserver-log-pushed
    rules:
      # By lines, not by requests: a Collector that sends only other components' logs gets 200 too.
      - alert: ApiserverLogExporterNothingPushed
        expr: |
          group without (code) (last_over_time(apiserver_log_exporter_otlp_requests_total[3m1s]))
          unless on (cluster, job, instance) (
            last_over_time(apiserver_log_exporter_last_record_timestamp_seconds[3m1s])
              > min_over_time(apiserver_log_exporter_last_record_timestamp_seconds[3m1s])
            and ignoring (provider) last_over_time(apiserver_log_exporter_delivery_delay_seconds[3m1s])
          )
        for: 30m # tunable: nothingPushedFor
        labels:
          severity: warning
        annotations:
          summary: No apiserver's log is being pushed, so a fatal error would go unseen.
          description: >-
            The exporter {{ $labels.instance }} gets no new line of any apiserver.
            Check that the Collector runs and reaches it, and that the cluster still exports its apiserver's log.
          runbook: docs/runbooks.md#apiserverlogexporternothingpushed

      # A sender tries again after a 503, and after none of these.
      - alert: ApiserverLogExporterPushRefused
        expr: |
          last_over_time(apiserver_log_exporter_otlp_requests_total{code!~"200|503"}[15m1s])
            - min_over_time(apiserver_log_exporter_otlp_requests_total{code!~"200|503"}[15m1s]) > 0
        labels:
          severity: warning
        annotations:
          summary: The exporter refused pushed logs, and their lines are lost.
          description: >-
            The exporter {{ $labels.instance }} answered a push with {{ $labels.code }}.
            {{- if eq $labels.code "401" }} Correct the Collector's user and password.
            {{- else if eq $labels.code "413" }} Make the Collector's batches smaller.
            {{- else }} Read the cause in the Collector's log.
            {{- end }}
          runbook: docs/runbooks.md#apiserverlogexporterpushrefused

      - alert: ApiserverLogExporterDroppingLines
        expr: |
          last_over_time(apiserver_log_exporter_otlp_dropped_lines_total{reason="apiserver_limit"}[15m1s])
            - min_over_time(apiserver_log_exporter_otlp_dropped_lines_total{reason="apiserver_limit"}[15m1s]) > 0
        labels:
          severity: warning
        annotations:
          summary: Pushed lines are dropped, because there are more apiservers than the limit allows.
          description: >-
            The exporter {{ $labels.instance }} dropped the lines of an apiserver for which it has no room.
            Raise limits.apiservers.
          runbook: docs/runbooks.md#apiserverlogexporterdroppinglines

      # Clouds promise no order, so a few late lines are normal. One burst leaves the range before the wait ends.
      - alert: ApiserverLogExporterLateLines
        expr: |
          sum without (provider) (
            last_over_time(apiserver_log_exporter_late_lines_total[15m1s]) - min_over_time(apiserver_log_exporter_late_lines_total[15m1s])
          ) / (
            sum without (level) (last_over_time(apiserver_log_records_total[15m1s]) - min_over_time(apiserver_log_records_total[15m1s])) > 0
          ) > 0.1 # tunable: lateLinesRatio
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: Pushed lines keep coming out of order, which delays alerts.
          description: >-
            {{ $value | humanizePercentage }} of the lines of {{ $labels.apiserver }} came after later ones.
            Give the Collector's sending_queue one consumer, or raise --otlp.order-window.
          runbook: docs/runbooks.md#apiserverlogexporterlatelines

      # The gauge remembers a backlog for up to 30 minutes, which the wait outlasts.
      - alert: ApiserverLogExporterDeliveryLate
        expr: |
          max without (provider) (last_over_time(apiserver_log_exporter_delivery_delay_seconds[3m1s]))
            > 3600 # tunable: maxDelaySeconds
        for: 45m
        labels:
          severity: warning
        annotations:
          summary: Pushed lines come too late to raise alerts.
          description: >-
            Lines of {{ $labels.apiserver }} take up to {{ $value | humanizeDuration }} to arrive.
            Look for a backlog in the Collector's queue and in the cloud's, unless the delay is falling.
          runbook: docs/runbooks.md#apiserverlogexporterdeliverylate
