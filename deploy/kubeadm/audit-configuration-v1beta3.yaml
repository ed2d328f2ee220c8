# Merge into the ClusterConfiguration that you give kubeadm 1.22 to 1.30.
# First copy audit-policy.yaml to /etc/kubernetes on every control-plane node, or its apiserver will not start.
apiVersion: kubeadm.k8s.io/v1beta3
kind: ClusterConfiguration
apiServer:
  extraArgs:
    audit-policy-file: /etc/kubernetes/audit-policy.yaml
    audit-log-path: /var/log/kubernetes/audit/audit.log
    # Four files of 100 MiB at most, on a disk that etcd may share.
    audit-log-maxsize: "100"
    audit-log-maxbackup: "3"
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
