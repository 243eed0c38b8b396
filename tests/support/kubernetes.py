"""A real etcd, API server, controller manager and scheduler, on loopback alone. Nodes are make-believe."""

import json
import os
import secrets
import socket
import ssl
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.live import eventually

PROGRAMS = Path(os.environ.get("GRIDCOST_TEST_KUBERNETES", "/var/cache/gridcost-ci-kubernetes")) / "bin"
USERS = {"admin": "admin,1,system:masters", "gridcost": "system:serviceaccount:gridcost:gridcost,2"}


class Cluster:
    def __init__(self, folder, port):
        self.folder, self.url = folder, f"https://127.0.0.1:{port}"
        self.certificate, self.key = folder / "apiserver.crt", folder / "apiserver.key"
        self.tokens = {user: secrets.token_hex(16) for user in USERS}
        self.client = None

    def kubeconfig(self, user, url=None):
        cluster = {"server": url or self.url, "certificate-authority": str(self.certificate)}
        config = {"apiVersion": "v1", "kind": "Config", "current-context": "test"}
        config["clusters"] = [{"name": "test", "cluster": cluster}]
        config["users"] = [{"name": "test", "user": {"token": self.tokens[user]}}]
        config["contexts"] = [{"name": "test", "context": {"cluster": "test", "user": "test"}}]
        (path := self.folder / f"{user}-{secrets.token_hex(4)}.json").write_text(json.dumps(config))
        return str(path)

    def ask(self, method, path, body=None, **query):
        """As an admin. What is not there is None."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        response = self.client.request(method, path, json=body, params=query, headers={"Content-Type": kind})
        assert response.is_success or (response.status_code == 404 and method != "POST"), response.text
        return response.json() if response.is_success else None

    def items(self, path):
        return self.ask("GET", path)["items"]

    def create(self, thing):
        group, namespace = thing["apiVersion"], thing["metadata"].get("namespace")
        root = ("/api/v1" if group == "v1" else f"/apis/{group}") + (f"/namespaces/{namespace}" if namespace else "")
        return self.ask("POST", f"{root}/{thing['kind'].lower()}s", thing)

    @contextmanager
    def daemon(self, name, **flags):
        command = [PROGRAMS / name, *(f"--{flag.replace('_', '-')}={value}" for flag, value in flags.items())]
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(command, env={}, cwd=self.folder, stdout=log, stderr=log)
        try:
            yield
        finally:
            process.kill()
            process.wait()

    def is_ready(self):
        with suppress(httpx.TransportError, OSError):
            trusted = ssl.create_default_context(cafile=self.certificate)
            headers = {"Authorization": f"Bearer {self.tokens['admin']}"}
            self.client = self.client or httpx.Client(
                base_url=self.url, verify=trusted, headers=headers, trust_env=False, timeout=60
            )
            return self.client.get("/readyz").is_success


@contextmanager
def kubernetes_running():
    if not (PROGRAMS / "kube-apiserver").exists():
        pytest.skip(f"needs conda-forge's kubernetes-server and etcd in {PROGRAMS}, as .ci/run installs them")
    with ExitStack() as probes:
        ports = [probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(3)]
    with tempfile.TemporaryDirectory() as name, ExitStack() as running:
        cluster, (store, peer) = Cluster(Path(name), ports[0]), (f"http://127.0.0.1:{port}" for port in ports[1:])
        urls = {"listen_client_urls": store, "advertise_client_urls": store, "initial_cluster": f"default={peer}"}
        urls |= {"listen_peer_urls": peer, "initial_advertise_peer_urls": peer}
        running.enter_context(cluster.daemon("etcd", data_dir="etcd", unsafe_no_fsync="true", **urls))
        running.enter_context(_api_server(cluster, ports[0], store))
        eventually(cluster.is_ready)
        running.callback(cluster.client.close)
        quiet = {"kubeconfig": cluster.kubeconfig("admin"), "secure_port": 0, "leader_elect": "false"}
        running.enter_context(cluster.daemon("kube-controller-manager", controllers="job,garbagecollector", **quiet))
        running.enter_context(cluster.daemon("kube-scheduler", **quiet))
        yield cluster


def _api_server(cluster, port, store):
    key = ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    )
    (cluster.folder / "accounts.key").write_bytes(key)
    (cluster.folder / "tokens.csv").write_text("".join(f"{cluster.tokens[user]},{USERS[user]}\n" for user in USERS))
    return cluster.daemon(
        "kube-apiserver",
        etcd_servers=store,
        bind_address="127.0.0.1",
        advertise_address="127.0.0.1",
        secure_port=port,
        endpoint_reconciler_type="none",
        cert_dir=cluster.folder,
        token_auth_file="tokens.csv",
        authorization_mode="RBAC",
        anonymous_auth="false",
        service_cluster_ip_range="127.1.0.0/24",
        service_account_key_file="accounts.key",
        service_account_signing_key_file="accounts.key",
        service_account_issuer=cluster.url,
        kubelet_preferred_address_types="InternalIP",
        disable_admission_plugins="ServiceAccount,TaintNodesByCondition",
    )
