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
                >= max_over_time(apiserver_log_last_fatal_timestamp_seconds[3m])
            )
            or ignoring (detail) group without (message) (last_over_time(apiserver_log_last_fatal_info[1h]))
              and on (instance, apiserver, reason, detail) ALERTS{alertname="ApiserverFatal", alertstate="firing"}
            or ignoring (detail) group without () (last_over_time(apiserver_log_last_fatal_timestamp_seconds[1h]))
          ) * ignoring (detail) group_left () (
            max_over_time(apiserver_log_last_fatal_timestamp_seconds{reason!~"interrupted|node_reset"}[3m])
            or last_over_time(apiserver_log_last_fatal_timestamp_seconds{reason!~"interrupted|node_reset"}[1h])
          ) < 1200 # tunable: fatalHoldSeconds
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver died.
          description: >-
            kube-apiserver on
            {{ if $labels.node }}{{ $labels.node }}
            {{- else if match "^kube-system/kube-apiserver-." $labels.apiserver }}{{ reReplaceAll "^kube-system/kube-apiserver-" "" $labels.apiserver }}
            {{- else }}{{ or (stripPort $labels.instance) $labels.apiserver }}
            {{- end }}
            died{{ with $labels.detail }}: {{ . }}{{ end }} (reason {{ $labels.reason }}, log {{ $labels.apiserver }}).
            {{- if eq $labels.reason "configuration" }} Undo or correct the last change to its flags and to the files that they name.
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
          time() - (
            max_over_time(apiserver_log_last_fatal_timestamp_seconds{reason=~"interrupted|node_reset"}[3m])
            or last_over_time(apiserver_log_last_fatal_timestamp_seconds{reason=~"interrupted|node_reset"}[1h])
          ) < 1200 # tunable: fatalHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver died {{ if eq $labels.reason "node_reset" }}with its node{{ else }}while it was being stopped{{ end }}.
          description: >-
            {{ $labels.apiserver }}
            {{- if eq $labels.reason "node_reset" }} was running when its node lost power or was reset. Read the end of the last boot's journal.
            {{- else }} logged a fatal error after its shutdown began.
            {{- end }}
          runbook: docs/runbooks.md#apiserverfatal

      # The state as a number, so that an alert can put it in words and keep its labels as it changes:
      # 0 ready or unknown, 1 starting, 2 unready, 3 unresponsive, 4 stopped, 5 dead, and
      # 6 stopped or 7 dead with no log left.
      - record: apiserver:apiserver_log_state:code
        expr: |
          max without (state) (
            apiserver_log_state{state="starting"}
            or 2 * apiserver_log_state{state="unready"}
            or 3 * apiserver_log_state{state="unresponsive"}
            or 6 * apiserver_log_state{state="stopped"} and ignoring (state) apiserver_log_exporter_files_open == 0
            or 7 * apiserver_log_state{state="dead"} and ignoring (state) apiserver_log_exporter_files_open == 0
            or 4 * apiserver_log_state{state="stopped"}
            or 5 * apiserver_log_state{state="dead"}
            or 0 * apiserver_log_state
          )

      # When it was last not ready, by Prometheus's clock. It outlasts a lost exporter by 15 minutes.
      - record: apiserver:apiserver_log_last_outage_timestamp_seconds:max
        expr: (last_over_time(apiserver:apiserver_log_state:code[15m]) > 0) * 0 + time()

      # The wait outlasts a lost exporter by only a minute, or a planned reboot would page. Once it
      # fires, it holds until the apiserver stays ready, so a crash loop is one alert. The last line
      # is for a cluster label that was added to the alert, which the series then lack.
      - alert: ApiserverDown
        expr: |
          last_over_time(apiserver:apiserver_log_state:code[1m]) >= 3
          or last_over_time(apiserver:apiserver_log_state:code[15m])
            and time() - last_over_time(apiserver:apiserver_log_last_outage_timestamp_seconds:max[1h])
              < 120 # tunable: recoverySeconds
            and (
              last_over_time(apiserver:apiserver_log_state:code[15m])
                and on (cluster, instance, apiserver) ALERTS{alertname="ApiserverDown", alertstate="firing"}
              or last_over_time(apiserver:apiserver_log_state:code{cluster=""}[15m])
                and on (instance, apiserver) ALERTS{alertname="ApiserverDown", alertstate="firing"}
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
            {{- else if eq $value 3.0 }} does not answer, though its port is open. Check the node's CPU, memory and disk.
            {{- else if eq $value 4.0 6.0 }} is stopped.
            {{- else }} is dead.
            {{- end }}
            {{- if ge $value 6.0 }} Its logs are gone, so its pod was removed and no new one runs: check its manifest and kubelet's log.
            {{- else if ge $value 4.0 }} The exporter's /report shows how its last runs ended, and kubelet's or systemd's log why none runs now.
            {{- end }}
            {{- with printf `apiserver_log_failing_check{cluster=%q, instance=%q, apiserver=%q}` $labels.cluster $labels.instance $labels.apiserver | query }}
            Failing checks: {{ range $index, $series := sortByLabel "check" . }}{{ if $index }}, {{ end }}{{ $series.Labels.check }}{{ end }}.
            {{- end }}
          runbook: docs/runbooks.md#apiserverdown

      # The checks that fail while it is unready. There is always one, so that none is missed.
      - record: apiserver:apiserver_log_unready_check:info
        expr: |
          apiserver_log_failing_check and ignoring (check) apiserver:apiserver_log_state:code == 2
          or ignoring (check) label_replace(apiserver:apiserver_log_state:code == 2, "check", "unknown", "", "") * 0 + 1

      # A check counts for 2 minutes after it last failed, and no answer counts as unready, so a fault
      # that changes its form still pages. A drain can be long by design, so it gets 2 more minutes.
      - alert: ApiserverUnready
        expr: |
          (
            last_over_time(apiserver:apiserver_log_unready_check:info{check!="shutdown"}[2m])
            or last_over_time(apiserver:apiserver_log_unready_check:info[1m])
              and last_over_time(apiserver:apiserver_log_unready_check:info[1m] offset 2m)
          )
          and ignoring (check) last_over_time(apiserver:apiserver_log_state:code[2m]) >= 2 <= 3
        for: 3m # tunable: unreadyFor
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver runs, but is not ready.
          description: >-
            {{ $labels.apiserver }}
            {{- if eq $labels.check "unknown" }} fails /readyz and names no check. Read the end of its log.
            {{- else if eq $labels.check "shutdown" }} began to shut down and has not ended. Read kubelet's or systemd's log.
            {{- else }} fails the /readyz check {{ $labels.check }}.
            {{- if match "^etcd" $labels.check }} Check etcd's health.
            {{- else if match "^kms" $labels.check }} Check the KMS plugin.
            {{- else }} Its log gives the check's error.
            {{- end }}
            {{- end }}
          runbook: docs/runbooks.md#apiserverunready

      # Only rises, and leaves out old starts, so reading a log again adds no changes.
      - record: apiserver:apiserver_log_recent_start_timestamp_seconds:max
        expr: max_over_time(apiserver_log_last_start_timestamp_seconds[10m]) > time() - 600

      # 12m outlasts kubelet's slowest cycle (startup probe, grace, back-off), yet ends
      # before the ApiserverFatal that inhibits this alert, so recovery pages no one.
      - alert: ApiserverCrashLooping
        expr: |
          changes(apiserver:apiserver_log_recent_start_timestamp_seconds:max[1h]) + 1
            >= 4 # tunable: crashLoopStarts
          and changes(apiserver:apiserver_log_recent_start_timestamp_seconds:max[12m]) > 0
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver keeps restarting.
          description: "{{ $labels.apiserver }} started {{ $value }} times in about an hour."
          runbook: docs/runbooks.md#apiservercrashlooping

      - alert: ApiserverUncleanExit
        expr: |
          time() - (
            max_over_time(apiserver_log_last_unclean_exit_timestamp_seconds[3m])
            or last_over_time(apiserver_log_last_unclean_exit_timestamp_seconds[1h])
          ) < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver was killed.
          description: "{{ $labels.apiserver }} started again after a run that logged neither a shutdown nor a fatal error."
          runbook: docs/runbooks.md#apiserveruncleanexit

      # 1 while it is starting, else 0. A short stop between two starts counts, because that is what
      # a failed startup probe looks like. With only the log's silence as evidence, a start counts
      # for an hour, so that an old log which lacks the line for ready does not page.
      - record: apiserver:apiserver_log_starting:bool
        expr: |
          (
            (
              apiserver:apiserver_log_state:code == 1
              or apiserver:apiserver_log_state:code >= 2
                and ignoring (state) max_over_time(apiserver_log_state{state="starting"}[2m]) == 1
            ) * 0 + 1
            and (
              apiserver_log_last_start_timestamp_seconds > time() - 3600
              or max without (check) (apiserver_log_failing_check)
              or apiserver:apiserver_log_state:code and on (cluster, job, instance) apiserver_log_exporter_probe_reached == 1
            )
          )
          or apiserver:apiserver_log_state:code * 0

      - alert: ApiserverNeverReady
        expr: last_over_time(apiserver:apiserver_log_starting:bool[3m]) == 1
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
          runbook: docs/runbooks.md#apiserverneverready

      # Joined before the hold, or a new start would be blamed for the last one's time.
      - record: apiserver:apiserver_log_recent_time_to_ready_seconds:max
        expr: |
          max without (milestone) (apiserver_log_startup_milestone_seconds{milestone="ready"})
          and apiserver_log_last_start_timestamp_seconds > time() - 1800

      - alert: ApiserverSlowStart
        expr: |
          last_over_time(apiserver:apiserver_log_recent_time_to_ready_seconds:max[3m])
            > 60 # tunable: slowStartSeconds
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver was slow to become ready.
          description: "{{ $labels.apiserver }} took {{ $value | humanizeDuration }} to become ready."
          runbook: docs/runbooks.md#apiserverslowstart

  - name: apiserver-log-faults
    rules:
      - alert: ApiserverWebhookFailingClosed
        expr: |
          time() - (
            max_over_time(apiserver_log_last_webhook_failure_timestamp_seconds{mode="closed"}[3m])
            or last_over_time(apiserver_log_last_webhook_failure_timestamp_seconds{mode="closed"}[1h])
          ) < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: An admission webhook failed, and a request was rejected.
          description: "Webhook {{ $labels.webhook }} failed closed on {{ $labels.apiserver }} with reason {{ $labels.reason }}."
          runbook: docs/runbooks.md#apiserverwebhookfailingclosed

      # The 3-minute hold counts towards "for", so failures must span 5 minutes. A rollout's do not.
      - alert: ApiserverWebhookFailingClosed
        expr: |
          time() - (
            max_over_time(apiserver_log_last_webhook_failure_timestamp_seconds{mode="closed"}[3m])
            or last_over_time(apiserver_log_last_webhook_failure_timestamp_seconds{mode="closed"}[1h])
          ) < 180
        for: 8m # tunable: sustainedFaultFor
        labels:
          severity: critical
        annotations:
          summary: An admission webhook keeps failing, and requests are rejected.
          description: "Webhook {{ $labels.webhook }} keeps failing closed on {{ $labels.apiserver }} with reason {{ $labels.reason }}."
          runbook: docs/runbooks.md#apiserverwebhookfailingclosed

      - alert: ApiserverWebhookFailingOpen
        expr: |
          time() - (
            max_over_time(apiserver_log_last_webhook_failure_timestamp_seconds{mode="open"}[3m])
            or last_over_time(apiserver_log_last_webhook_failure_timestamp_seconds{mode="open"}[1h])
          ) < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: An admission webhook failed, and a request went through without it.
          description: "Webhook {{ $labels.webhook }} failed open on {{ $labels.apiserver }} with reason {{ $labels.reason }}."
          runbook: docs/runbooks.md#apiserverwebhookfailingopen

      # A TCP health check ends in eof, reset or timeout.
      - alert: ApiserverTLSHandshakeErrors
        expr: |
          time() - (
            max_over_time(apiserver_log_last_tls_handshake_error_timestamp_seconds{reason!~"eof|reset|timeout"}[3m])
            or last_over_time(apiserver_log_last_tls_handshake_error_timestamp_seconds{reason!~"eof|reset|timeout"}[1h])
          ) < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: A client cannot agree on TLS with kube-apiserver.
          description: "Handshakes with {{ $labels.apiserver }} from network {{ $labels.network }} failed with reason {{ $labels.reason }}."
          runbook: docs/runbooks.md#apiservertlshandshakeerrors

      - alert: ApiserverClientCertificateExpired
        expr: |
          time() - (
            max_over_time(apiserver_log_last_authentication_failure_timestamp_seconds{reason="certificate_expired"}[3m])
            or last_over_time(apiserver_log_last_authentication_failure_timestamp_seconds{reason="certificate_expired"}[1h])
          ) < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: A client presented an expired certificate.
          description: "{{ $labels.apiserver }} refused a client certificate that has expired or is not yet valid."
          runbook: docs/runbooks.md#apiserverclientcertificateexpired

      - alert: ApiserverServingCertificateExpiring
        expr: |
          last_over_time(apiserver_log_serving_certificate_expiry_timestamp_seconds[15m]) - time()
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

      # Present when one exporter process kept up with the log for the whole window.
      # Only then is a counter's growth new, and not an old log being read.
      - record: apiserver:apiserver_log_exporter_steady_scrapes:count5m
        expr: |
          count_over_time(apiserver_log_exporter_files_open[5m])
          and min_over_time(apiserver_log_exporter_files_open[5m]) > 0
          and max_over_time(apiserver_log_exporter_lag_bytes[5m]) < 1e6
          unless on (cluster, job, instance) changes(process_start_time_seconds{job="apiserver-log-exporter"}[5m]) > 0

      # A series that some scrapes lack was born in the window, so all of it is new.
      - record: apiserver:apiserver_log_abandoned_tls_handshakes:increase5m
        expr: |
          sum without (subnet, network, reason) (
            (
              apiserver_log_tls_handshake_errors_total{reason=~"eof|reset|timeout"}
              and count_over_time(apiserver_log_tls_handshake_errors_total[5m])
                < ignoring (subnet, network, reason) group_left apiserver:apiserver_log_exporter_steady_scrapes:count5m
            )
            or apiserver_log_tls_handshake_errors_total{reason=~"eof|reset|timeout"} - min_over_time(apiserver_log_tls_handshake_errors_total[5m])
          )
          and apiserver:apiserver_log_exporter_steady_scrapes:count5m
          or (apiserver:apiserver_log_exporter_steady_scrapes:count5m * 0 and ignoring (signal) apiserver_log_signal_visible{signal="tls_handshake"} == 1)

      # Health checks are steady, so they are part of the baseline at any rate.
      - alert: ApiserverTLSHandshakeSurge
        expr: |
          max_over_time(apiserver:apiserver_log_abandoned_tls_handshakes:increase5m[10m])
            > 300 # tunable: tlsSurgeHandshakes
            > 5 * quantile_over_time(0.75, apiserver:apiserver_log_abandoned_tls_handshakes:increase5m[2h])
        labels:
          severity: warning
        annotations:
          summary: Far more TLS handshakes than usual are abandoned.
          description: "{{ $value }} handshakes with {{ $labels.apiserver }} ended in eof, reset or timeout within 5 minutes."
          runbook: docs/runbooks.md#apiservertlshandshakesurge

      # Counted in the same way.
      - record: apiserver:apiserver_log_etcd_trace_duration_seconds:increase5m
        expr: |
          sum without (operation, resource) (
            (
              apiserver_log_etcd_trace_duration_seconds_sum
              and count_over_time(apiserver_log_etcd_trace_duration_seconds_sum[5m])
                < ignoring (operation, resource) group_left apiserver:apiserver_log_exporter_steady_scrapes:count5m
            )
            or apiserver_log_etcd_trace_duration_seconds_sum - min_over_time(apiserver_log_etcd_trace_duration_seconds_sum[5m])
          )
          and apiserver:apiserver_log_exporter_steady_scrapes:count5m

      - alert: ApiserverEtcdSlow
        expr: |
          max_over_time(apiserver:apiserver_log_etcd_trace_duration_seconds:increase5m[10m])
            > 30 # tunable: slowEtcdTotalSeconds
        labels:
          severity: warning
        annotations:
          summary: etcd answers slowly.
          description: "Slow etcd calls from {{ $labels.apiserver }} added up to {{ $value | humanizeDuration }} within 5 minutes."
          runbook: docs/runbooks.md#apiserveretcdslow

      # etcd starts and stops with its node, so errors are routine until the apiserver is ready and
      # once it is shutting down. Neither excuse lasts more than 2 minutes.
      - record: apiserver:apiserver_log_last_etcd_outage_timestamp_seconds:max
        expr: |
          apiserver_log_last_etcd_client_error_timestamp_seconds{reason!~"space_exceeded|other"}
          unless apiserver_log_last_etcd_client_error_timestamp_seconds - ignoring (reason) group_left apiserver_log_last_start_timestamp_seconds
            <= ignoring (reason) group_left () (
              max without (milestone) (apiserver_log_startup_milestone_seconds{milestone="ready"} < 120)
              or apiserver_log_last_start_timestamp_seconds * 0 + 120
            )
          unless apiserver_log_last_etcd_client_error_timestamp_seconds - ignoring (reason) group_left () (
            apiserver_log_last_shutdown_timestamp_seconds
            unless apiserver_log_last_shutdown_timestamp_seconds < apiserver_log_last_start_timestamp_seconds
          ) >= 0 <= 120

      - alert: ApiserverEtcdUnreachable
        expr: |
          time() - (
            max_over_time(apiserver:apiserver_log_last_etcd_outage_timestamp_seconds:max[3m])
            or last_over_time(apiserver:apiserver_log_last_etcd_outage_timestamp_seconds:max[1h])
          ) < 900 # tunable: eventHoldSeconds
        labels:
          severity: warning
        annotations:
          summary: kube-apiserver failed to reach etcd.
          description: "{{ $labels.apiserver }} failed to reach etcd with reason {{ $labels.reason }}."
          runbook: docs/runbooks.md#apiserveretcdunreachable

      # One lost member of three logs dial errors too, but requests still succeed.
      - alert: ApiserverEtcdUnreachable
        expr: |
          time() - (
            max_over_time(apiserver_log_last_etcd_client_error_timestamp_seconds{reason!~"space_exceeded|other"}[3m])
            or last_over_time(apiserver_log_last_etcd_client_error_timestamp_seconds{reason!~"space_exceeded|other"}[1h])
          ) < 180
          and ignoring (reason) changes(apiserver_log_request_timeouts_total[4m]) > 0
        for: 8m # tunable: sustainedFaultFor
        labels:
          severity: critical
        annotations:
          summary: kube-apiserver cannot reach etcd, and requests time out.
          description: "{{ $labels.apiserver }} keeps failing to reach etcd with reason {{ $labels.reason }}."
          runbook: docs/runbooks.md#apiserveretcdunreachable

      - alert: ApiserverEtcdFull
        expr: |
          time() - (
            max_over_time(apiserver_log_last_etcd_client_error_timestamp_seconds{reason="space_exceeded"}[3m])
            or last_over_time(apiserver_log_last_etcd_client_error_timestamp_seconds{reason="space_exceeded"}[1h])
          ) < 900 # tunable: eventHoldSeconds
        labels:
          severity: critical
        annotations:
          summary: etcd is over its quota and refuses writes.
          description: "etcd refused a write from {{ $labels.apiserver }}: database space exceeded."
          runbook: docs/runbooks.md#apiserveretcdfull

  # For information: a healthy apiserver hides TLS errors, and showing them has a risk.
  - name: apiserver-log-visibility
    rules:
      - alert: ApiserverLogSignalHidden
        expr: |
          last_over_time(apiserver_log_signal_visible[3m]) == 0
          and ignoring (signal) last_over_time(apiserver_log_exporter_files_open[3m]) > 0
        for: 15m # tunable: signalFor
        labels:
          severity: info
        annotations:
          summary: kube-apiserver does not log a signal, so its metrics stay empty.
          description: >-
            {{ $labels.apiserver }} hides {{ $labels.signal }} lines. The flag -v=2 shows everything but TLS errors.
            {{- if eq $labels.signal "tls_handshake" }} Those also need --vmodule=secure_serving=5, or -v=5 with JSON logging.
            With any --vmodule, a stalled log reader hangs every request. The same holds for -v=5.{{ end }}
          runbook: docs/runbooks.md#apiserverlogsignalhidden

      - alert: ApiserverLogSignalUnknown
        expr: |
          (
            label_replace(last_over_time(apiserver_log_exporter_files_open[3m]) > 0, "signal", "tls_handshake", "", "")
            or label_replace(last_over_time(apiserver_log_exporter_files_open[3m]) > 0, "signal", "trace", "", "")
          )
          unless last_over_time(apiserver_log_signal_visible[3m])
        for: 15m # tunable: signalFor
        labels:
          severity: info
        annotations:
          summary: It is not known whether kube-apiserver logs a signal.
          description: "The log of {{ $labels.apiserver }} holds neither its version nor a {{ $labels.signal }} line, so an empty metric proves nothing."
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
          description: "Prometheus cannot scrape apiserver-log-exporter on {{ $labels.instance }}."
          runbook: docs/runbooks.md#apiserverlogexporterdown

      # By cluster, not by instance: replacing a node is no fault.
      - alert: ApiserverLogExporterAbsent
        expr: |
          (
            group by (cluster, job) (present_over_time(up{job="apiserver-log-exporter"}[6h]))
            unless group by (cluster, job) (up{job="apiserver-log-exporter"})
          )
          or on () absent(up{job="apiserver-log-exporter"})
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: Prometheus has no exporter to scrape, so a fatal error would go unseen.
          description: The job apiserver-log-exporter has no targets.
          runbook: docs/runbooks.md#apiserverlogexporterabsent

      # A path that matches nothing has a series of its own, which vanishes once a log appears.
      # This makes that a 0, so that only a failed scrape holds the last value.
      - record: apiserver:apiserver_log_exporter_files_unreadable:or_zero
        expr: |
          apiserver_log_exporter_files_unreadable
          or 0 * last_over_time(apiserver_log_exporter_files_unreadable[3m])
            and on (cluster, instance) up{job="apiserver-log-exporter"} == 1

      - alert: ApiserverLogExporterNoLog
        expr: last_over_time(apiserver:apiserver_log_exporter_files_unreadable:or_zero[3m]) > 0
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot read a log, so a fatal error would go unseen.
          description: "The log of {{ $labels.apiserver }} on {{ $labels.instance }} is missing, unreadable or not an apiserver's."
          runbook: docs/runbooks.md#apiserverlogexporternolog

      - alert: ApiserverLogExporterProbeFailing
        expr: last_over_time(apiserver_log_exporter_probe_reached[3m]) == 0
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: The probe does not reach its apiserver, so a hang or a kill would go unseen.
          description: "The exporter on {{ $labels.instance }} does not reach its apiserver at {{ $labels.url }}. Check --probe.url."
          runbook: docs/runbooks.md#apiserverlogexporterprobefailing

      - alert: ApiserverLogExporterBehind
        expr: |
          last_over_time(apiserver_log_exporter_lag_bytes[3m])
            > 10485760 # tunable: lagBytes
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: The exporter is behind the log, so alerts come late.
          description: "{{ $value | humanize1024 }}B of the log of {{ $labels.apiserver }} are unread."
          runbook: docs/runbooks.md#apiserverlogexporterbehind

      # The counter is born at the first overflow, which the second half catches.
      - alert: ApiserverLogExporterOverflowing
        expr: |
          changes(apiserver_log_exporter_overflowed_events_total[15m]) > 0
          or (
            count_over_time(apiserver_log_exporter_overflowed_events_total[15m])
              < ignoring (metric) group_left count_over_time(apiserver_log_exporter_files_open[15m])
            unless present_over_time(apiserver_log_exporter_overflowed_events_total[5m] offset 15m)
          )
        labels:
          severity: warning
        annotations:
          summary: A metric reached its series limit.
          description: "New label values of {{ $labels.metric }} for {{ $labels.apiserver }} are counted as __overflow__."
          runbook: docs/runbooks.md#apiserverlogexporteroverflowing

      - alert: ApiserverLogExporterIgnoringApiservers
        expr: last_over_time(apiserver_log_exporter_apiservers_ignored[3m]) > 0
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: The exporter found more apiservers than its limit allows.
          description: "{{ $value }} apiservers on {{ $labels.instance }} are not followed."
          runbook: docs/runbooks.md#apiserverlogexporterignoringapiservers

      - alert: ApiserverLogExporterLostLines
        expr: last_over_time(apiserver_log_exporter_gaps_total[15m]) - min_over_time(apiserver_log_exporter_gaps_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: Part of a log was gone before the exporter read it.
          description: "Events from {{ $labels.apiserver }} may be missing."
          runbook: docs/runbooks.md#apiserverlogexporterlostlines

      - alert: ApiserverLogExporterStateNotSaved
        expr: increase(apiserver_log_exporter_state_save_errors_total[4m]) > 0
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot save its state.
          description: "The exporter on {{ $labels.instance }} keeps failing to write to --state.dir."
          runbook: docs/runbooks.md#apiserverlogexporterstatenotsaved

      - alert: ApiserverLogExporterConfigRejected
        expr: last_over_time(apiserver_log_exporter_config_last_reload_successful[3m]) == 0
        for: 5m # tunable: exporterFor
        labels:
          severity: warning
        annotations:
          summary: The exporter rejected its new configuration.
          description: "The exporter on {{ $labels.instance }} still runs its old configuration, and would not start again."
          runbook: docs/runbooks.md#apiserverlogexporterconfigrejected
