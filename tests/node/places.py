"""Where the test finds its inputs and leaves its outputs."""

import os
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
EVIDENCE = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target")).resolve() / "node-test"

# scripts/node-test sets the first two.
EXPORTER = Path(os.environ["EXPORTER"]).resolve()
TOOLS = Path(os.environ["TOOLS_DIR"]).resolve()
RELEASE = Path(os.environ["RELEASE"]).resolve() if os.environ.get("RELEASE") else None

KUBERNETES = TOOLS / "kubernetes-1.34/bin"
ETCD = TOOLS / "etcd/bin"
HELM = TOOLS / "packaging/bin/helm"
CACHE = TOOLS / "node"
DEBIAN = CACHE / "debian"
