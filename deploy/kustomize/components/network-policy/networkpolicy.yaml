# Denies all egress except the probe's, and all ingress except Prometheus's to the metrics port.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: apiserver-log-exporter
  namespace: apiserver-log-exporter
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: apiserver-log-exporter
      app.kubernetes.io/instance: apiserver-log-exporter
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              app.kubernetes.io/name: prometheus
      ports:
        - {protocol: TCP, port: 12643}
  # By port alone: a policy has no way to name the pod's own node.
  egress:
    - ports:
        - {protocol: TCP, port: 6443}
