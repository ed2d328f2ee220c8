# With kubeadm's defaults, an idle emulated node keeps a processor busy. What is marked "idle" cuts
# periodic work that has no part in an outage.
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint:
  advertiseAddress: 192.0.2.11
nodeRegistration:
  imagePullPolicy: Never
  kubeletExtraArgs:
    - {name: node-ip, value: 192.0.2.11}
    - {name: housekeeping-interval, value: 1m} # idle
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
    extraArgs: # idle
      - {name: heartbeat-interval, value: "1000"}
      - {name: election-timeout, value: "5000"}
      - {name: backend-batch-interval, value: 1s}
      - {name: logger, value: zap}
      - {name: log-level, value: error}
apiServer:
  extraArgs: # idle
    - {name: watch-cache, value: "false"}
    - {name: enable-priority-and-fairness, value: "false"}
    - {name: endpoint-reconciler-type, value: none}
    - {name: etcd-count-metric-poll-period, value: "0"}
    - {name: feature-gates, value: SizeBasedListCostEstimate=false}
# These two run only to give the chart's DaemonSet its pod.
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
nodeStatusUpdateFrequency: 1m # idle
nodeLeaseDurationSeconds: 240 # idle
localStorageCapacityIsolation: false # idle
makeIPTablesUtilChains: false # idle
