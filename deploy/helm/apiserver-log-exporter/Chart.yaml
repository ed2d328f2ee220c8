apiVersion: v2
name: apiserver-log-exporter
description: Prometheus metrics, alerts and dashboards from kube-apiserver's log
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.22.0-0"
keywords: [kubernetes, kube-apiserver, prometheus, exporter, logs]
