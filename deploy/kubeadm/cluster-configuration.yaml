# Merge into the ClusterConfiguration that you give kubeadm 1.31 or later.
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
apiServer:
  extraArgs:
    # Shows everything but TLS errors.
    - {name: v, value: "2"}
    # A second step, for TLS errors only. JSON logging refuses it.
    # With any --vmodule, a stalled log reader hangs every request.
    # - {name: vmodule, value: secure_serving=5}
