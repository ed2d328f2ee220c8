# Alerts for apiserver-log-exporter. docs/alerts.md explains them, and
# docs/runbooks.md says what to do when one fires.
#
# Tuning: a line that ends in "VALUE # tunable: NAME" holds a threshold. VALUE is
# one word, a number or a duration. To change it, replace every match of
#
#     \S+( # tunable: NAME\n)
#
# in this file's text, before parsing it as YAML. The Helm chart does that. A NAME
# that ends in "For" takes a duration such as 5m; the others take a number.
#
# The scrape job must be named apiserver-log-exporter. Target labels, such as
# cluster, pass through to the alerts.
#
# Events are dated by the log, so a first event fires and an old one does not.
# Series are read through *_over_time, so a failed scrape resolves nothing. An event's
# time is its highest value of 3 minutes, else its last: a dip while a log is read again
# resolves nothing, and a time that a wrong clock gave is forgotten once it is set right.
#
# A pushed line comes late, so its event also counts from its arrival, and its state can be
# in doubt: the last group records both. An apiserver is managed if the label "provider" of
# its delivery delay names a cloud. It then gets other advice, or no alert.
#
# Three habits give the same answers on Prometheus 2, Prometheus 3 and VictoriaMetrics:
# - A range has one second to spare, because only Prometheus 2 includes its first instant.
# - A recording rule stands below the rules that read it. They then get the previous
#   evaluation's result everywhere, as they must on vmalert.
# - There is no changes() or increase(), in which VictoriaMetrics counts a series' birth.
groups:
  - name: apiserver-log-lifecycle
    rules:
      # Every reason holds by itself: a later "interrupted" cannot resolve a page. The detail is that of the
      # latest scrape. While scrapes fail or a log is read again, it is the one that fires. Else there is none.
      - alert: ApiserverFatal
        expr: |
          time() - (
            group without (message) (
              timestamp(apiserver_log_last_fatal_info)
                >= ignoring (detail, message) group_left timestamp(apiserver_log_last_fatal_timestamp_seconds)
              and ignoring (detail, message) apiserver_log_last_fatal_timestamp_seconds
                >= max_over_time(apiserver_log_last_fatal_timestamp_seconds[3m1s])
            )
            or ignoring (detail) group without (message) (last_over_time(apiserver_log_last_fatal_info[1h1s]))
              and on (instance, apiserver, reason, detail) ALERTS{alertname="ApiserverFatal", alertstate="firing"}
            or ignoring (detail) group without () (last_over_time(apiserver_log_last_fatal_timestamp_seconds[1h1s]))
          ) * ignoring (detail) group_left () max without (event) (
            max_over_time(apiserver_log_last_fatal_timestamp_seconds{reason!~"interrupted|node_reset"}[3m1s])
            or last_over_time(apiserver_log_last_fatal_timestamp_seconds{reason!~"interrupted|node_reset"}[1h1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="fatal", reason!~"interrupted|node_reset"}[1h1s])
          ) < 1200 # tunable: fatalHoldSeconds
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
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Check that kubectl works. If it does not, or this repeats, send the exporter's /report to your provider.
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
          runbook: docs/runbooks.md#apiserverfatal

      - alert: ApiserverFatal
        expr: |
          time() - max without (event) (
            max_over_time(apiserver_log_last_fatal_timestamp_seconds{reason=~"interrupted|node_reset"}[3m1s])
            or last_over_time(apiserver_log_last_fatal_timestamp_seconds{reason=~"interrupted|node_reset"}[1h1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="fatal", reason=~"interrupted|node_reset"}[1h1s])
          ) < 1200 # tunable: fatalHoldSeconds
          unless ignoring (reason, provider) last_over_time(apiserver_log_exporter_delivery_delay_seconds{provider!="other"}[1h1s])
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

      # The value is the state, so that the text can follow it while the labels stay: 0 ready or unknown,
      # 1 starting, 2 unready, 3 unresponsive, 4 stopped, 5 dead, and 6 stopped or 7 dead with no log left.
      # The wait outlasts a lost exporter by only a minute, or a planned reboot would page. Once it
      # fires, it holds until the apiserver stays ready, so a crash loop is one alert. "group by"
      # is for a cluster label that was added to the alert, which the series then lack.
      - alert: ApiserverDown
        expr: |
          max without (state) (
            last_over_time(apiserver_log_state{state="starting"}[15m1s])
            or 2 * last_over_time(apiserver_log_state{state="unready"}[15m1s])
            or 3 * last_over_time(apiserver_log_state{state="unresponsive"}[15m1s])
            or 6 * last_over_time(apiserver_log_state{state="stopped"}[15m1s])
              and ignoring (state) last_over_time(apiserver_log_exporter_files_open[15m1s]) == 0
            or 7 * last_over_time(apiserver_log_state{state="dead"}[15m1s])
              and ignoring (state) last_over_time(apiserver_log_exporter_files_open[15m1s]) == 0
            or 4 * last_over_time(apiserver_log_state{state="stopped"}[15m1s])
            or 5 * last_over_time(apiserver_log_state{state="dead"}[15m1s])
            or 0 * last_over_time(apiserver_log_state[15m1s])
          )
          and ignoring (state) (
            (
              apiserver_log_state{state=~"unresponsive|stopped|dead"} == 1
              or last_over_time(apiserver_log_state{state=~"unresponsive|stopped|dead"}[1m1s]) == 1
            ) unless ignoring (state) apiserver:apiserver_log_state_in_doubt:bool
            or (
              last_over_time(apiserver_log_state{state=~"starting|unready|unresponsive|stopped|dead"}[15m1s]) == 1
              or time() - last_over_time(apiserver:apiserver_log_last_outage_timestamp_seconds:max[1h1s])
                < 120 # tunable: recoverySeconds
            ) and on (cluster, instance, apiserver) (
              ALERTS{alertname="ApiserverDown", alertstate="firing"}
              or group by (instance, apiserver) (ALERTS{alertname="ApiserverDown", alertstate="firing"})
            )
          )
        for: 2m # tunable: downFor
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver is down.
          description: >-
            {{ $labels.apiserver }}
            {{- if eq $value 0.0 }} was down, and this alert ends unless it fails again.
            {{- else if eq $value 1.0 }} was down and is starting again.
            {{- else if eq $value 2.0 }} was down and is not ready yet.
            {{- else if eq $value 3.0 }} does not answer, though its port is open.
            {{- else if eq $value 4.0 6.0 }} is stopped.
            {{- else }} is dead.
            {{- end }}
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Check that kubectl works. If it does not, send the exporter's /report to your provider.
            {{- else if ge $value 6.0 }} Its logs are gone, so its pod was removed and no new one runs. Check its manifest and kubelet's log.
            {{- else if ge $value 4.0 }} Read how its last runs ended in the exporter's /report, and why none runs now in kubelet's or systemd's log.
            {{- else if eq $value 3.0 }} Check the node's CPU, memory and disk.
            {{- else }} Read how its last runs ended in the exporter's /report.
            {{- end }}
            {{- with printf `apiserver_log_failing_check{cluster=%q, instance=%q, apiserver=%q}` $labels.cluster $labels.instance $labels.apiserver | query }}
            Failing checks: {{ range $index, $series := sortByLabel "check" . }}{{ if $index }}, {{ end }}{{ $series.Labels.check }}{{ end }}.
            {{- end }}
          runbook: docs/runbooks.md#apiserverdown

      # A check counts for 2 minutes after it last failed, and no answer counts as unready, so a fault
      # that changes its form still pages. A drain can be long by design, so it gets 2 more minutes.
      - alert: ApiserverUnready
        expr: |
          (
            last_over_time(apiserver_log_failing_check{check!="shutdown"}[2m1s])
            or last_over_time(apiserver_log_failing_check[1m1s]) and last_over_time(apiserver_log_failing_check[1m1s] offset 2m)
            or label_replace(group without (state) (last_over_time(apiserver_log_state[2m1s])), "check", "unknown", "", "")
              unless ignoring (check) last_over_time(apiserver_log_failing_check[2m1s])
          )
          and ignoring (check, state) last_over_time(apiserver_log_state{state=~"unready|unresponsive"}[2m1s]) == 1
          and ignoring (check, state) max_over_time(apiserver_log_state{state="unready"}[2m1s]) == 1
          unless ignoring (check) apiserver:apiserver_log_state_in_doubt:bool
        for: 3m # tunable: unreadyFor
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver runs, but is not ready.
          description: >-
            {{ $labels.apiserver }}
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            fails the /readyz check {{ $labels.check }}. Check that any key which encrypts the cluster's Secrets is enabled, then tell your provider.
            {{- else if eq $labels.check "unknown" }} fails /readyz and names no check. Read the end of its log.
            {{- else if eq $labels.check "shutdown" }} began to shut down and has not ended. Read kubelet's or systemd's log.
            {{- else }} fails the /readyz check {{ $labels.check }}.
            {{- if match "^etcd" $labels.check }} Check etcd's health.
            {{- else if match "^kms" $labels.check }} Check the KMS plugin.
            {{- else }} Read the check's error in its log.
            {{- end }}
            {{- end }}
          runbook: docs/runbooks.md#apiserverunready

      # The last line gives a loop 12 minutes from start to start, which outlasts kubelet's slowest cycle
      # (startup probe, grace, back-off). The one before keeps a loop that had given up from paging at its repair.
      - alert: ApiserverCrashLooping
        expr: |
          count without (start) (
            last_over_time(apiserver:apiserver_log_lost_start_timestamp_seconds:each[1h1s]) > time() - 3600
            or last_over_time(apiserver:apiserver_log_lost_start_timestamp_seconds:each[1h1s])
              > ignoring (start) group_left () time() - 3600 - apiserver:apiserver_log_delivery_delay_seconds:capped
          ) >= 4 # tunable: crashLoopStarts
          and max without (start) (last_over_time(apiserver:apiserver_log_lost_start_timestamp_seconds:each[1h1s]))
            > last_over_time(apiserver:apiserver_log_recent_start_timestamp_seconds:max[1h1s]) - 720
          and max without (event) (
            last_over_time(apiserver:apiserver_log_recent_start_timestamp_seconds:max[1h1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="start"}[1h1s])
          ) > time() - 720
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver keeps restarting.
          description: >-
            {{ $labels.apiserver }} started and was stopped or killed {{ $value }} times within an hour.
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Read how the runs ended in the exporter's /report, and send it to your provider.
            {{- else }} Read how the runs ended in the exporter's /report, and look for failed probes in kubelet's log.
            {{- end }}
          runbook: docs/runbooks.md#apiservercrashlooping

      # An event belongs to a death if it came before a later run was ready, and before the death's alert ended.
      # An alert that already fires goes on, because a death is no reason to report it resolved.
      - alert: ApiserverUncleanExit
        expr: |
          time() - max without (event) (
            max_over_time(apiserver_log_last_unclean_exit_timestamp_seconds[3m1s])
            or last_over_time(apiserver_log_last_unclean_exit_timestamp_seconds[1h1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="unclean_exit"}[1h1s])
          ) < 900 # tunable: eventHoldSeconds
          unless (
            max_over_time(apiserver_log_last_unclean_exit_timestamp_seconds[20m1s]) <= max without (reason) (
              apiserver:apiserver_log_mended_timestamp_seconds:min >= max_over_time(apiserver_log_last_fatal_timestamp_seconds{reason!="interrupted"}[20m1s])
              or max_over_time(apiserver_log_last_fatal_timestamp_seconds{reason!="interrupted"}[20m1s])
                + 1200 # tunable: fatalHoldSeconds
            )
            unless on (instance, apiserver) ALERTS{alertname="ApiserverUncleanExit", alertstate="firing"}
          )
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver was killed.
          description: >-
            {{ $labels.apiserver }} started again after a run that logged neither a shutdown nor a fatal error.
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Look for a client that makes large lists, and ask your provider whether it ran out of memory.
            {{- else }} Look for an OOM kill in the kernel's log, and check the node's uptime.
            {{- end }}
          runbook: docs/runbooks.md#apiserveruncleanexit

      # A short stop between two starts counts as starting, because that is what a failed startup probe looks like.
      # With only the log's silence as evidence, a start counts for an hour, so that an old log which lacks the
      # line for ready does not page.
      - alert: ApiserverNeverReady
        expr: |
          max without (state) (
            last_over_time(apiserver_log_state{state="starting"}[3m1s]) == 1
            or last_over_time(apiserver_log_state{state=~"unready|unresponsive|stopped|dead"}[3m1s]) == 1
              and ignoring (state) max_over_time(apiserver_log_state{state="starting"}[2m1s]) == 1
          )
          and ignoring (state, check, event) (
            last_over_time(apiserver_log_last_start_timestamp_seconds[3m1s]) > time() - 3600
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="start"}[1h1s])
            or last_over_time(apiserver_log_failing_check[3m1s])
            or last_over_time(apiserver_log_state[3m1s])
              and on (cluster, job, instance) last_over_time(apiserver_log_exporter_probe_reached[3m1s]) == 1
          )
          unless apiserver:apiserver_log_unmended_death_timestamp_seconds:max
          unless apiserver:apiserver_log_state_in_doubt:bool
        for: 5m # tunable: neverReadyFor
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver started but is not ready.
          description: >-
            {{ $labels.apiserver }} logged a start, and nothing since shows that it became ready.
            {{- with printf `apiserver_log_failing_check{cluster=%q, instance=%q, apiserver=%q}` $labels.cluster $labels.instance $labels.apiserver | query }}
            Failing checks: {{ range $index, $series := sortByLabel "check" . }}{{ if $index }}, {{ end }}{{ $series.Labels.check }}{{ end }}.
            {{- end }}
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Check your webhooks and any key which encrypts the cluster's Secrets, then tell your provider.
            {{- else }} Look for etcd, KMS and "failed to list" errors in its log.
            {{- end }}
          runbook: docs/runbooks.md#apiserverneverready

      - alert: ApiserverSlowStart
        expr: |
          last_over_time(apiserver:apiserver_log_recent_time_to_ready_seconds:max[3m1s])
            > 60 # tunable: slowStartSeconds
          unless ignoring (provider) last_over_time(apiserver_log_exporter_delivery_delay_seconds{provider!="other"}[1h1s])
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver was slow to become ready.
          description: >-
            {{ $labels.apiserver }} took {{ $value | humanizeDuration }} to become ready.
            Check etcd's latency, and how many objects it holds.
          runbook: docs/runbooks.md#apiserverslowstart

      # When it was last not ready, by Prometheus's clock. It outlasts a lost exporter by 15 minutes.
      - record: apiserver:apiserver_log_last_outage_timestamp_seconds:max
        expr: |
          time() * max without (state) (
            last_over_time(apiserver_log_state{state=~"starting|unready|unresponsive|stopped|dead"}[15m1s]) == 1
          )

      # The starts whose runs have ended, less those that belong to a death. The latest start
      # is not among them while it runs, so the one that ends a crash loop adds nothing.
      # The half second allows for VictoriaMetrics, which rounds what it stores.
      - record: apiserver:apiserver_log_lost_start_timestamp_seconds:each
        expr: |
          last_over_time(apiserver:apiserver_log_start_timestamp_seconds:each[1h1s]) < ignoring (start) group_left () (
            apiserver_log_last_start_timestamp_seconds + 0.5 and ignoring (state) apiserver_log_state{state=~"stopped|dead"} == 1
            or apiserver_log_last_start_timestamp_seconds - 0.5
          )
          unless last_over_time(apiserver:apiserver_log_start_timestamp_seconds:each[1h1s]) <= ignoring (start) group_left () max without (reason) (
            apiserver:apiserver_log_mended_timestamp_seconds:min >= max_over_time(apiserver_log_last_fatal_timestamp_seconds{reason!~"interrupted|node_reset"}[20m1s])
            or max_over_time(apiserver_log_last_fatal_timestamp_seconds{reason!~"interrupted|node_reset"}[20m1s])
              + 1200 # tunable: fatalHoldSeconds
          )

      # One series for each start, so that reading a log again counts none twice.
      - record: apiserver:apiserver_log_start_timestamp_seconds:each
        expr: |
          count_values without () ("start", apiserver_log_last_start_timestamp_seconds > time() - 3600)
            * ignoring (start) group_left () apiserver_log_last_start_timestamp_seconds

      # Only rises, so reading a log again resolves nothing.
      - record: apiserver:apiserver_log_recent_start_timestamp_seconds:max
        expr: |
          max_over_time(apiserver_log_last_start_timestamp_seconds[10m1s]) > time() - 600
          or max_over_time(apiserver_log_last_start_timestamp_seconds[10m1s])
            and ignoring (event) last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="start"}[10m1s])

      # Joined before the hold, or a new start would be blamed for the last one's time.
      - record: apiserver:apiserver_log_recent_time_to_ready_seconds:max
        expr: |
          max without (milestone) (apiserver_log_startup_milestone_seconds{milestone="ready"})
          and max without (event) (
            apiserver_log_last_start_timestamp_seconds
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="start"}[1h1s])
          ) > time() - 1800

      # No alert reads this. It is released, so users' own queries may.
      - record: apiserver:apiserver_log_starting:bool
        expr: max without (state) (apiserver_log_state{state="starting"})

      # A death that pages, for as long as no later run has been ready.
      - record: apiserver:apiserver_log_unmended_death_timestamp_seconds:max
        expr: |
          max without (reason) (
            max_over_time(apiserver_log_last_fatal_timestamp_seconds{reason!~"interrupted|node_reset"}[20m1s])
            and max without (event) (
              max_over_time(apiserver_log_last_fatal_timestamp_seconds[20m1s])
              or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="fatal"}[1h1s])
            ) > time() - 1200 # tunable: fatalHoldSeconds
            unless apiserver:apiserver_log_mended_timestamp_seconds:min >= max_over_time(apiserver_log_last_fatal_timestamp_seconds[20m1s])
          )

      # When a run was first ready after the latest death of each reason, if that death's alert still fired then.
      - record: apiserver:apiserver_log_mended_timestamp_seconds:min
        expr: |
          last_over_time(apiserver:apiserver_log_mended_timestamp_seconds:min[1h1s])
            >= max_over_time(apiserver_log_last_fatal_timestamp_seconds[20m1s])
          or (
            apiserver_log_last_start_timestamp_seconds + ignoring (milestone) apiserver_log_startup_milestone_seconds{milestone="ready"}
          ) > ignoring (reason) group_right () max_over_time(apiserver_log_last_fatal_timestamp_seconds[20m1s])
            < max_over_time(apiserver_log_last_fatal_timestamp_seconds[20m1s])
              + 1200 # tunable: fatalHoldSeconds

  - name: apiserver-log-faults
    rules:
      - alert: ApiserverWebhookFailingClosed
        expr: |
          time() - max without (event) (
            max_over_time(apiserver_log_last_webhook_failure_timestamp_seconds{mode="closed"}[3m1s])
            or last_over_time(apiserver_log_last_webhook_failure_timestamp_seconds{mode="closed"}[1h1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="webhook_failure", mode="closed"}[1h1s])
          ) < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: An admission webhook failed, and a request was rejected.
          description: >-
            Webhook {{ $labels.webhook }} failed closed on {{ $labels.apiserver }} with reason {{ $labels.reason }}.
            {{- if eq $labels.reason "certificate" }} Check its certificate against the caBundle of its configuration.
            {{- else if eq $labels.reason "service_not_found" }} Restore its Service, or delete the configuration that was left behind.
            {{- else if eq $labels.reason "match_condition" }} Correct its matchConditions.
            {{- else if eq $labels.reason "egress" }}
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Check any konnectivity-agent pods in kube-system, and that their nodes can reach the control plane.
            {{- else }} Check konnectivity's server and agents.
            {{- end }}
            {{- else }} Check its pods and their log, and that the control plane can reach them.
            {{- end }}
          runbook: docs/runbooks.md#apiserverwebhookfailingclosed

      # The 3-minute hold counts towards "for", so failures must span 5 minutes. A rollout's do not.
      - alert: ApiserverWebhookFailingClosed
        expr: |
          time() - max without (event) (
            max_over_time(apiserver_log_last_webhook_failure_timestamp_seconds{mode="closed"}[3m1s])
            or last_over_time(apiserver_log_last_webhook_failure_timestamp_seconds{mode="closed"}[1h1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="webhook_failure", mode="closed"}[1h1s])
          ) < 180
        for: 8m # tunable: sustainedFaultFor
        labels:
          severity: critical
        annotations:
          summary: An admission webhook keeps failing, and requests are rejected.
          description: >-
            Webhook {{ $labels.webhook }} keeps failing closed on {{ $labels.apiserver }} with reason {{ $labels.reason }}.
            {{- if eq $labels.reason "certificate" }} Check its certificate against the caBundle of its configuration.
            {{- else if eq $labels.reason "service_not_found" }} Restore its Service, or delete the configuration that was left behind.
            {{- else if eq $labels.reason "match_condition" }} Correct its matchConditions.
            {{- else if eq $labels.reason "egress" }}
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Check any konnectivity-agent pods in kube-system, and that their nodes can reach the control plane.
            {{- else }} Check konnectivity's server and agents.
            {{- end }}
            {{- else }} Check its pods and their log, and that the control plane can reach them.
            {{- end }}
          runbook: docs/runbooks.md#apiserverwebhookfailingclosed

      - alert: ApiserverWebhookFailingOpen
        expr: |
          time() - max without (event) (
            max_over_time(apiserver_log_last_webhook_failure_timestamp_seconds{mode="open"}[3m1s])
            or last_over_time(apiserver_log_last_webhook_failure_timestamp_seconds{mode="open"}[1h1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="webhook_failure", mode="open"}[1h1s])
          ) < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: An admission webhook failed, and a request went through without it.
          description: >-
            Webhook {{ $labels.webhook }} failed open on {{ $labels.apiserver }} with reason {{ $labels.reason }}.
            Check its pods, then the objects that were written without it.
          runbook: docs/runbooks.md#apiserverwebhookfailingopen

      # A TCP health check ends in eof, reset or timeout.
      - alert: ApiserverTLSHandshakeErrors
        expr: |
          time() - max without (event) (
            max_over_time(apiserver_log_last_tls_handshake_error_timestamp_seconds{reason!~"eof|reset|timeout"}[3m1s])
            or last_over_time(apiserver_log_last_tls_handshake_error_timestamp_seconds{reason!~"eof|reset|timeout"}[1h1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="tls_handshake_error", reason!~"eof|reset|timeout"}[1h1s])
          ) < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: A client cannot agree on TLS with kube-apiserver.
          description: >-
            Handshakes with {{ $labels.apiserver }} from network {{ $labels.network }} failed with reason {{ $labels.reason }}.
            {{- $errors := printf `apiserver_log_tls_handshake_errors_total{cluster=%q, instance=%q, apiserver=%q, network=%q, reason=%q}` $labels.cluster $labels.instance $labels.apiserver $labels.network $labels.reason }}
            {{- with printf `sort_desc(topk(3, sum by (subnet) (%[1]s - (last_over_time(%[1]s[5m1s] offset 15m) <= %[1]s) or %[1]s) > 0))` $errors | query }}
            Worst subnets: {{ range $index, $series := . }}{{ if $index }}, {{ end }}{{ $series.Labels.subnet }}{{ end }}.
            {{- end }}
            {{- if eq $labels.reason "not_tls" }} Find the client or health check there that speaks plain HTTP.
            {{- else if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Check the client's TLS settings, and that its kubeconfig has the cluster's present address and CA.
            {{- else if eq $labels.reason "unsupported_version" "no_cipher" "alpn" }} Compare the client's TLS settings with --tls-min-version and --tls-cipher-suites.
            {{- else }} Check the serving certificate's dates and names, and which CA the client trusts.
            {{- end }}
          runbook: docs/runbooks.md#apiservertlshandshakeerrors

      - alert: ApiserverCannotAcceptConnections
        expr: |
          time() - max without (event) (
            max_over_time(apiserver_log_last_accept_error_timestamp_seconds[3m1s])
            or last_over_time(apiserver_log_last_accept_error_timestamp_seconds[1h1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="accept_error"}[1h1s])
          ) < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver failed to accept a connection.
          description: >-
            {{ $labels.apiserver }} could not accept new connections, with reason {{ $labels.reason }}.
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Look for a client that opens many connections, and tell your provider.
            {{- else if eq $labels.reason "file_descriptors" }} Find the client that holds the most connections, or raise the apiserver's limit on open files.
            {{- else }} Read the error in its log.
            {{- end }}
          runbook: docs/runbooks.md#apiservercannotacceptconnections

      - alert: ApiserverClientCertificateExpired
        expr: |
          time() - max without (event) (
            max_over_time(apiserver_log_last_authentication_failure_timestamp_seconds{reason="certificate_expired"}[3m1s])
            or last_over_time(apiserver_log_last_authentication_failure_timestamp_seconds{reason="certificate_expired"}[1h1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="authentication_failure", reason="certificate_expired"}[1h1s])
          ) < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: A client presented an expired certificate.
          description: >-
            {{ $labels.apiserver }} refused a client certificate that has expired or is not yet valid.
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Look for an old kubeconfig, and for a node that is NotReady.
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

      # Health checks are steady, so they are part of the baseline at any rate.
      - alert: ApiserverTLSHandshakeSurge
        expr: |
          max_over_time(apiserver:apiserver_log_abandoned_tls_handshakes:increase5m[10m1s])
            > 300 # tunable: tlsSurgeHandshakes
            > 5 * quantile_over_time(0.75, apiserver:apiserver_log_abandoned_tls_handshakes:increase5m[2h1s])
        labels:
          severity: warning
        annotations:
          summary: Far more TLS handshakes than usual are abandoned.
          description: >-
            {{ $value }} handshakes with {{ $labels.apiserver }} ended in eof, reset or timeout within 5 minutes.
            {{- $errors := printf `apiserver_log_tls_handshake_errors_total{cluster=%q, instance=%q, apiserver=%q, reason=~"eof|reset|timeout"}` $labels.cluster $labels.instance $labels.apiserver }}
            {{- with printf `sort_desc(topk(3, sum by (subnet) (%[1]s - (last_over_time(%[1]s[5m1s] offset 15m) <= %[1]s) or %[1]s) > 0))` $errors | query }}
            Worst subnets: {{ range $index, $series := . }}{{ if $index }}, {{ end }}{{ $series.Labels.subnet }}{{ end }}.
            {{- end }}
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Look for a client in a retry loop, a scan or a new health check.
            {{- else }} Look for a client in a retry loop, a scan or a new health check, and check the apiserver's CPU.
            {{- end }}
          runbook: docs/runbooks.md#apiservertlshandshakesurge

      # Traces and the audit log show the same calls, so they are not added. Traces come first: they have the writes too.
      - alert: ApiserverEtcdSlow
        expr: |
          max_over_time(apiserver:apiserver_log_etcd_trace_duration_seconds:increase5m[10m1s])
            > 30 # tunable: slowEtcdTotalSeconds
          or max_over_time(apiserver:apiserver_log_audit_etcd_duration_seconds:paired5m[10m1s])
            > 30 # tunable: slowEtcdTotalSeconds
        labels:
          severity: warning
        annotations:
          summary: etcd answers slowly.
          description: >-
            Slow etcd calls from {{ $labels.apiserver }} added up to {{ $value | humanizeDuration }} within 5 minutes.
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Look for a client that makes large lists or many writes. If there is none, tell your provider.
            {{- else }} Check the latency of etcd's disk, and look for a client that makes large lists.
            {{- end }}
          runbook: docs/runbooks.md#apiserveretcdslow

      # The 5-minute window counts towards "for", so a burst must last 10 minutes. A start begins the wait anew, because
      # from 1.31 an apiserver answers 429 until its watch caches are filled. Once it fires, it outlasts an exporter restart.
      - alert: ApiserverThrottling
        expr: |
          (
            last_over_time(apiserver:apiserver_log_audit_throttled_requests:increase5m[2m1s])
              unless last_over_time(apiserver_log_last_start_timestamp_seconds[3m1s]) > time() - 300
            or last_over_time(apiserver:apiserver_log_audit_throttled_requests:increase5m[10m1s])
              and on (instance, apiserver) ALERTS{alertname="ApiserverThrottling", alertstate="firing"}
          ) > 100 # tunable: throttledRequests
        for: 15m # tunable: throttlingFor
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver keeps refusing requests with 429.
          description: >-
            {{ $labels.apiserver }} answered {{ printf "%.0f" $value }} requests with 429 within 5 minutes.
            {{- $refused := printf `apiserver_log_audit_requests_total{cluster=%q, instance=%q, apiserver=%q, code="429"}` $labels.cluster $labels.instance $labels.apiserver }}
            {{- with printf `topk(1, sum by (user, user_agent) ((%[1]s - (last_over_time(%[1]s[5m1s] offset 10m) <= %[1]s) or %[1]s) unless apiserver_log_audit_requests_total{code="429", verb="create", resource="pods"}) > 0)` $refused | query }}
            Throttled most: {{ (first .).Labels.user_agent }} (user {{ (first .).Labels.user }}).
            {{- end }}
            Find the client that takes the most time in the dashboard's audit row, and slow it down or give it a FlowSchema of its own.
          runbook: docs/runbooks.md#apiserverthrottling

      - alert: ApiserverEtcdUnreachable
        expr: |
          time() - max without (event) (
            max_over_time(apiserver:apiserver_log_last_etcd_outage_timestamp_seconds:max[3m1s])
            or last_over_time(apiserver:apiserver_log_last_etcd_outage_timestamp_seconds:max[1h1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="etcd_outage"}[1h1s])
          ) < 900 # tunable: eventHoldSeconds
          unless ignoring (reason, provider) last_over_time(apiserver_log_exporter_delivery_delay_seconds{provider!="other"}[1h1s])
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver failed to reach etcd.
          description: >-
            {{ $labels.apiserver }} failed to reach etcd with reason {{ $labels.reason }}.
            {{- if eq $labels.reason "certificate" }} Check the dates of etcd's certificate and of the apiserver's client certificate.
            {{- else if eq $labels.reason "dns" }} Check that the names in --etcd-servers resolve.
            {{- else }} Run etcdctl endpoint health --cluster, and bring back the members that fail.
            {{- end }}
          runbook: docs/runbooks.md#apiserveretcdunreachable

      # One lost member of three logs dial errors too, but requests still succeed.
      - alert: ApiserverEtcdUnreachable
        expr: |
          time() - max without (event) (
            max_over_time(apiserver_log_last_etcd_client_error_timestamp_seconds{reason!~"space_exceeded|too_large|other"}[3m1s])
            or last_over_time(apiserver_log_last_etcd_client_error_timestamp_seconds{reason!~"space_exceeded|too_large|other"}[1h1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="etcd_client_error", reason!~"space_exceeded|too_large|other"}[1h1s])
          ) < 180
          and ignoring (reason) max_over_time(apiserver_log_request_timeouts_total[4m1s]) > min_over_time(apiserver_log_request_timeouts_total[4m1s])
          unless ignoring (reason) apiserver:apiserver_log_unmended_death_timestamp_seconds:max
        for: 8m # tunable: sustainedFaultFor
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver cannot reach etcd, and requests time out.
          description: >-
            {{ $labels.apiserver }} keeps failing to reach etcd with reason {{ $labels.reason }}.
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Look for a client that floods the cluster with requests, and tell your provider.
            {{- else if eq $labels.reason "certificate" }} Check the dates of etcd's certificate and of the apiserver's client certificate.
            {{- else if eq $labels.reason "dns" }} Check that the names in --etcd-servers resolve.
            {{- else }} Run etcdctl endpoint health --cluster, and bring back the members that fail.
            {{- end }}
          runbook: docs/runbooks.md#apiserveretcdunreachable

      # A death from a full etcd is the page for its refused writes, unless this one came first.
      - alert: ApiserverEtcdFull
        expr: |
          time() - max without (event) (
            max_over_time(apiserver_log_last_etcd_client_error_timestamp_seconds{reason="space_exceeded"}[3m1s])
            or last_over_time(apiserver_log_last_etcd_client_error_timestamp_seconds{reason="space_exceeded"}[1h1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="etcd_client_error", reason="space_exceeded"}[1h1s])
          ) < 900 # tunable: eventHoldSeconds
          unless (
            max_over_time(apiserver_log_last_etcd_client_error_timestamp_seconds[20m1s]) <= ignoring (reason) group_left () max without (reason) (
              apiserver:apiserver_log_mended_timestamp_seconds:min >= max_over_time(apiserver_log_last_fatal_timestamp_seconds{reason="etcd_full"}[20m1s])
              or max_over_time(apiserver_log_last_fatal_timestamp_seconds{reason="etcd_full"}[20m1s])
                + 1200 # tunable: fatalHoldSeconds
            )
            unless on (instance, apiserver) ALERTS{alertname="ApiserverEtcdFull", alertstate="firing"}
          )
        labels:
          severity: critical
        annotations:
          summary: etcd is over its quota and refuses writes.
          description: >-
            etcd refused a write from {{ $labels.apiserver }}: database space exceeded.
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Find the objects that have piled up and stop what makes them. Delete them, or ask your provider for room if that is refused.
            {{- else }} Compact and defragment etcd, then clear its alarm.
            {{- end }}
          runbook: docs/runbooks.md#apiserveretcdfull

      # etcd starts and stops with its node, so errors are routine until the apiserver is ready and
      # once it is shutting down. Neither excuse lasts more than 2 minutes. Errors that belong to a death are left out too.
      - record: apiserver:apiserver_log_last_etcd_outage_timestamp_seconds:max
        expr: |
          apiserver_log_last_etcd_client_error_timestamp_seconds{reason!~"space_exceeded|too_large|other"}
          unless apiserver_log_last_etcd_client_error_timestamp_seconds - ignoring (reason) group_left apiserver_log_last_start_timestamp_seconds
            <= ignoring (reason) group_left () (
              max without (milestone) (apiserver_log_startup_milestone_seconds{milestone="ready"} < 120)
              or apiserver_log_last_start_timestamp_seconds * 0 + 120
            )
          unless apiserver_log_last_etcd_client_error_timestamp_seconds - ignoring (reason) group_left () (
            apiserver_log_last_shutdown_timestamp_seconds
            unless apiserver_log_last_shutdown_timestamp_seconds < apiserver_log_last_start_timestamp_seconds
          ) >= 0 <= 120
          unless apiserver_log_last_etcd_client_error_timestamp_seconds <= ignoring (reason) group_left () max without (reason) (
            apiserver:apiserver_log_mended_timestamp_seconds:min >= max_over_time(apiserver_log_last_fatal_timestamp_seconds{reason!~"interrupted|node_reset"}[20m1s])
            or max_over_time(apiserver_log_last_fatal_timestamp_seconds{reason!~"interrupted|node_reset"}[20m1s])
              + 1200 # tunable: fatalHoldSeconds
          )

      # A series that some scrapes lack was born in the window, so all of it is new. Growth counts only if one
      # exporter process kept up with the log for the whole window. Else it may be an old log being read. So may a
      # pushed log that is very late, or of which over 10 minutes came within these 5. An open audit log keeps files_open
      # above 0, so a main log that was only just found or became readable is ruled out by itself.
      - record: apiserver:apiserver_log_etcd_trace_duration_seconds:increase5m
        expr: |
          sum without (operation, resource) (
            (
              apiserver_log_etcd_trace_duration_seconds_sum
              and count_over_time(apiserver_log_etcd_trace_duration_seconds_sum[5m1s])
                < ignoring (operation, resource) group_left () count_over_time(apiserver_log_exporter_files_open[5m1s])
            )
            or apiserver_log_etcd_trace_duration_seconds_sum - min_over_time(apiserver_log_etcd_trace_duration_seconds_sum[5m1s])
          )
          and min_over_time(apiserver_log_exporter_files_open[5m1s]) > 0
          and max_over_time(apiserver_log_exporter_lag_bytes[5m1s]) < 1e6
          unless max_over_time(apiserver_log_exporter_files_unreadable[5m1s]) > min_over_time(apiserver_log_exporter_files_unreadable[5m1s])
          unless ignoring (level) count_over_time(apiserver_log_records_total{level="info"}[5m1s])
            < ignoring (level) count_over_time(apiserver_log_exporter_files_open[5m1s])
          unless on (cluster, job, instance) max_over_time(process_start_time_seconds{job="apiserver-log-exporter"}[5m1s])
            > min_over_time(process_start_time_seconds{job="apiserver-log-exporter"}[5m1s])
          unless ignoring (provider) (
            apiserver_log_exporter_delivery_delay_seconds
              > 3600 # tunable: maxDelaySeconds
            or apiserver_log_exporter_delivery_delay_seconds > 600 and ignoring (provider)
              apiserver_log_exporter_last_record_timestamp_seconds - min_over_time(apiserver_log_exporter_last_record_timestamp_seconds[5m1s]) > 600
          )
          unless apiserver:apiserver_log_unmended_death_timestamp_seconds:max

      # Counted in the same way. Visible errors that do not occur are a usual level of 0.
      - record: apiserver:apiserver_log_abandoned_tls_handshakes:increase5m
        expr: |
          (
            sum without (subnet, network, reason) (
              (
                apiserver_log_tls_handshake_errors_total{reason=~"eof|reset|timeout"}
                and count_over_time(apiserver_log_tls_handshake_errors_total[5m1s])
                  < ignoring (subnet, network, reason) group_left () count_over_time(apiserver_log_exporter_files_open[5m1s])
              )
              or apiserver_log_tls_handshake_errors_total{reason=~"eof|reset|timeout"} - min_over_time(apiserver_log_tls_handshake_errors_total[5m1s])
            )
            or 0 * max without (signal) (apiserver_log_signal_visible{signal="tls_handshake"} == 1)
          )
          and min_over_time(apiserver_log_exporter_files_open[5m1s]) > 0
          and max_over_time(apiserver_log_exporter_lag_bytes[5m1s]) < 1e6
          unless max_over_time(apiserver_log_exporter_files_unreadable[5m1s]) > min_over_time(apiserver_log_exporter_files_unreadable[5m1s])
          unless ignoring (level) count_over_time(apiserver_log_records_total{level="info"}[5m1s])
            < ignoring (level) count_over_time(apiserver_log_exporter_files_open[5m1s])
          unless on (cluster, job, instance) max_over_time(process_start_time_seconds{job="apiserver-log-exporter"}[5m1s])
            > min_over_time(process_start_time_seconds{job="apiserver-log-exporter"}[5m1s])
          unless ignoring (provider) (
            apiserver_log_exporter_delivery_delay_seconds
              > 3600 # tunable: maxDelaySeconds
            or apiserver_log_exporter_delivery_delay_seconds > 600 and ignoring (provider)
              apiserver_log_exporter_last_record_timestamp_seconds - min_over_time(apiserver_log_exporter_last_record_timestamp_seconds[5m1s]) > 600
          )

      # An audit log that stands beside one main log takes that log's labels, so that slow etcd is one alert.
      - record: apiserver:apiserver_log_audit_etcd_duration_seconds:paired5m
        expr: |
          (
            max by (cluster, job, instance) (apiserver:apiserver_log_audit_etcd_duration_seconds:increase5m)
              * on (cluster, job, instance) group_right () apiserver:apiserver_log_unjoined_main_log:bool
            or apiserver:apiserver_log_audit_etcd_duration_seconds:increase5m
              unless on (cluster, job, instance) apiserver:apiserver_log_unjoined_main_log:bool
          )
          unless apiserver:apiserver_log_unmended_death_timestamp_seconds:max

      # The only main log of an exporter that has one other log. With more, nothing says which belong together.
      - record: apiserver:apiserver_log_unjoined_main_log:bool
        expr: |
          group without (state) (apiserver_log_state)
          and on (cluster, job, instance) count by (cluster, job, instance) (group without (state) (apiserver_log_state)) == 1
          and on (cluster, job, instance) count by (cluster, job, instance) (apiserver_log_exporter_files_open) == 2
          unless ignoring (verb, resource) apiserver_log_audit_etcd_duration_seconds_sum

      # Counted as traces are. A flood writes megabytes of audit log a second, so a larger lag is still keeping up.
      - record: apiserver:apiserver_log_audit_etcd_duration_seconds:increase5m
        expr: |
          sum without (verb, resource) (
            (
              apiserver_log_audit_etcd_duration_seconds_sum
              and count_over_time(apiserver_log_audit_etcd_duration_seconds_sum[5m1s])
                < ignoring (verb, resource) group_left () count_over_time(apiserver_log_exporter_files_open[5m1s])
            )
            or apiserver_log_audit_etcd_duration_seconds_sum - min_over_time(apiserver_log_audit_etcd_duration_seconds_sum[5m1s])
          )
          and min_over_time(apiserver_log_exporter_files_open[5m1s]) > 0
          and max_over_time(apiserver_log_exporter_lag_bytes[5m1s]) < 1e7
          unless max_over_time(apiserver_log_exporter_files_unreadable[5m1s]) > min_over_time(apiserver_log_exporter_files_unreadable[5m1s])
          unless on (cluster, job, instance) max_over_time(process_start_time_seconds{job="apiserver-log-exporter"}[5m1s])
            > min_over_time(process_start_time_seconds{job="apiserver-log-exporter"}[5m1s])
          unless ignoring (provider) (
            apiserver_log_exporter_delivery_delay_seconds
              > 3600 # tunable: maxDelaySeconds
            or apiserver_log_exporter_delivery_delay_seconds > 600 and ignoring (provider)
              apiserver_log_exporter_last_record_timestamp_seconds - min_over_time(apiserver_log_exporter_last_record_timestamp_seconds[5m1s]) > 600
          )

      # An eviction gets 429 from a PodDisruptionBudget for as long as a drain waits, and counts as a create of pods.
      - record: apiserver:apiserver_log_audit_throttled_requests:increase5m
        expr: |
          sum without (user, user_agent, verb, resource, code) (
            (
              apiserver_log_audit_requests_total{code="429"}
                and count_over_time(apiserver_log_audit_requests_total{code="429"}[5m1s])
                  < ignoring (user, user_agent, verb, resource, code) group_left () count_over_time(apiserver_log_exporter_files_open[5m1s])
              or apiserver_log_audit_requests_total{code="429"} - min_over_time(apiserver_log_audit_requests_total{code="429"}[5m1s])
            )
            unless apiserver_log_audit_requests_total{code="429", verb="create", resource="pods"}
          )
          and min_over_time(apiserver_log_exporter_files_open[5m1s]) > 0
          and max_over_time(apiserver_log_exporter_lag_bytes[5m1s]) < 1e7
          unless max_over_time(apiserver_log_exporter_files_unreadable[5m1s]) > min_over_time(apiserver_log_exporter_files_unreadable[5m1s])
          unless on (cluster, job, instance) max_over_time(process_start_time_seconds{job="apiserver-log-exporter"}[5m1s])
            > min_over_time(process_start_time_seconds{job="apiserver-log-exporter"}[5m1s])
          unless ignoring (provider) (
            apiserver_log_exporter_delivery_delay_seconds
              > 3600 # tunable: maxDelaySeconds
            or apiserver_log_exporter_delivery_delay_seconds > 600 and ignoring (provider)
              apiserver_log_exporter_last_record_timestamp_seconds - min_over_time(apiserver_log_exporter_last_record_timestamp_seconds[5m1s]) > 600
          )

      # No alert reads this. It is released, so users' own queries may.
      - record: apiserver:apiserver_log_exporter_steady_scrapes:count5m
        expr: |
          count_over_time(apiserver_log_exporter_files_open[5m1s])
          and min_over_time(apiserver_log_exporter_files_open[5m1s]) > 0
          and max_over_time(apiserver_log_exporter_lag_bytes[5m1s]) < 1e6
          unless on (cluster, job, instance) max_over_time(process_start_time_seconds{job="apiserver-log-exporter"}[5m1s])
            > min_over_time(process_start_time_seconds{job="apiserver-log-exporter"}[5m1s])

  # Each of these fails for a moment in an ordinary rollout. As for webhooks, a failure holds for 3 minutes,
  # which count towards "for". The reason is no label, or a fault that changes its form would wait anew.
  - name: apiserver-log-dependencies
    rules:
      # An OIDC issuer that is lost after the start shows only in the tokens that are refused.
      - alert: ApiserverDependencyFailing
        expr: |
          time() - max without (reason, event) (
            max_over_time(apiserver_log_last_dependency_failure_timestamp_seconds{dependency!~"kubelet|certificate_file"}[3m1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="dependency_failure", dependency!~"kubelet|certificate_file"}[3m1s])
            or label_replace(
              max_over_time(apiserver_log_last_authentication_failure_timestamp_seconds{reason="authenticator_unavailable"}[3m1s])
              or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="authentication_failure", reason="authenticator_unavailable"}[3m1s]),
              "dependency", "authenticator", "", ""
            )
          ) < 180
        for: 8m # tunable: sustainedFaultFor
        labels:
          severity: critical
        annotations:
          summary: A service that kube-apiserver depends on keeps failing.
          description: >-
            {{ $labels.apiserver }} keeps failing to call its {{ if eq $labels.dependency "kms" }}KMS plugin
            {{- else if eq $labels.dependency "egress" }}egress proxy{{ else }}{{ $labels.dependency }}{{ end }}
            {{- with printf `topk(1, apiserver_log_last_dependency_failure_timestamp_seconds{cluster=%q, instance=%q, apiserver=%q, dependency=%q} > time() - 600)` $labels.cluster $labels.instance $labels.apiserver $labels.dependency | query }},
            last with reason {{ (first .).Labels.reason }}{{ end }}.
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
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
          runbook: docs/runbooks.md#apiserverdependencyfailing

      - alert: ApiserverKubeletCallsFailing
        expr: |
          time() - max without (reason, event) (
            max_over_time(apiserver_log_last_dependency_failure_timestamp_seconds{dependency="kubelet"}[3m1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="dependency_failure", dependency="kubelet"}[3m1s])
          ) < 180
        for: 8m # tunable: sustainedFaultFor
        labels:
          severity: warning
        annotations:
          summary: kubectl logs and exec keep failing.
          description: >-
            {{ $reason := "" }}{{ $labels.apiserver }} keeps failing to call a kubelet
            {{- with printf `topk(1, apiserver_log_last_dependency_failure_timestamp_seconds{cluster=%q, instance=%q, apiserver=%q, dependency=%q})` $labels.cluster $labels.instance $labels.apiserver $labels.dependency | query }}
            {{- $reason = (first .).Labels.reason }}, last with reason {{ $reason }}{{ end }}.
            {{- if eq $reason "egress" }}
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Check any konnectivity-agent pods in kube-system, and that their nodes can reach the control plane.
            {{- else }} Check konnectivity's server and agents.
            {{- end }}
            {{- else }} Find the node's address in the apiserver's log, then check its port 10250 and its serving certificate.
            {{- end }}
          runbook: docs/runbooks.md#apiserverkubeletcallsfailing

      # The pause between two attempts doubles up to 1000 s, so a failure holds for 18 minutes.
      - alert: ApiserverCertificateReloadFailing
        expr: |
          time() - max without (reason, event) (
            max_over_time(apiserver_log_last_dependency_failure_timestamp_seconds{dependency="certificate_file"}[18m1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="dependency_failure", dependency="certificate_file"}[18m1s])
          ) < 1080
        for: 30m # tunable: certificateReloadFor
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver cannot load a changed certificate file.
          description: >-
            {{ $labels.apiserver }} keeps failing to reload a certificate file. It uses the old one, and would not start again.
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Tell your provider before you upgrade or change the cluster.
            {{- else }} Restore the file, or a key that matches it, before any restart.
            {{- end }}
          runbook: docs/runbooks.md#apiservercertificatereloadfailing

      # An object may be read only now and then, so a failure in each of three 10-minute windows counts too.
      - alert: ApiserverDecryptionFailing
        expr: |
          time() - max without (event) (
            max_over_time(apiserver_log_last_decryption_failure_timestamp_seconds[3m1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="decryption_failure"}[3m1s])
          ) < 180
          or time() - max without (event) (
            max_over_time(apiserver_log_last_decryption_failure_timestamp_seconds[10m1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="decryption_failure"}[10m1s])
          ) < 600 and time() - max without (event) (
            max_over_time(apiserver_log_last_decryption_failure_timestamp_seconds[10m1s] offset 10m)
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="decryption_failure"}[10m1s] offset 10m)
          ) < 1200 and time() - max without (event) (
            max_over_time(apiserver_log_last_decryption_failure_timestamp_seconds[10m1s] offset 20m)
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="decryption_failure"}[10m1s] offset 20m)
          ) < 1800
        for: 8m # tunable: sustainedFaultFor
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver cannot decrypt stored objects.
          description: >-
            {{ $labels.apiserver }} keeps failing to decrypt objects, usually Secrets.
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Restore the key that encrypts them in your cloud's key service, or the cluster's access to it. Delete no key and no object.
            {{- else }} Restore the missing key in its encryption configuration, or bring back the KMS plugin. Delete no key and no object.
            {{- end }}
          runbook: docs/runbooks.md#apiserverdecryptionfailing

      - alert: ApiserverConversionWebhookFailing
        expr: |
          time() - max without (event) (
            max_over_time(apiserver_log_last_conversion_webhook_failure_timestamp_seconds[3m1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="conversion_webhook_failure"}[3m1s])
          ) < 180
        for: 8m # tunable: sustainedFaultFor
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
          time() - max without (event) (
            max_over_time(apiserver_log_last_aggregated_api_error_timestamp_seconds[3m1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="aggregated_api_error"}[3m1s])
          ) < 180
        for: 8m # tunable: sustainedFaultFor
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
          time() - max without (event) (
            max_over_time(apiserver_log_last_audit_error_timestamp_seconds[3m1s])
            or last_over_time(apiserver:apiserver_log_arrival_timestamp_seconds:each{event="audit_error"}[3m1s])
          ) < 180
        for: 8m # tunable: sustainedFaultFor
        labels:
          severity: warning
        annotations:
          summary: Audit events are being lost.
          description: >-
            The audit plugin {{ $labels.plugin }} of {{ $labels.apiserver }} keeps failing.
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Tell your provider, if you rely on the audit log.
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
          last_over_time(apiserver_log_signal_visible[3m1s]) == 0
          and ignoring (signal) last_over_time(apiserver_log_exporter_files_open[3m1s]) > 0
          unless ignoring (signal, provider) last_over_time(apiserver_log_exporter_delivery_delay_seconds{provider!="other"}[1h1s])
        for: 15m # tunable: signalFor
        labels:
          severity: info
        annotations:
          summary: kube-apiserver does not log a signal, so its metrics stay empty.
          description: >-
            {{ $labels.apiserver }} hides {{ $labels.signal }} lines. Give it -v=2, which shows everything but TLS errors.
            {{- if eq $labels.signal "tls_handshake" }} Those also need --vmodule=secure_serving=5, or -v=5 with JSON logging.
            With any --vmodule, a stalled log reader hangs every request. The same holds for -v=5.{{ end }}
          runbook: docs/runbooks.md#apiserverlogsignalhidden

      # An audit log with no main log has neither signal.
      - alert: ApiserverLogSignalUnknown
        expr: |
          (
            label_replace(last_over_time(apiserver_log_exporter_files_open[3m1s]) > 0, "signal", "tls_handshake", "", "")
            or label_replace(last_over_time(apiserver_log_exporter_files_open[3m1s]) > 0, "signal", "trace", "", "")
          )
          unless last_over_time(apiserver_log_signal_visible[3m1s])
          unless ignoring (signal) (
            group without (user, user_agent, verb, resource, code) (last_over_time(apiserver_log_audit_requests_total[3m1s]))
            unless ignoring (state) last_over_time(apiserver_log_state[3m1s])
          )
          unless ignoring (signal, provider) last_over_time(apiserver_log_exporter_delivery_delay_seconds{provider!="other"}[1h1s])
        for: 15m # tunable: signalFor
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

      - alert: ApiserverLogExporterNoLog
        expr: last_over_time(apiserver:apiserver_log_exporter_files_unreadable:or_zero[3m1s]) > 0
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot read a log, so the faults in it would go unseen.
          description: >-
            A log of {{ $labels.apiserver }} on {{ $labels.instance }} is missing, unreadable or not an apiserver's.
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Check which logs the Collector sends. The exporter's status page names the fault.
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
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Raise the exporter's CPU limit, unless the lag is falling.
            {{- else }} Raise the exporter's CPU limit, or lower the apiserver's -v or what it audits, unless the lag is falling.
            {{- end }}
          runbook: docs/runbooks.md#apiserverlogexporterbehind

      # The counter is born at the first overflow, which the second half catches.
      - alert: ApiserverLogExporterOverflowing
        expr: |
          max_over_time(apiserver_log_exporter_overflowed_events_total[15m1s]) > min_over_time(apiserver_log_exporter_overflowed_events_total[15m1s])
          or (
            count_over_time(apiserver_log_exporter_overflowed_events_total[15m1s])
              < ignoring (metric) group_left count_over_time(apiserver_log_exporter_files_open[15m1s])
            unless present_over_time(apiserver_log_exporter_overflowed_events_total[5m1s] offset 15m)
          )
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
        expr: last_over_time(apiserver_log_exporter_gaps_total[15m1s]) - min_over_time(apiserver_log_exporter_gaps_total[15m1s]) > 0
        labels:
          severity: warning
        annotations:
          summary: Part of a log was gone before the exporter read it.
          description: >-
            Events from {{ $labels.apiserver }} may be missing.
            {{- if printf `last_over_time(apiserver_log_exporter_delivery_delay_seconds{instance=%q, apiserver=%q, provider!="other"}[1h1s])` $labels.instance $labels.apiserver | query }}
            Read the exporter's log, and check its volume.
            {{- else }} Raise kubelet's containerLogMaxSize or containerLogMaxFiles, or --audit-log-maxbackup for an audit log, unless the node was reset.
            {{- end }}
          runbook: docs/runbooks.md#apiserverlogexporterlostlines

      - alert: ApiserverLogExporterStateNotSaved
        expr: last_over_time(apiserver_log_exporter_state_save_errors_total[4m1s]) > min_over_time(apiserver_log_exporter_state_save_errors_total[4m1s])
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

      # A path that matches nothing has a series of its own, which vanishes once a log appears.
      # This makes that a 0, so that only a failed scrape holds the last value.
      - record: apiserver:apiserver_log_exporter_files_unreadable:or_zero
        expr: |
          apiserver_log_exporter_files_unreadable
          or 0 * last_over_time(apiserver_log_exporter_files_unreadable[3m1s])
            and on (cluster, instance) up{job="apiserver-log-exporter"} == 1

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
            {{- else if eq $labels.code "413" }} Keep the Collector's batches below 8 MiB.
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
          summary: Pushed lines keep coming out of order, so a start or a stop could be missed.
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

      # A state that must not begin a page. In the order of the terms:
      # - The lines that end it may be on their way, and the log itself has not shown it to last.
      # - It comes from a backlog.
      # - It is managed. A provider stops and replaces instances at will, so only a death counts, or a check that
      #   fails while lines keep coming.
      - record: apiserver:apiserver_log_state_in_doubt:bool
        expr: |
          group without (provider) (
            apiserver_log_exporter_delivery_delay_seconds > ignoring (provider) time() - apiserver_log_state_since_timestamp_seconds
              unless ignoring (provider) apiserver_log_exporter_last_record_timestamp_seconds > apiserver_log_state_since_timestamp_seconds + 180
            or apiserver_log_exporter_delivery_delay_seconds and ignoring (provider) time() - apiserver_log_exporter_last_record_timestamp_seconds
              > 3600 # tunable: maxDelaySeconds
            or apiserver_log_exporter_delivery_delay_seconds{provider!="other"}
              unless ignoring (provider, state) apiserver_log_state{state="dead"} == 1
              unless (
                apiserver_log_exporter_delivery_delay_seconds + 90 > ignoring (provider) group_left () time() - apiserver_log_exporter_last_record_timestamp_seconds
                and ignoring (provider, check) apiserver_log_failing_check{check!="shutdown"}
              )
          )

      # One sample for each new event that the delay of delivery explains, with Prometheus's time. Adding the delay
      # to the event's time would not do: it is the worst of many lines, so it would make one prompt failure look
      # like a lasting one, and would fire an old event again when it rose. The 300 s are for a scrape and two evaluations.
      - record: apiserver:apiserver_log_arrival_timestamp_seconds:each
        expr: |
          time() * group without () (
            apiserver:apiserver_log_pushed_event_timestamp_seconds:each > on (cluster, job, instance, apiserver) group_left ()
              time() - 300 - max by (cluster, job, instance, apiserver) (apiserver:apiserver_log_delivery_delay_seconds:capped)
            unless apiserver:apiserver_log_pushed_event_timestamp_seconds:each <= apiserver:apiserver_log_pushed_event_timestamp_seconds:previous
          )

      - record: apiserver:apiserver_log_pushed_event_timestamp_seconds:previous
        expr: last_over_time(apiserver:apiserver_log_pushed_event_timestamp_seconds:each[1h1s])

      # Every time of an event that an alert reads, under one name.
      - record: apiserver:apiserver_log_pushed_event_timestamp_seconds:each
        expr: |
          (
            label_replace(apiserver_log_last_fatal_timestamp_seconds, "event", "fatal", "", "")
            or label_replace(apiserver_log_last_start_timestamp_seconds, "event", "start", "", "")
            or label_replace(apiserver_log_last_unclean_exit_timestamp_seconds, "event", "unclean_exit", "", "")
            or label_replace(apiserver_log_last_webhook_failure_timestamp_seconds, "event", "webhook_failure", "", "")
            or label_replace(apiserver_log_last_tls_handshake_error_timestamp_seconds, "event", "tls_handshake_error", "", "")
            or label_replace(apiserver_log_last_accept_error_timestamp_seconds, "event", "accept_error", "", "")
            or label_replace(apiserver_log_last_authentication_failure_timestamp_seconds, "event", "authentication_failure", "", "")
            or label_replace(apiserver_log_last_etcd_client_error_timestamp_seconds, "event", "etcd_client_error", "", "")
            or label_replace(apiserver_log_last_dependency_failure_timestamp_seconds, "event", "dependency_failure", "", "")
            or label_replace(apiserver_log_last_decryption_failure_timestamp_seconds, "event", "decryption_failure", "", "")
            or label_replace(apiserver_log_last_conversion_webhook_failure_timestamp_seconds, "event", "conversion_webhook_failure", "", "")
            or label_replace(apiserver_log_last_aggregated_api_error_timestamp_seconds, "event", "aggregated_api_error", "", "")
            or label_replace(apiserver_log_last_audit_error_timestamp_seconds, "event", "audit_error", "", "")
            or label_replace(apiserver:apiserver_log_last_etcd_outage_timestamp_seconds:max, "event", "etcd_outage", "", "")
          ) and on (cluster, job, instance, apiserver) apiserver_log_exporter_delivery_delay_seconds

      # The cap keeps an old backlog from paging.
      - record: apiserver:apiserver_log_delivery_delay_seconds:capped
        expr: |
          clamp_max(
            max without (provider) (last_over_time(apiserver_log_exporter_delivery_delay_seconds[15m1s])),
            3600 # tunable: maxDelaySeconds
          )
