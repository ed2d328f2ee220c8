# An example route: critical alerts page, warnings open tickets, information is sent
# to no one, and one incident is one page. Replace the receivers pager and tickets, or
# merge the rest into your own file.
#
# "instance" is part of an apiserver's identity, because several nodes can give
# their logs the same name.
route:
  receiver: tickets
  group_by: [alertname, cluster, control_plane]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h
  routes:
    # A page of its own, so that it wakes someone who has already been paged for one apiserver.
    - matchers: [alertname = ApiserverControlPlaneDown]
      receiver: pager
      group_by: [cluster, control_plane]
      group_wait: 2s
      group_interval: 10s
      repeat_interval: 4h
    # The apiservers of one control plane that do not serve. The wait lets the cause come
    # with the first death. A later cause, death or node updates the page within 10 s.
    - matchers:
        - alertname =~ "Apiserver(Fatal|Down|Lost|Unready|NeverReady|CrashLooping|EtcdMemberFault|EtcdUnreachable)"
        - severity = critical
      receiver: pager
      group_by: [cluster, control_plane]
      group_wait: 2s
      group_interval: 10s
      repeat_interval: 4h
    # Trouble with one etcd is one ticket, which its cause updates.
    - matchers: [alertname =~ "ApiserverEtcd(MemberFault|Unreachable|Slow)", severity = warning]
      receiver: tickets
      group_by: [cluster, control_plane]
      group_interval: 30s
    # These wait 30 s, so a webhook, an etcd or another dependency that fails for every
    # apiserver is one page.
    - matchers: [severity = critical]
      receiver: pager
      repeat_interval: 4h
    - matchers: [severity = info]
      receiver: nobody

# ApiserverFatal inhibits nothing here, because it fires on after the death is mended.
# The exporter itself holds back what a death explains, until a later run is ready.
inhibit_rules:
  # A control plane that is down covers all that follows from that, also after it is back.
  - source_matchers: [alertname = ApiserverControlPlaneDown]
    target_matchers:
      - alertname =~ "Apiserver(Down|Lost|Unready|NeverReady|CrashLooping|EtcdMemberFault|EtcdUnreachable|EtcdSlow)"
    equal: [cluster, control_plane]
  - source_matchers: [alertname = ApiserverControlPlaneDown]
    target_matchers:
      - alertname = ApiserverFatal
      - reason =~ "etcd_unavailable|liveness_kill|post_start_hook|ip_allocation"
    equal: [cluster, control_plane]
  - source_matchers: [alertname = ApiserverFaultCovered, problem = death]
    target_matchers:
      - alertname = ApiserverFatal
      - reason =~ "etcd_unavailable|liveness_kill|post_start_hook|ip_allocation"
    equal: [cluster, instance, apiserver]
  - source_matchers: [alertname = ApiserverFaultCovered, problem = death]
    target_matchers: [alertname = ApiserverEtcdMemberFault, severity = critical]
    equal: [cluster, instance, apiserver]
  - source_matchers: [alertname = ApiserverFaultCovered, problem != death]
    target_matchers: [alertname =~ "ApiserverEtcd(MemberFault|Unreachable|Slow)", severity = warning]
    equal: [cluster, instance, apiserver]
  # A ticket that names the member covers the symptoms, and a page covers what the other members say of it.
  - source_matchers: [alertname = ApiserverEtcdMemberFault, severity = warning]
    target_matchers: [alertname =~ "ApiserverEtcd(Unreachable|Slow)", severity = warning]
    equal: [cluster, control_plane]
  - source_matchers: [alertname =~ "Apiserver(Lost|EtcdMemberFault)", severity = critical]
    target_matchers:
      - alertname = ApiserverEtcdMemberFault
      - severity = warning
      - reason =~ "peer_unreachable|leader_changed"
    equal: [cluster, control_plane]
  - source_matchers: [alertname = ApiserverDown]
    target_matchers:
      - alertname =~ "Apiserver(NeverReady|Unready)"
    equal: [cluster, instance, apiserver]
  - source_matchers: [alertname = ApiserverUnready, check = etcd]
    target_matchers: [alertname = ApiserverEtcdUnreachable, severity = critical]
    equal: [cluster, instance, apiserver]
  - source_matchers: [alertname = ApiserverUnready, check = kms-providers]
    target_matchers: [alertname = ApiserverDependencyFailing, dependency = kms]
    equal: [cluster, instance, apiserver]
  - source_matchers: [alertname = ApiserverDependencyFailing, dependency = kms]
    target_matchers: [alertname = ApiserverDecryptionFailing]
    equal: [cluster, instance, apiserver]
  # A --log.path that matches nothing is reported under that path, not under the apiserver's name.
  - source_matchers: [alertname = ApiserverDown]
    target_matchers: [alertname = ApiserverLogExporterNoLog]
    equal: [cluster, instance]
  - source_matchers: [alertname = ApiserverLost]
    target_matchers:
      - alertname =~ "ApiserverLogExporter(Down|NoLog|ProbeFailing)"
    equal: [cluster, instance]
  - source_matchers: [alertname = ApiserverServingCertificateExpired]
    target_matchers:
      - alertname =~ "Apiserver(ServingCertificateExpiring|TLSHandshakeErrors)"
    equal: [cluster, instance, apiserver]
  - source_matchers: [alertname = ApiserverCrashLooping]
    target_matchers:
      - alertname =~ "Apiserver(NeverReady|UncleanExit|SlowStart)"
    equal: [cluster, instance, apiserver]
  # A page covers the warning of the same name.
  - source_matchers: [alertname =~ "Apiserver.+", severity = critical]
    target_matchers: [severity = warning]
    equal: [alertname, cluster, instance, apiserver, webhook, member]

receivers:
  - name: pager
    webhook_configs:
      - url: http://127.0.0.1:5001/pager
  - name: tickets
    webhook_configs:
      - url: http://127.0.0.1:5001/tickets
  - name: nobody
