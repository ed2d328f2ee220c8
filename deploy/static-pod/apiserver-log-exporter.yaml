# Copy into kubelet's manifest directory, /etc/kubernetes/manifests with kubeadm. kubelet starts
# it without an apiserver, and the host network needs no network plugin.
apiVersion: v1
kind: Pod
metadata:
  name: apiserver-log-exporter
  namespace: kube-system
  labels:
    app.kubernetes.io/name: apiserver-log-exporter
spec:
  hostNetwork: true
  automountServiceAccountToken: false
  enableServiceLinks: false
  priorityClassName: system-node-critical
  # With no apiserver, nothing turns the class into its number.
  priority: 2000001000
  securityContext:
    # Pod logs belong to root, with mode 0600 or 0640. Their owner needs no capability to read them.
    runAsUser: 0
    runAsGroup: 0
    seccompProfile:
      type: RuntimeDefault
  containers:
    - name: exporter
      # A placeholder: name the released image, or your own.
      image: registry.example/apiserver-log-exporter:0.2.0
      imagePullPolicy: IfNotPresent
      args:
        - --log.path=/var/log/pods/*/kube-apiserver/*.log
        - --log.start-at=beginning
        - --state.dir=/var/lib/apiserver-log-exporter
        - --web.listen-address=:12643
        # Change it if the apiserver has another --secure-port, or a --bind-address.
        - --probe.url=https://127.0.0.1:6443
        - --node.cgroup-root=/host/sys/fs/cgroup
        - --node.manifest=/etc/kubernetes/manifests/kube-apiserver.yaml
      ports:
        - name: metrics
          containerPort: 12643
      livenessProbe:
        httpGet: {path: /-/healthy, port: metrics, scheme: HTTP}
        periodSeconds: 20
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /-/ready, port: metrics, scheme: HTTP}
        periodSeconds: 5
        timeoutSeconds: 5
        failureThreshold: 3
      resources:
        requests: {cpu: 10m, memory: 32Mi}
        limits: {memory: 256Mi}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
        - {name: logs-0, mountPath: /var/log/pods, readOnly: true}
        - {name: state, mountPath: /var/lib/apiserver-log-exporter}
        - {name: cgroups, mountPath: /host/sys/fs/cgroup, readOnly: true}
        - {name: manifests, mountPath: /etc/kubernetes/manifests, readOnly: true}
  volumes:
    - name: logs-0
      hostPath: {path: /var/log/pods, type: Directory}
    # It must outlive a reboot, or a reset of the node goes unseen.
    - name: state
      hostPath: {path: /var/lib/apiserver-log-exporter, type: DirectoryOrCreate}
    # Tells an OOM kill from any other kill.
    - name: cgroups
      hostPath: {path: /sys/fs/cgroup, type: Directory}
    # Editors replace the apiserver's manifest, so its directory is mounted. Some nodes have none.
    - name: manifests
      hostPath: {path: /etc/kubernetes/manifests, type: DirectoryOrCreate}
