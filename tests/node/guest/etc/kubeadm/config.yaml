apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint:
  advertiseAddress: 192.0.2.11
nodeRegistration:
  imagePullPolicy: Never
  kubeletExtraArgs:
    - {name: node-ip, value: 192.0.2.11}
patches:
  directory: /etc/kubeadm/patches
# The checks want two processors, and the add-ons want images from a registry.
skipPhases: [preflight, addon]
timeouts:
  controlPlaneComponentHealthCheck: 20m
  kubeletHealthCheck: 10m
  kubernetesAPICall: 5m
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
# RSA is slow under emulation.
encryptionAlgorithm: ECDSA-P256
etcd:
  local:
    imageTag: 3.4.16-0
# These two run only to give the chart's DaemonSet its pod. The apiserver keeps kubeadm's defaults.
controllerManager:
  extraArgs:
    - {name: controllers, value: daemonset-controller}
    - {name: leader-elect, value: "false"}
scheduler:
  extraArgs:
    - {name: leader-elect, value: "false"}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: systemd
# Small, so that a thousand lines cause a rotation.
containerLogMaxSize: 128Ki
# A collected image could not be pulled again.
imageGCHighThresholdPercent: 100
# No controller would sign the request.
rotateCertificates: false
