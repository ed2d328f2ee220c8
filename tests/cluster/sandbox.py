"""The private network and directories in which one cluster runs, and the programs that it has."""

import contextlib
import http.client
import json
import os
import shutil
import ssl
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
EVIDENCE = REPOSITORY / "target/cluster-test"
NODES = {"cp1": "192.0.2.11", "cp2": "192.0.2.12", "cp3": "192.0.2.13"}
BIN, PKI = Path("/var/lib/lab/bin"), Path("/var/lib/lab/pki")
CA, CERTIFICATE, KEY = PKI / "ca.crt", PKI / "node.crt", PKI / "node.key"
ENVIRONMENT = {"PATH": f"{BIN}:/usr/sbin:/usr/bin:/sbin:/bin", "TZ": "UTC"}
TOKEN = "test-admin-token"
APISERVER_PORT = 6443

Json = dict[str, Any]


class Failure(Exception):
    """The cluster did not do what the scenario needs."""


def run(*command: object, directory: Path | None = None) -> str:
    words = [str(word) for word in command]
    result = subprocess.run(
        words, cwd=directory, env=ENVIRONMENT, capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        raise Failure(f"{' '.join(words)}: {result.stderr}")
    return result.stdout


def in_background(function: Callable[..., object], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()


def until(what: str, condition: Callable[[], object], seconds: float = 240) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise Failure(f"waited {seconds:.0f} s for {what}")
        time.sleep(0.5)


def request(
    node: str, method: str, path: str, body: Json | None = None, port: int = APISERVER_PORT
) -> tuple[int, str]:
    """Returns the status and the body. Without an answer, the status is 0."""
    connection = http.client.HTTPConnection(NODES[node], port, timeout=15)
    headers = {}
    # kubelet's probes wait this long. Any other request says how long the apiserver may take.
    seconds = 15 if path.endswith("z") else 60
    if port == APISERVER_PORT:
        context = ssl.create_default_context(cafile=CA)
        connection = http.client.HTTPSConnection(
            NODES[node], port, timeout=seconds, context=context
        )
        media = "merge-patch+json" if method == "PATCH" else "json"
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": f"application/{media}"}
    with contextlib.closing(connection):
        try:
            connection.request(method, path, json.dumps(body) if body else None, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()
        except (OSError, http.client.HTTPException):
            return 0, ""


def furnish() -> None:
    """Must run in new network and mount namespaces. etcd's data is then in memory."""
    tools = Path(os.environ["TOOLS_DIR"])
    programs = {
        "kube-apiserver": tools / "kubernetes-1.34/bin/kube-apiserver",
        "etcd": tools / "etcd-3.5/bin/etcd",
        "etcdctl": tools / "etcd-3.5/bin/etcdctl",
    }
    run("ip", "link", "set", "lo", "up")
    for address in NODES.values():
        run("ip", "address", "add", f"{address}/32", "dev", "lo")
    for directory in ("/var/lib", "/var/log"):
        run("mount", "-t", "tmpfs", "tmpfs", directory)
    for path in (BIN, PKI, Path("/var/lib/etcd"), Path("/var/log/pods")):
        path.mkdir(parents=True)
    for name, program in programs.items():
        (BIN / name).symlink_to(program)
    shutil.copy(os.environ["EXPORTER"], BIN / "apiserver-log-exporter")
    if "Version: 3.5." not in (version := run("etcd", "--version")):
        raise Failure(f"the scenarios are written for etcd 3.5, but found {version}")
    _make_certificates()


def _make_certificates() -> None:
    """A CA, one certificate for every purpose, and an administrator's token."""
    names = ",".join(f"IP:{address}" for address in NODES.values())
    (PKI / "uses").write_text(f"subjectAltName={names}\nextendedKeyUsage=serverAuth,clientAuth\n")
    (PKI / "tokens.csv").write_text(f"{TOKEN},admin,1,system:masters\n")
    for command in (
        "ecparam -name prime256v1 -genkey -noout -out ca.key",
        "ecparam -name prime256v1 -genkey -noout -out node.key",
        "req -x509 -key ca.key -subj /CN=test-ca -days 365 -out ca.crt",
        "req -new -key node.key -subj /CN=node -out node.csr",
        "x509 -req -in node.csr -CA ca.crt -CAkey ca.key -days 365 -extfile uses -out node.crt",
    ):
        run("openssl", *command.split(), directory=PKI)
