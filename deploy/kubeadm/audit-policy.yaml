# Records who sent each request and how it ended, with no bodies: about 1 kB a request.
# Bound the log with --audit-log-maxsize and --audit-log-maxbackup, as audit-configuration.yaml does.
apiVersion: audit.k8s.io/v1
kind: Policy
# This stage would double the log. Keep ResponseStarted: a 401 has no other stage.
omitStages: [RequestReceived]
rules:
  - level: None
    nonResourceURLs: [/healthz*, /livez*, /readyz*]
  - level: Metadata
