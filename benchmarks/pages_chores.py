"""The commands, exports and imports that benchmarks.pages times. Import it once Django is set up."""

import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial

import httpx
from django.utils import timezone

from benchmarks.ledger_timing import peak_megabytes
from benchmarks.pages_addresses import values
from benchmarks.pages_files import import_files
from gridcost.clock import DAY
from gridcost.exchange.exports import exports
from gridcost.exchange.kinds import kinds
from gridcost.ledger.models import ClosedMonth
from tests.support.live import Installation

Row = tuple[float, float, str]


def commands(only: str) -> list[tuple[str, list[object]]]:
    """A backup copies the whole database, so it is timed only when asked for by name."""
    today, month = timezone.localdate(), values()["month"]
    yesterday = ["--start", today - DAY, "--end", today]
    lines = [["sync"], ["reconcile", month], ["close", month], ["verify", *yesterday], ["export", "focus", *yesterday]]
    lines += [["backup", "backup"]] * ("backup" in only)
    return [(f"`gridcost {' '.join(map(str, line))}`", line) for line in lines]


def command_timed(installation: Installation, name: str, arguments: list[object]) -> Row:
    """A month that it closes is opened again, so that the next run finds the same grid."""
    closed = list(ClosedMonth.objects.values_list("pk", flat=True))
    peak_mb, started = 0.0, time.monotonic()
    with installation.spawn(*arguments, stdout=subprocess.DEVNULL, stderr=None) as process:
        while process.poll() is None:
            peak_mb = max(peak_mb, peak_megabytes(process.pid))
            time.sleep(0.02)
    ClosedMonth.objects.exclude(pk__in=closed).delete()
    return round(time.monotonic() - started, 1), round(peak_mb), name + ": **failed**" * bool(process.returncode)


def transfers(client: httpx.Client) -> Iterator[tuple[str, Callable[[str], Row]]]:
    """Every export, of 12 months or of a day's entries; and every import, as a dry run, which saves and undoes."""
    today, files = timezone.localdate(), import_files()
    for kind in exports():
        start = today - (DAY if kind == "focus" else 365 * DAY)
        yield f"export {kind} from {start}", partial(_moved, client, f"/exports/{kind}?start={start}&end={today}", "")
    for kind in kinds():
        options, lines = files[kind]
        address = f"/imports/{kind}?dry_run=true" + "".join(f"&set={option}" for option in options.split())
        yield f"import {kind}", partial(_moved, client, address, "\n".join(lines) + "\n")


def _moved(client: httpx.Client, address: str, sent: str, name: str) -> Row:
    started = time.monotonic()
    response = client.post(address, files={"file": ("file", sent)}) if sent else client.get(address)
    fault = f": **{response.text[:200]}**" if response.is_error else ""
    return round(time.monotonic() - started, 2), round(len(sent or response.content) / 1e6, 2), name + fault
