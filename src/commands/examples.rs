//! The examples that end each `--help`. A test parses every one.

pub(super) const SERVE: &str = "\
Examples:
  # Follow the apiserver's pod log on a control-plane node, and probe its port
  apiserver-log-exporter --state.dir /var/lib/exporter --probe.url https://127.0.0.1:6443
  # Follow a file, under a name of your choice
  apiserver-log-exporter --log.path 'main=/var/log/kube-apiserver.log'
  # Take the logs that an OpenTelemetry Collector pushes
  apiserver-log-exporter --state.dir /var/lib/exporter --otlp.listen-address :4318
  # See first whether the logs can be read, and what they hide
  apiserver-log-exporter check
  # Explain an incident
  apiserver-log-exporter report /var/log/pods";

pub(super) const REPLAY: &str = "\
Examples:
  # A log and its rotations
  apiserver-log-exporter replay kube-apiserver.log.1.gz kube-apiserver.log
  # Try a custom rule
  apiserver-log-exporter replay --config.file rules.yaml kube-apiserver.log";

pub(super) const REPORT: &str = "\
Examples:
  # The last two hours on this node
  apiserver-log-exporter report --since 2h /var/log/pods
  # The deaths whose logs kubelet has deleted
  apiserver-log-exporter report --state.dir /var/lib/apiserver-log-exporter
  # Why the previous container died
  kubectl logs -n kube-system kube-apiserver-cp1 --previous | apiserver-log-exporter report -
  # Three nodes' logs and one exporter's memory, as a page to attach to a post-mortem
  apiserver-log-exporter report --format html cp1/ cp2/ cp3/ --state.dir cp1/state > outage.html
  # Every apiserver in a support bundle, for a script
  apiserver-log-exporter report --format json must-gather.tar.gz";

pub(super) const BACKFILL: &str = "\
Examples:
  # Turn an old log into blocks for Prometheus's data directory
  apiserver-log-exporter backfill --year 2025 --log.timezone UTC kube-apiserver.log > incident.om
  promtool tsdb create-blocks-from openmetrics incident.om data/
  # One day of a bundle, set apart from scraped data
  apiserver-log-exporter backfill --since 2025-03-01 --until 2025-03-02 --label cluster=old bundle/";

pub(super) const CHECK: &str = "\
It changes nothing, and can run beside the exporter. The exit status is 1 if it finds a fault.

Examples:
  # On a control-plane node, as the user that the exporter will run as
  apiserver-log-exporter check --state.dir /var/lib/apiserver-log-exporter
  # Before a reload
  apiserver-log-exporter check --journal.unit k3s --config.file config.yaml";

pub(super) const COMPLETIONS: &str = "\
Examples:
  apiserver-log-exporter completions bash > /etc/bash_completion.d/apiserver-log-exporter
  apiserver-log-exporter completions zsh > ~/.zfunc/_apiserver-log-exporter
  apiserver-log-exporter completions fish > ~/.config/fish/completions/apiserver-log-exporter.fish";
