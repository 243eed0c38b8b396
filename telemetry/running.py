"""The running table: each meter's first sample and its latest few.

It says which meters exist and when they lived, gives fresh figures, and tells how far back a new sample reaches, all
without reading what is stored.
"""

from typing import NamedTuple

import numpy as np

from telemetry.curves import CONTEXT_SAMPLES, STALL_MS, dips
from telemetry.meters import LAST_BILLED, LAST_WATCHED, Ints, Mask, Quantity, quantity_of
from telemetry.samples import Samples, run_bounds

DEPTH = CONTEXT_SAMPLES + 2
"""Two more than the context, so that a sample a scrape or two late still finds its neighbours here."""


class Reach(NamedTuple):
    """For each meter with new samples, the interval in which its function may have changed."""

    keys: Ints
    starts: Ints
    ends: Ints
    late: Mask
    """Where the table does not go back far enough, so that the interval is only that of the samples themselves."""


def advanced(running: Samples, new: Samples, *, replace: bool) -> Samples:
    """The table once it has taken in some tidy samples."""
    return _ends(Samples.merged([running, _ends(new)], replace=replace))


def reach(running: Samples, new: Samples) -> Reach:
    bounds = run_bounds(new.keys)
    keys, starts, ends = new.keys[bounds[:-1]], new.times[bounds[:-1]], new.times[bounds[1:] - 1]
    first, stop = running.keys.searchsorted(keys), running.keys.searchsorted(keys, "right")
    known = (stop > first) & (quantity_of(keys) <= LAST_BILLED)
    late = np.zeros(len(keys), bool)
    first, stop = first[known], stop[known]
    # A short history is here whole. A longer one has a hole after its first sample.
    whole = stop - first <= DEPTH
    latest = stop[:, None] - np.arange(1, DEPTH + 1)
    passed = ((latest >= first[:, None]) & (running.times[np.maximum(latest, 0)] >= starts[known, None])).sum(axis=1)
    context = stop - passed - CONTEXT_SAMPLES
    late[known] = found_wanting = ~whole & (context <= first)
    earliest = np.maximum(running.times[np.maximum(context, first)] - STALL_MS, running.times[first])
    starts[known] = np.where(found_wanting, starts[known], np.minimum(starts[known], earliest))
    ends[known] = np.where(found_wanting, ends[known], np.maximum(ends[known], running.times[stop - 1]))
    return Reach(keys, starts, ends, late)


def new_dips(running: Samples, new: Samples) -> int:
    """How many bad readings of energy counters the new samples bring to light."""
    before, added = _energy(running), _energy(new)
    return max(0, _dips(Samples.merged([before, added])) - _dips(before)) if len(added) else 0


def _energy(samples: Samples) -> Samples:
    bounds = run_bounds(samples.keys)
    wanted = quantity_of(samples.keys[bounds[:-1]]) == Quantity.ENERGY_JOULES
    return samples[_ranges(bounds[:-1][wanted], bounds[1:][wanted])]


def _dips(samples: Samples) -> int:
    return int(np.count_nonzero(dips(samples.values) & (samples.keys[2:] == samples.keys[:-2])))


def _ends(samples: Samples) -> Samples:
    bounds = run_bounds(samples.keys)
    quantities = quantity_of(samples.keys[bounds[:-1]])
    watched = quantities <= LAST_WATCHED
    starts, stops = bounds[:-1][watched], bounds[1:][watched]
    tails = np.maximum(starts + 1, stops - np.where(quantities[watched] <= LAST_BILLED, DEPTH, 1))
    return samples[_ranges(np.stack((starts, tails), axis=1).ravel(), np.stack((starts + 1, stops), axis=1).ravel())]


def _ranges(starts: Ints, stops: Ints) -> Ints:
    """Every index from each start up to its stop."""
    lengths = stops - starts
    indexes: Ints = np.arange(lengths.sum()) + np.repeat(stops - lengths.cumsum(), lengths)
    return indexes
