# Merge into the ClusterConfiguration that you give kubeadm 1.22 to 1.30.
apiVersion: kubeadm.k8s.io/v1beta3
kind: ClusterConfiguration
apiServer:
  extraArgs:
    # Shows everything but TLS errors.
    v: "2"
    # A second step, for TLS errors only. JSON logging refuses it.
    # With any --vmodule, a stalled log reader hangs every request.
    # vmodule: secure_serving=5
