"""Writing attempts and their progress. Every write also records the time that must be priced again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Max

from gridcost.fleet.services import Saved, changes_record, rows_save
from gridcost.jobs.models import Attempt, Epoch, Source
from gridcost.jobs.records import AttemptRecord, merged, same_attempt
from gridcost.jobs.store import Slot, slots_read, slots_write
from gridcost.storage import lock_until_commit


@dataclass
class Recorded:
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    ids: list[int] = field(default_factory=list)  # The attempt that each record went into.


@transaction.atomic
def attempts_record(records: Sequence[AttemptRecord]) -> Recorded:
    """Merge records into the attempts that they describe. Jobs, teams, pools and hosts are made as they are named."""
    lock_until_commit("attempts")
    slots: dict[str, list[Slot]] = defaultdict(list)
    for slot in slots_read(Attempt.objects.filter(engine_id__among={record.engine_id for record in records})):
        slots[slot.record.engine_id].append(slot)
    absorbed: dict[Slot, Slot] = {}
    targets = [_merge(record, slots[record.engine_id], absorbed) for record in records]
    distinct = dict.fromkeys(targets).keys() - absorbed
    dirty = [slot for slot in dict.fromkeys(targets) if slot in distinct and slot.record != slot.stored]
    added = sum(slot.stored is None for slot in dirty)
    if dirty or absorbed:
        slots_write(dirty, absorbed)
    return Recorded(added, len(dirty) - added, len(distinct) - len(dirty), [slot.pk for slot in targets])


@transaction.atomic
def epochs_save(epochs: Sequence[Epoch]) -> Saved[Epoch]:
    """Save unsaved epochs. Each belongs to whichever attempt of its job it falls in."""
    saved = rows_save(epochs)
    touched = saved.added + [after for _, after in saved.changed]
    attempts = Attempt.objects.filter(job__in={epoch.job_id for epoch in touched})
    ends = dict(attempts.values_list("job_id").annotate(Max("end")))
    changes_record((e.start, end) for e in touched if (end := ends.get(e.job_id)) and end > e.start)
    return saved


def _merge(record: AttemptRecord, slots: list[Slot], absorbed: dict[Slot, Slot]) -> Slot:
    matches = [slot for slot in slots if same_attempt(slot.record, record)]
    if not matches:
        slots.append(Slot(record))
        return slots[-1]
    slot, *others = sorted(matches, key=lambda match: -match.record.source)
    slot.record = merged(slot.record, record)
    # Labels broken by a gap, or programs run in turn, look like several attempts until some record spans them.
    for other in others:
        if other.record.source in (Source.CLIENT, Source.LABELS):
            slot.record = merged(slot.record, other.record)
            slots.remove(other)
            absorbed[other] = slot
    return slot
