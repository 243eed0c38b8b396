"""How long each command takes to start, and a warm `up` to be ready: `uv run python -m benchmarks.startup`.

Commands get next to no work. They run beside `up`, and one alone too, when it must also start and stop the servers.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from gridcost.site.cli import Commands
from tests.support.live import Installation, eventually

# `restore` and `up` cannot run beside `up`, and `dispatch` is a part of it.
NOT_TIMED = {"up", "dispatch", "restore"}
ARGUMENTS = {
    "backup": "backup.zip",
    "close": "2020-01",
    "export": "chargeback --start 2020-01-01 --end 2020-01-02",
    "health": "dispatcher",
    "import": "teams teams.csv",
    "reconcile": "2020-01",
    "retention": "show",
    "settings": "show",
    "token": "list",
}


def cpu_s() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def report(name: str, runs: int, run: Callable[[], object]) -> None:
    walls, cpus = [], []
    for _ in range(runs):
        wall, cpu = time.perf_counter(), cpu_s()
        run()
        walls.append(time.perf_counter() - wall)
        cpus.append(cpu_s() - cpu)
    print(f"| `{name}` | {median(walls):.2f} | {median(cpus):.2f} |", flush=True)


def ready_s(site: Installation) -> float:
    """Until it prints the link, which it does once the web server has answered."""
    began = time.perf_counter()
    site.up()
    seconds = time.perf_counter() - began
    site.stop()
    return seconds


def main(runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as site:
        (site.folder / "teams.csv").write_text("team\nvision")
        site.run("migrate")
        print("| Command | Seconds | CPU-seconds |\n|---|---|---|")
        report("--help", runs, lambda: site.run("--help"))
        print(f"| `up`, until ready | {median(ready_s(site) for _ in range(runs)):.2f} | |", flush=True)
        report("migrate, with no up", runs, lambda: site.run("migrate"))
        site.up()
        eventually(lambda: not site.run("health", "worker", check=False).returncode)  # All have started.
        for name in sorted(Commands.modules.keys() - NOT_TIMED):
            words = [name, *ARGUMENTS.get(name, "").split()]
            report(" ".join(words[:2]), runs, lambda words=words: site.run(*words, check=False))
        print(f"\n/metrics: {1000 * median(scrape_s(site) for _ in range(20)):.0f} ms")
        site.stop()
        site.process = None  # Or its log would be printed.


def scrape_s(site: Installation) -> float:
    return site.client().get(f"{site.url}/metrics").raise_for_status().elapsed.total_seconds()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="Of each; the median is given.")
    main(parser.parse_args().runs)
