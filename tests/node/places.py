"""Where the test finds its inputs and leaves its outputs."""

import os
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
CHART = REPOSITORY / "deploy/helm/apiserver-log-exporter"
STATIC_POD = REPOSITORY / "deploy/static-pod/apiserver-log-exporter.yaml"
EVIDENCE = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target")).resolve() / "node-test"

# scripts/node-test sets both.
EXPORTER = Path(os.environ["EXPORTER"]).resolve()
TOOLS = Path(os.environ["TOOLS_DIR"]).resolve()

KUBERNETES = TOOLS / "kubernetes-1.34/bin"
ETCD = TOOLS / "etcd/bin"
HELM = TOOLS / "packaging/bin/helm"
CACHE = TOOLS / "node"
DEBIAN = CACHE / "debian"
