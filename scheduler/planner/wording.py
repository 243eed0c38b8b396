"""The sentences of a plan."""

from collections.abc import Mapping

from gridcost.fleet.slices import Slice
from scheduler.planner.choices import Choice
from scheduler.planner.grid import Options
from scheduler.planner.options import Option
from scheduler.planner.snapshot import Job, Need, Shape, Snapshot

MOST_POOLS_NAMED = 4


def hardware(shape: Shape) -> str:
    """As a spec would write it."""
    name = Slice(shape.model, shape.topology).name if shape.topology else f"{shape.model}:{shape.chips}"
    return f"{shape.slices} × {name}" if shape.slices > 1 else name


def where(option: Option) -> str:
    return f"{hardware(option.shape)} in pool {option.stock.pool.name}{' (spot)' if option.stock.spot else ''}"


def start(job: Job, choice: Choice, *, is_best: bool) -> str:
    merit = "the cheapest option" if job.deadline_s is None else "the cheapest option within its deadline"
    merit = "where it may miss its deadline: the fastest option" if choice.late_s else merit
    limit = (
        " Its time limit is shortened to what its budget can pay for." if choice.time_limit_s < job.time_left_s else ""
    )
    return f"On {where(choice.option)}, {merit}{'' if is_best else ' that had room'}.{limit}"


def preempted(victim: Job, rival: Job) -> str:
    """Without the rival's name, which the victim's team may not be allowed to see."""
    if rival.tier < victim.tier:
        return f"Preempted for a {rival.tier.name.lower()} job."
    is_nearer = rival.deadline_s is not None and rival.tier == victim.tier
    return "Preempted for a job whose deadline is at risk." if is_nearer else "Preempted for the pool's own team."


def by_pool(reasons: Mapping[str, str]) -> str:
    named = " ".join([f"Pool {pool}: {reason}." for pool, reason in reasons.items()][:MOST_POOLS_NAMED])
    return f"{named} And {len(reasons) - MOST_POOLS_NAMED} more." if len(reasons) > MOST_POOLS_NAMED else named


def refusal(need: Need, options: Options, snapshot: Snapshot) -> str:
    if options.ruled_out:
        return f"No pool can run this job. {by_pool(options.ruled_out | dict(snapshot.closed))}"
    wanted = list(dict.fromkeys(shape.model for shape in need.shapes))
    models = ", ".join(sorted({stock.model for stock in snapshot.stocks}))
    lacking = f"No pool that takes jobs has {' or '.join(wanted) or 'hardware with its memory and precision'}."
    if not models:
        return f"{lacking} {by_pool(snapshot.closed) or 'Give a pool a back end in the pools table.'}"
    cores = " Owned hosts with accelerators lend their `cores`, if the hosts table gives them." * ("cpu" in wanted)
    return f"{lacking} Those that take jobs have {models}.{cores} {by_pool(snapshot.closed)}".rstrip()
