apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: apiserver-log-exporter
  namespace: apiserver-log-exporter
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: apiserver-log-exporter
      app.kubernetes.io/instance: apiserver-log-exporter
  updateStrategy:
    type: RollingUpdate
    # A second pod on a node could not lock the state directory.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: apiserver-log-exporter
        app.kubernetes.io/instance: apiserver-log-exporter
    spec:
      serviceAccountName: apiserver-log-exporter
      automountServiceAccountToken: false
      enableServiceLinks: false
      priorityClassName: system-node-critical
      nodeSelector:
        kubernetes.io/os: linux
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
              - matchExpressions:
                  - {key: node-role.kubernetes.io/master, operator: Exists}
      tolerations:
        - operator: Exists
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
            # The node's own apiserver. The exporter takes an address of either family in brackets.
            - --probe.url=https://[$(NODE_IP)]:6443
            - --node.cgroup-root=/host/sys/fs/cgroup
            - --node.manifest=/etc/kubernetes/manifests/kube-apiserver.yaml
          env:
            - name: NODE_IP
              valueFrom:
                fieldRef: {fieldPath: status.hostIP}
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
