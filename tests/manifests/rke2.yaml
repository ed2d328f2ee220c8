apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: null
  name: kube-apiserver
  namespace: kube-system
  uid: 0123456789abcdef0123456789abcdef
spec:
  containers:
  - args:
    - --admission-control-config-file=/etc/rancher/rke2/rke2-pss.yaml
    - --api-audiences=https://kubernetes.default.svc.cluster.local,rke2
    - --audit-log-path=-
    - --cert-dir=/var/lib/rancher/rke2/server/tls/temporary-certs
    - --client-ca-file=/var/lib/rancher/rke2/server/tls/client-ca.crt
    - --encryption-provider-config=/var/lib/rancher/rke2/server/cred/encryption-config.json
    - --etcd-servers=unix:///var/lib/rancher/rke2/server/kine.sock
    - --service-account-key-file=/var/lib/rancher/rke2/server/tls/service.key
    command:
    - kube-apiserver
    env:
    - name: FILE_HASH
      value: 0123abcd
    image: index.docker.io/rancher/hardened-kubernetes:v1.34.3-rke2r1
    livenessProbe:
      exec:
        command: [kubectl, get, --server=https://localhost:6443/, --raw=/livez]
    name: kube-apiserver
    volumeMounts:
    - mountPath: /var/lib/rancher/rke2/server/cred/
      name: dir0
    - mountPath: /etc/rancher/rke2/rke2-pss.yaml
      name: file0
    - mountPath: /var/lib/rancher/rke2/server/tls/client-ca.crt
      name: file1
    - mountPath: /var/lib/rancher/rke2/server/tls/service.key
      name: file2
  hostNetwork: true
  volumes:
  - hostPath: {path: /var/lib/rancher/rke2/server/cred, type: DirectoryOrCreate}
    name: dir0
  - hostPath: {path: /etc/rancher/rke2/rke2-pss.yaml, type: File}
    name: file0
  - hostPath: {path: /var/lib/rancher/rke2/server/tls/client-ca.crt, type: File}
    name: file1
  - hostPath: {path: /var/lib/rancher/rke2/server/tls/service.key, type: File}
    name: file2
status: {}
