"""Who holds how much of a host in each segment, and so who gets how much of anything that the host does."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridcost.ledger.model.grid import Grid, Piece, ratio, stays
from gridcost.ledger.model.inputs import Floats, Machine


class Divided(NamedTuple):
    """A quantity, divided among the pieces of claims and, by segment, the unplaced jobs and idle."""

    pieces: Floats
    unplaced: Floats
    idle: Floats

    def plus(self, other: "Divided") -> "Divided":
        return Divided(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


class Shares:
    """The division of one host.

    Chips are in slots: one for each of `devices` (those that a claim names or a meter reads), and a last one for all
    the others. Arrays are by slot and segment, or by segment alone.
    """

    def __init__(
        self, machine: Machine, grid: Grid, pieces: Sequence[Piece], metered: Sequence[int], unplaced: Floats
    ) -> None:
        """`unplaced` is the part of the host's free chips that goes to jobs which name only its pool."""
        self.stays = runs = stays(pieces)
        claims, counts = [pieces[run.start].claim for run in runs], [run.stop - run.start for run in runs]
        self.devices = sorted({*metered, *(device for claim in claims for device in claim.devices)})
        self.slots = np.array([1.0] * len(self.devices) + [max(machine.chips - len(self.devices), 0)])[:, None]
        self._spans = spans = grid.spans(pieces)
        # Energy is measured or estimated, so most of what a host has to divide is all zeros.
        self._nothing = Divided(np.zeros(len(pieces)), *np.zeros((2, len(grid.hours))))

        # What each piece asks for: chips of named devices, any chips, or a part of the host by its cores.
        of_devices = np.zeros((len(self.slots), len(claims)))
        slot_of = {device: slot for slot, device in enumerate(self.devices)}
        for i, claim in enumerate(claims):
            for device in claim.devices:
                of_devices[slot_of[device], i] = claim.chips / len(claim.devices)
        self._named = of_devices.repeat(counts, axis=1)
        self._unnamed = np.array([0 if claim.devices else claim.chips for claim in claims], float).repeat(counts)
        cores = ratio([0 if claim.chips else claim.cores for claim in claims], machine.cores or 0)
        self._by_cores = cores.repeat(counts)

        named, unnamed, by_cores = spans.level(self._named), spans.level(self._unnamed), spans.level(self._by_cores)
        claimed = np.minimum(named, 1).sum(axis=0) + unnamed
        # Only an owned host is known to be no bigger than its recorded chips.
        self._chips = np.maximum(claimed * (machine.purchase is None), machine.chips)
        self._host_scale = np.where(claimed > self._chips, ratio(self._chips, claimed), 1)
        self._device_scale = self._host_scale / np.maximum(named, 1)
        self._unnamed_slots = self.slots - named * self._device_scale

        free = np.maximum(self._chips - claimed, 0)
        self._unplaced_chips = free * unplaced
        self._idle_chips = free - self._unplaced_chips
        left = 1 - ratio(self._chips - self._idle_chips, self._chips)
        self._cores_scale = np.minimum(ratio(left, by_cores), 1)
        self._idle_share = np.maximum(left - by_cores, 0)
        self._unnamed_taken = ratio(unnamed * self._host_scale + self._unplaced_chips, self._unnamed_slots.sum(axis=0))

    def of_chips(self, held: Floats, free: Floats) -> Divided:
        """Divide what one chip of each slot does when it is held, and when it is free."""
        if not (held.any() or free.any()):
            return self._nothing
        any_chip = ratio((held * self._unnamed_slots).sum(axis=0), self._unnamed_slots.sum(axis=0))
        pieces = self._by_piece(held, any_chip)
        idle = (free * self._unnamed_slots).sum(axis=0) * np.maximum(1 - self._unnamed_taken, 0)
        return Divided(pieces, any_chip * self._unplaced_chips, idle)

    def of_host(self, held: Floats, free: Floats) -> Divided:
        """Divide what the whole host does, were it all held and were it all free, by the share of it."""
        if not (held.any() or free.any()):
            return self._nothing
        per_chip = ratio(held, self._chips)
        pieces = self._by_piece(per_chip, per_chip) + self._by_cores * self._spans.total(held * self._cores_scale)
        return Divided(pieces, per_chip * self._unplaced_chips, free * self._idle_share)

    def chip_hours(self, hours: Floats, present: Floats) -> Divided:
        return Divided(self._by_piece(hours, hours), self._unplaced_chips * hours, self._idle_chips * hours * present)

    def overclaimed(self) -> list[bool]:
        """For each piece, whether it was scaled down at any time."""
        scaled = (self._named * self._spans.total((self._device_scale < 1).astype(float))).sum(axis=0)
        scaled += self._unnamed * self._spans.total((self._host_scale < 1).astype(float))
        return list(scaled.astype(bool).tolist())

    def _by_piece(self, named_chip: Floats, any_chip: Floats) -> Floats:
        named = (self._named * self._spans.total(named_chip * self._device_scale)).sum(axis=0)
        return np.asarray(named + self._unnamed * self._spans.total(any_chip * self._host_scale))
