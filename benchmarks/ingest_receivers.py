"""The receivers that are compared, each on loopback and in a folder of its own."""

import http.client
import json
import os
import re
import socket
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import psutil

from benchmarks.ingest_workload import EGRESS
from gridcost.site.runtime import django_ready
from tests.support.live import Installation, eventually

HEADERS = {"Content-Type": "application/x-protobuf", "Content-Encoding": "snappy"}
# By the name of a process, of which Linux keeps 15 characters.
_PARTS = {"postgres": "PostgreSQL", "web-server": "web", "telemetry-worke": "telemetry", "worker": "ledger"}


@dataclass
class Receiver:
    name: str
    port: int
    folder: Path
    headers: dict[str, str] = field(default_factory=dict)

    def processes(self) -> Iterator[tuple[str, psutil.Process]]:
        """Each with the part of the receiver that it belongs to."""
        for process in psutil.process_iter(["cwd"]):
            if Path(process.info["cwd"] or "/").is_relative_to(self.folder):
                yield self.part(process), process

    def part(self, process: psutil.Process) -> str:
        return "server"

    def cpu_seconds(self) -> Counter[str]:
        """Children that have exited are included."""
        seconds: Counter[str] = Counter()
        for part, process in self.processes():
            with suppress(psutil.NoSuchProcess):
                seconds[part] += sum(process.cpu_times()[:4])
        return seconds

    def peak_megabytes(self) -> float:
        """Of the largest process."""
        statuses = (Path(f"/proc/{process.pid}/status").read_text() for _, process in self.processes())
        return max(int(peak) for status in statuses for peak in re.findall(r"VmHWM:\s*(\d+)", status)) / 1000

    def send(self, requests: list[list[tuple[int, bytes]]]) -> None:
        """Each body as soon as the one before it is answered, but not before the time of its samples."""
        with ThreadPoolExecutor(len(requests)) as pool:
            list(pool.map(self._send, requests))

    def settle(self) -> tuple[int, int]:
        """Compact all that was sent. Returns the samples stored, and the bytes that they take."""
        raise NotImplementedError

    def call(self, path: str, method: str = "GET") -> str:
        url = f"http://127.0.0.1:{self.port}{path}"
        return httpx.request(method, url, headers=self.headers, timeout=600, trust_env=False).raise_for_status().text

    def _send(self, bodies: list[tuple[int, bytes]]) -> None:
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        for time_ms, body in bodies:
            time.sleep(max(0, time_ms / 1000 - time.time()))
            connection.request("POST", "/api/v1/write", body, HEADERS | self.headers)
            response = connection.getresponse()
            reason = response.read()
            if response.status != 204:
                raise RuntimeError(f"{self.name} answered {response.status}: {reason!r}")
        connection.close()


class Prometheus(Receiver):
    def settle(self) -> tuple[int, int]:
        # A snapshot is the only way to have the head written as a block.
        name = json.loads(self.call("/api/v1/admin/tsdb/snapshot", "POST"))["data"]["name"]
        blocks = list((self.folder / "data" / "snapshots" / name).iterdir())
        samples = sum(json.loads((block / "meta.json").read_text())["stats"]["numSamples"] for block in blocks)
        return samples, sum(file.stat().st_size for block in blocks for file in (block / "chunks").iterdir())


class VictoriaMetrics(Receiver):
    def settle(self) -> tuple[int, int]:
        self.call("/internal/force_flush")
        self.call("/internal/force_merge")
        time.sleep(2)
        eventually(lambda: not self._metric("vm_active_force_merges") and not self._metric("vm_active_merges"))
        return self._metric(r'vm_rows\{type="storage'), self._metric(r'vm_data_size_bytes\{type="storage')

    def _metric(self, pattern: str) -> int:
        return sum(map(int, re.findall(rf"^{pattern}\S* (\d+)$", self.call("/metrics"), re.MULTILINE)))


@dataclass
class GridCost(Receiver):
    """All of `gridcost up`, the ledger and the dispatcher included."""

    compacting_seconds: float = 0.0

    def part(self, process: psutil.Process) -> str:
        with suppress(psutil.NoSuchProcess):
            return _PARTS.get(process.name(), "the rest")
        return "the rest"

    def cpu_seconds(self) -> Counter[str]:
        return super().cpu_seconds() + Counter(telemetry=self.compacting_seconds)

    def settle(self) -> tuple[int, int]:
        from telemetry import db, selectors, services
        from telemetry.times import DAY_MS, now_ms

        eventually(lambda: not selectors.backlog().samples, seconds=600)
        # The worker would wait for the hour and the day to end. This process does its work now, and is counted.
        started = time.process_time()
        services.compact(now_ms() + 2 * DAY_MS)
        self.compacting_seconds += time.process_time() - started
        db.query("VACUUM telemetry_batch, telemetry_fresh, telemetry_running, telemetry_chunk, telemetry_claim")
        db.query("CHECKPOINT")
        [(size,)] = db.query("SELECT sum(octet_length(data)) FROM telemetry_chunk")
        return sum(source.stored for source in selectors.sources_health(0, now_ms())), size

    def table_bytes(self) -> int:
        from telemetry import db

        return db.query("SELECT pg_total_relation_size('telemetry_chunk')")[0][0]


@contextmanager
def prometheus(folder: Path) -> Iterator[Receiver]:
    (folder / "empty.yml").touch()
    flags = "--config.file=empty.yml --storage.tsdb.path=data --web.enable-remote-write-receiver --web.enable-admin-api"
    with _serving(Prometheus, folder, f"prometheus {flags} --web.listen-address", "/-/ready") as receiver:
        yield receiver


@contextmanager
def victoria_metrics(folder: Path) -> Iterator[Receiver]:
    with _serving(
        VictoriaMetrics, folder, "victoria-metrics -storageDataPath=data -httpListenAddr", "/health"
    ) as receiver:
        yield receiver


@contextmanager
def gridcost(folder: Path) -> Iterator[GridCost]:
    with Installation(folder) as installation:
        installation.up()
        token = {"Authorization": f"Bearer {installation.token('admin')}"}
        os.environ["GRIDCOST_HOME"] = str(installation.home)
        with django_ready():
            from telemetry.models import Mapping
            from telemetry.services import mapping_save

            mapping_save(
                Mapping(metric=EGRESS, subject="device", quantity="egress_bytes", unit="By", destination="internet")
            )
            receiver = GridCost("GridCost", httpx.URL(installation.url).port, installation.home, token)
            _quiet(receiver)
            yield receiver


@contextmanager
def ledger_held() -> Iterator[None]:
    """The ledger's timer still fires, finds a posting under way, and prices nothing."""
    from gridcost.ledger.posting import POSTING
    from gridcost.storage import locked

    with locked(POSTING):
        yield


@contextmanager
def database_alone() -> Iterator[GridCost]:
    """GridCost's servers with none of its services, for work done in this process."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GRIDCOST_HOME"] = folder
        with django_ready():
            yield GridCost("GridCost", 0, Path(folder))


@contextmanager
def _serving(kind: type[Receiver], folder: Path, command: str, ready_path: str) -> Iterator[Receiver]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        receiver = kind(kind.__name__, free.getsockname()[1], folder)

    def ready() -> bool:
        with suppress(httpx.HTTPError):
            return bool(receiver.call(ready_path))
        return False

    with subprocess.Popen(
        f"{command}=127.0.0.1:{receiver.port}".split(), cwd=folder, stderr=subprocess.DEVNULL
    ) as server:
        try:
            eventually(ready)
            _quiet(receiver)
            yield receiver
        finally:
            server.terminate()


def _quiet(receiver: Receiver) -> None:
    """Wait until it has finished starting, which is no part of the cost of a sample."""

    def idle() -> bool:
        before = receiver.cpu_seconds().total()
        time.sleep(3)
        return receiver.cpu_seconds().total() - before < 0.1

    eventually(idle, seconds=300)
