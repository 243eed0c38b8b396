"""Times `gridcost up --demo` until it is ready, and what it then costs to keep running: python -m benchmarks.demo"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.support.live import Installation

SETTLE_S, WATCH_S = 90, 120
# The command, with as much history as it has on the worst date.
WITH_LONGEST_HISTORY = """
from gridcost.demo.calendar import Calendar
from gridcost.site.cli import main

Calendar.first_day = property(lambda calendar: calendar.day(-120))
main()
"""


def cpu_seconds(installation: Installation) -> float:
    """Of `up` and all that it runs, the servers included."""
    processes = {psutil.Process(installation.process.pid), *installation.processes()}
    return sum(sum(process.cpu_times()[:4]) for process in processes if process.is_running())


def start(installation: Installation, label: str) -> None:
    began = time.perf_counter()
    installation.up(demo=True)
    print(f"| {label} | {time.perf_counter() - began:.1f} | {cpu_seconds(installation):.1f} |", flush=True)


def watch(installation: Installation) -> None:
    time.sleep(SETTLE_S)
    before = cpu_seconds(installation)
    time.sleep(WATCH_S)
    print(f"| Live, with nobody looking | {WATCH_S} | {cpu_seconds(installation) - before:.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--live", action="store_true", help="Also watch it run for some minutes.")
    arguments = parser.parse_args()
    print("| Case | Seconds | CPU-seconds |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary, Installation(Path(temporary)) as installation:
        start(installation, "First start, in an empty folder")
        if arguments.live:
            watch(installation)
        installation.stop()
        start(installation, "Second start")
    program = [sys.executable, "-c", WITH_LONGEST_HISTORY]
    with tempfile.TemporaryDirectory() as temporary, Installation(Path(temporary), program=program) as installation:
        start(installation, "First start, with the longest history")
