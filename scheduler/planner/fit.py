"""Filters that do not change from one moment to the next. Each says why a job cannot use a stock, or returns ""."""

from collections.abc import Callable

from scheduler.planner.options import Option
from scheduler.planner.snapshot import Need, Stock


def allowed_site(need: Need, option: Option) -> str:
    if not need.sites:
        return ""
    if option.stock.site not in need.sites:
        return f"it is at {option.stock.site or 'no known site'}, which is not among the job's sites"
    if need.resumable and (store := option.stock.pool.checkpoint_site) and store not in need.sites:
        return f"its checkpoints are stored at {store}, which is not among the job's sites"
    return ""


def affinity(need: Need, option: Option) -> str:
    lacking = [tag for tag in need.affinity if tag not in option.stock.tags]
    return f"it lacks the tag {lacking[0]}" if lacking else ""


def reserved(need: Need, option: Option) -> str:
    if not is_borrowing(need, option.stock):
        return ""
    if not option.stock.pool.lends:
        return "it is reserved for other teams"
    return "" if need.resumable else "other teams lend it only to jobs that can checkpoint (see `preemption`)"


def preemptible(need: Need, option: Option) -> str:
    if (option.stock.spot or option.stock.pool.preemptible) and not need.resumable:
        return "its chips can be taken back, so it runs only jobs that can checkpoint (see `preemption`)"
    return ""


def checkpoint_format(need: Need, option: Option) -> str:
    if need.family in ("", option.stock.family):
        return ""
    return f"the job began on {need.family}, and has no `portable` checkpoint with a hash"


def known_draw(need: Need, option: Option) -> str:
    if option.stock.power_limited and option.stock.load_watts is None:
        return f"it has a power limit, and the catalogue has no watts for {option.stock.model}"
    return ""


def cost_per_epoch(need: Need, option: Option) -> str:
    if need.max_cost_per_epoch is None:
        return ""
    if option.full is None:
        return f"max_cost_per_epoch cannot be kept without a price. {option.stock.missing_price}".rstrip(". ")
    if (cost := option.epoch_cost) is None or cost <= need.max_cost_per_epoch:
        return ""
    times = cost / need.max_cost_per_epoch
    return f"an epoch would cost {times:.2f} times max_cost_per_epoch, going by its {option.shape.speed.basis} speed"


def is_borrowing(need: Need, stock: Stock) -> bool:
    return bool(stock.pool.reserved_for) and need.team.casefold() not in stock.pool.reserved_for


FILTERS: list[Callable[[Need, Option], str]] = [
    allowed_site,
    affinity,
    reserved,
    preemptible,
    checkpoint_format,
    known_draw,
    cost_per_epoch,
]


def unfit(need: Need, option: Option) -> str:
    for rule in FILTERS:
        if reason := rule(need, option):
            return reason
    return ""
