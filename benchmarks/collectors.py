"""Times a backfill, scrapes and telemetry's pages: `uv run python -m benchmarks.collectors`."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

from tests.support.live import Installation, eventually
from tests.support.prometheus import history_write, prometheus
from tests.support.targets import Served

HOSTS, DAYS, EVERY_S = 4, 7, 30
EXPORTERS, SCRAPE_ROUNDS = 128, 3
NOW = datetime.now(UTC)
PAGES = ("/fabric/train-0",)


def history() -> Iterator[tuple[str, dict[str, str], list[int], list[float]]]:
    chance, seconds = np.random.default_rng(1), np.arange(0, DAYS * 86_400, EVERY_S)
    times = (int((NOW - timedelta(DAYS)).timestamp()) + seconds) * 1000
    for host in range(HOSTS):
        for gpu in range(8):
            labels = {"Hostname": f"gpu-{host}", "gpu": str(gpu), "modelName": "NVIDIA H100 80GB HBM3"}
            labels |= {"namespace": "vision", "pod": f"train-{host}"}
            load = 0.7 + 0.3 * np.sin(seconds / 20_000 + host)
            readings = {
                "POWER_USAGE": (650 * load + chance.normal(0, 9, len(load))).round(3),
                "GPU_UTIL": (100 * load).round(),
                "GPU_TEMP": (53 + gpu + 28 * load).round(),
            }
            for name, values in readings.items():
                yield f"DCGM_FI_DEV_{name}", labels, times.tolist(), values.tolist()
        sent = chance.integers(10**9, 10**10, len(times)).cumsum().tolist()
        yield "node_network_transmit_bytes_total", {"node": f"gpu-{host}", "device": "eth0"}, times.tolist(), sent


def exporter_page(host: int) -> bytes:
    """As long as dcgm-exporter's page for eight cards, with a quarter of its metrics known."""
    names = [
        "POWER_USAGE",
        "TOTAL_ENERGY_CONSUMPTION",
        "GPU_TEMP",
        "GPU_UTIL",
        "FB_USED",
        *map("X{}".format, range(15)),
    ]
    labels = 'pci_bus_id="00000000:53:00.0",modelName="NVIDIA H100 80GB HBM3",DCGM_FI_DRIVER_VERSION="580.105.08"'
    return "".join(
        f'DCGM_FI_DEV_{name}{{gpu="{gpu}",UUID="GPU-{host:020}-{gpu:015}",Hostname="node-{host}",{labels}}} 71.5\n'
        for name in names
        for gpu in range(8)
    ).encode()


def post(admin: httpx.Client, path: str, **fields: Any) -> httpx.Response:
    return admin.post(path, data=fields | {"csrfmiddlewaretoken": admin.cookies["gridcost_csrf"]}).raise_for_status()


@contextmanager
def timed(live: Installation, title: str, count: int) -> Iterator[None]:
    worker = psutil.Process(live.pid("collectors-worker"))
    began, cpu_before = time.monotonic(), sum(worker.cpu_times()[:2])
    yield
    seconds, cpu = time.monotonic() - began, sum(worker.cpu_times()[:2]) - cpu_before
    megabytes = worker.memory_info().rss / 1e6
    print(f"{title}: {count:,} in {seconds:.1f} s; the worker used {cpu:.2f} CPU-seconds and {megabytes:.0f} MB")


def backfill(live: Installation, admin: httpx.Client, folder: Path) -> None:
    history_write(folder, series := list(history()))
    with prometheus(folder) as address:
        page = post(admin, "/collectors/new?kind=prometheus", name="prometheus", address=address, every_seconds=60).url
        eventually(lambda: "Working" in admin.get(page).text)
        with timed(live, "Samples backfilled", sum(len(values) for *_, values in series)):
            post(admin, page.path, first=(NOW - timedelta(DAYS)).date())
            while "100% read" not in admin.get(page).text:
                time.sleep(1)
        post(admin, f"{page.path}/act", action="pause")


def scrapes(live: Installation, admin: httpx.Client) -> None:
    with Served({f"/{host}": exporter_page(host) for host in range(EXPORTERS)}) as served:
        for host in range(EXPORTERS):
            post(admin, "/collectors/new", name=f"node-{host}", address=f"{served.url}/{host}", every_seconds=10)
        eventually(lambda: len({request.path for request in served.requests}) == EXPORTERS)
        goal = len(served.requests) + SCRAPE_ROUNDS * EXPORTERS
        with timed(live, "Scrapes", SCRAPE_ROUNDS * EXPORTERS):
            eventually(lambda: len(served.requests) >= goal, seconds=300)


def pages(admin: httpx.Client) -> None:
    for path in PAGES:
        seconds = [admin.get(path).raise_for_status().elapsed.total_seconds() for _ in range(9)]
        print(f"{path}: {1000 * statistics.median(seconds):.0f} ms")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as name,
        Installation(folder := Path(name)) as live,
        httpx.Client(base_url=live.up().url, follow_redirects=True, timeout=120, trust_env=False) as admin,
    ):
        admin.get(live.sign_in_link)
        admin.get("/collectors/new")
        backfill(live, admin, folder)
        live.run("sync")
        pages(admin)
        scrapes(live, admin)


if __name__ == "__main__":
    main()
