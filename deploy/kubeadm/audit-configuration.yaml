# Merge into the ClusterConfiguration that you give kubeadm 1.31 or later.
# First copy audit-policy.yaml to /etc/kubernetes on every control-plane node, or its apiserver will not start.
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
apiServer:
  extraArgs:
    - {name: audit-policy-file, value: /etc/kubernetes/audit-policy.yaml}
    - {name: audit-log-path, value: /var/log/kubernetes/audit/audit.log}
    # Four files of 100 MiB at most, on a disk that etcd may share.
    - {name: audit-log-maxsize, value: "100"}
    - {name: audit-log-maxbackup, value: "3"}
  extraVolumes:
    - name: audit-policy
      hostPath: /etc/kubernetes/audit-policy.yaml
      mountPath: /etc/kubernetes/audit-policy.yaml
      pathType: File
      readOnly: true
    - name: audit-log
      hostPath: /var/log/kubernetes/audit
      mountPath: /var/log/kubernetes/audit
      pathType: DirectoryOrCreate
