image:
  # A released chart names its own image here. In a checkout, name a released image or your own.
  repository: ""
  # Defaults to the chart's appVersion.
  tag: ""
  # sha256:...; wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Defaults to the release's name, followed by the chart's unless it already holds it.
fullnameOverride: ""

# Takes logs that an OpenTelemetry Collector pushes, as on EKS, GKE and AKS. The chart then makes one
# Deployment, a Service and a claim in place of the DaemonSet, and does not use logs, state, cgroups,
# manifest, controlPlaneOnly, masterRole and maxUnavailable.
otlp:
  enabled: false
  # For OTLP over HTTP, on the pod and on the Service. web.config guards it too.
  port: 4318
  # Whoever can push can cause a page, so the chart wants a password or a client certificate in web.config.
  # Set this only if something else keeps other pods from the port. networkPolicy does that only on a
  # network plugin that enforces policies.
  allowAnonymous: false
  # How long lines wait to be put in order, from 0s to 5m. Defaults to the exporter's 5s.
  orderWindow: ""
  # Holds the state, up to 256 MiB of lines that were accepted and are not yet counted, and up to
  # 128 MiB of a request that is being taken. On a smaller volume, senders are asked to wait sooner.
  storage:
    size: 1Gi
    # Defaults to the cluster's default class.
    className: ""
    # A claim of your own in the release's namespace, in place of the chart's.
    existingClaim: ""

logs:
  # Each is a --log.path, [NAME=]GLOB, and must lie under one of hostDirectories.
  paths:
    - /var/log/pods/*/kube-apiserver/*.log
  # Mounted read-only, at the same paths. Where pod logs are symbolic links, add the
  # directory they point into: /var/lib/docker/containers with Docker.
  hostDirectories:
    - /var/log/pods
  # beginning or end: whether lines already on disk at the first start are counted.
  startAt: beginning

# Follows the apiserver's audit log too. With otlp.enabled, push that log instead.
audit:
  enabled: false
  # The apiserver's --audit-log-path, on the node. Its directory is mounted read-only, at the same path.
  path: /var/log/kubernetes/audit/audit.log
  # The apiserver label of its metrics, in which $(NODE_NAME) is the node's name. Defaults to the NAME
  # of the only entry of logs.paths, else to kube-system/kube-apiserver-$(NODE_NAME), as on kubeadm.
  apiserver: ""

state:
  # Positions, counters and past runs. It must outlive a reboot, or a reset of the node goes
  # unseen. It is locked, so two releases on a node need one each.
  hostDirectory: /var/lib/apiserver-log-exporter

# Polls the apiserver's /readyz and /livez, to see the hangs and kills that log nothing.
probe:
  # true, false or auto. auto probes if controlPlaneOnly is true or url is set.
  enabled: auto
  # The apiserver's port on the pod's own node.
  port: 6443
  # A --probe.url, [NAME=]https://HOST[:PORT], in place of the node's address and that port.
  # It must lead to this node's apiserver, not to a load balancer. $(NODE_IP) is the node's address.
  url: ""
  # The CA of the serving certificate, from a configMap or a secret in the release's namespace.
  # Without one, the certificate is not verified.
  ca: {}
  #  configMap: {name: kube-root-ca.crt, key: ca.crt}
  # A bearer token, for an apiserver that refuses anonymous requests. It needs ca.
  token: {}
  #  secret: {name: probe-token, key: token}

# The node's cgroup v2 tree, mounted read-only, tells an OOM kill from any other kill.
# Turn it off on nodes with cgroup v1, where it tells nothing.
cgroups:
  enabled: true
  hostDirectory: /sys/fs/cgroup

# The apiserver's static pod manifest, whose faults and edits a page then names. Its values are never shown.
manifest:
  # true, false or auto. auto reads it if controlPlaneOnly is true.
  enabled: auto
  # On the node. Its directory is mounted read-only at the same path, and is made if it is missing.
  path: /etc/kubernetes/manifests/kube-apiserver.yaml

# The exporter's --config.file. A change restarts the pods.
config: {}
#  networks:
#    load-balancer: [10.0.3.0/24]

# How much the exporter itself logs: debug, info, warn or error. Defaults to the exporter's info.
logLevel: ""

extraArgs: []

web:
  port: 12643
  # The exporter's --web.config.file, kept in a Secret. The probes and the PodMonitor's
  # scheme follow from it.
  config: {}
  #  tls_server_config:
  #    cert_file: /etc/apiserver-log-exporter/tls/tls.crt
  #    key_file: /etc/apiserver-log-exporter/tls/tls.key
  # An existing Secret, mounted at /etc/apiserver-log-exporter/tls.
  tlsSecret: ""

hostNetwork: false

# Run only on nodes with the control-plane role. Turn it off for hosted control
# planes, or to give an affinity of your own.
controlPlaneOnly: true
# Whether the deprecated master role counts too, which Kubernetes warns of: true, false or auto.
# auto is true before Kubernetes 1.24, and on OpenShift.
masterRole: auto
affinity: {}
nodeSelector: {}
# With otlp.enabled, these two defaults are left out. Any other value is used.
tolerations:
  - operator: Exists
priorityClassName: system-node-critical

podLabels: {}
podAnnotations: {}

# Pod logs, the audit log and the manifest belong to root, with mode 0600 or 0640. Their owner
# needs no capability to read them. With otlp.enabled, user and group 0 become 65534, and fsGroup
# defaults to the group.
podSecurityContext:
  runAsUser: 0
  runAsGroup: 0
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

# No CPU limit: the log is busiest during an incident, which is the wrong time to be throttled.
resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    memory: 256Mi

livenessProbe:
  periodSeconds: 20
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: 3

# There is no maxSurge: a second pod on a node could not lock the state directory.
maxUnavailable: 1

podMonitor:
  # true, false or auto. auto makes it if the cluster has the Prometheus Operator's CRDs, and adds the labels
  # that a Prometheus there selects, which needs the right to list Prometheuses. If it sees none, as with
  # `helm template`, it adds `release: kube-prometheus-stack`. true asks the cluster nothing and adds no label.
  enabled: auto
  # These win over the labels of auto. kube-prometheus-stack selects `release: ITS-RELEASE-NAME`.
  labels: {}
  # At most 1m, or a few failed scrapes outlast what the rules hold.
  interval: 15s
  # Defaults to Prometheus's own, or to the interval if that is shorter.
  scrapeTimeout: ""
  # As in a PodMonitor's endpoint. Their Secrets must be in this release's namespace.
  tlsConfig: {}
  basicAuth: {}
  # Applied after the chart's own, which set job and instance and drop pod.
  relabelings: []
  metricRelabelings: []

prometheusRule:
  # As for podMonitor.enabled and podMonitor.labels.
  enabled: auto
  labels: {}
  # Names of alerts to leave out.
  disabled: []
  # Overrides of the values marked `# tunable: NAME` in alerts/rules.yaml, which holds the defaults.
  # A NAME that ends in For takes a duration. recoverySeconds is a threshold too. It, fatalHoldSeconds and
  # maxDelaySeconds also go into the exporter's configuration, so a change to them restarts the pods.
  thresholds: {}
  #  slowStartSeconds: 120
  #  downFor: 5m
  # Added to every alert, for routing. An alert's own labels win.
  alertLabels: {}
  # Where your copy of the repository can be browsed. Gives each alert a runbook_url. A released chart
  # names its own source.
  runbookBaseUrl: ""

# The route and the inhibit rules of alerts/alertmanager.yaml, for this chart's alerts only. Needs prometheusRule.
alertmanagerConfig:
  enabled: false
  # For an Alertmanager with an alertmanagerConfigSelector.
  labels: {}
  # Both are required, each as a receiver of an AlertmanagerConfig, without its name. Their Secrets
  # must be in this release's namespace.
  receivers: {}
  #  pager:
  #    pagerdutyConfigs:
  #      - routingKey: {name: alert-receivers, key: pagerduty}
  #  tickets:
  #    webhookConfigs:
  #      - urlSecret: {name: alert-receivers, key: tickets}
  # The severity of a warning that shares its name with a critical alert. As `warning`, it is hidden
  # by kube-prometheus-stack while that alert fires for any other webhook or node.
  sharedNameSeverity: minor

dashboards:
  enabled: false
  # Defaults to the release's namespace.
  namespace: ""
  # What Grafana's sidecar looks for.
  labels:
    grafana_dashboard: "1"
  annotations: {}

networkPolicy:
  # Denies all egress except the probe's, and all ingress except from the peers below.
  enabled: false
  # Who may scrape.
  from:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          app.kubernetes.io/name: prometheus
  # Who may push, with otlp.enabled. A podSelector alone selects in the release's namespace.
  pushFrom:
    - podSelector:
        matchLabels:
          app.kubernetes.io/name: opentelemetry-collector
