# kubeadm probes paths that etcd 3.4 does not serve.
- {op: remove, path: /spec/containers/0/livenessProbe}
- {op: remove, path: /spec/containers/0/readinessProbe}
- {op: remove, path: /spec/containers/0/startupProbe}
