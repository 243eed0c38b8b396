"""Energy and egress, cut at the caller's instants."""

from collections.abc import Iterator, Mapping

import numpy as np

from telemetry.draw import Egress, HostDraw
from telemetry.meters import Ints, Quantity, meter_key
from telemetry.selectors.hosts import devices_of
from telemetry.store.days import EGRESS, ENERGY, sheets_read
from telemetry.store.measure import channel
from telemetry.times import SECOND_MS


def draws_read(instants_ms: Mapping[str, Ints]) -> Iterator[tuple[str, HostDraw]]:
    """Each host's draw from its first instant to its last. A host that nothing measured then is left out."""
    for reader, host, sheet in sheets_read(ENERGY, instants_ms):
        devices = devices_of(reader, host.pk)
        joules = sheet.rows([channel(Quantity.ENERGY_JOULES, device) for device in (None, *devices)])
        busy_seconds = sheet.rows([channel(Quantity.UTILIZATION_PERCENT, device) for device in (None, *devices)])
        utilization = np.minimum(busy_seconds / (np.diff(sheet.edges) / SECOND_MS), 1)
        [cpu_joules] = sheet.rows([channel(Quantity.CPU_ENERGY_JOULES)])
        yield (
            host.name,
            HostDraw(sheet.edges, devices, joules[1:], utilization[1:], joules[0], cpu_joules, utilization[0]),
        )


def egress_read(instants_ms: Mapping[str, Ints]) -> Iterator[Egress]:
    """The bytes that each egress meter of each host counted between consecutive instants."""
    for reader, host, sheet in sheets_read(EGRESS, instants_ms):
        keys = [meter_key(host.pk, 0) + own_key for own_key in sheet.channels]
        reader.details_load(keys)
        for key, sent in zip(keys, sheet.between(np.unique(instants_ms[host.name])), strict=True):
            device, labels, _ = reader.details(key)
            holder = labels.get("namespace", ""), labels.get("pod", "")
            yield Egress(host.name, device, labels["destination"], *holder, np.nan_to_num(sent))
