"""One module per engine. `ENGINES` names each back end's class, which is imported when a pool first needs it."""

from typing import Any

from django.utils.module_loading import import_string
from pydantic import ValidationError

from gridcost.accounts.models import Team
from gridcost.errors import Refused
from gridcost.fleet.models import Backend, Pool
from scheduler.backends.engine import Engine
from scheduler.fields import explained

ENGINES: dict[str, str] = {
    Backend.CLOUD_TPU: "scheduler.backends.google.cloud_tpu.CloudTpu",
    Backend.VERTEX: "scheduler.backends.google.vertex.Vertex",
    Backend.SIMULATED: "scheduler.backends.simulated.Simulated",
    Backend.LOCAL: "scheduler.backends.local.engine.Local",
    Backend.SLURM: "scheduler.backends.slurm.engine.Slurm",
    Backend.KUBERNETES: "scheduler.backends.kubernetes.engine.Kubernetes",
}


def engine_of(pool: Pool) -> Engine[Any]:
    """An engine that can launch. Making it reaches nothing. A `Refused` closes the pool, and says why."""
    engine = follower_of(pool)
    engine.check()
    return engine


def follower_of(pool: Pool) -> Engine[Any]:
    """An engine that can at least follow and stop what was launched before its pool was closed."""
    engine = engine_class(pool)
    try:
        return engine(pool.name, engine.SETTINGS.model_validate(pool.settings))
    except ValidationError as error:
        raise Refused(f"Its settings need correcting. {explained(error)}") from error


def settings_read(pool: Pool) -> tuple[dict[str, str], list[str]]:
    """For an import: the settings that the pool's back end takes, and what to warn of. A wrong one is refused."""
    engine = follower_of(pool)
    teams = {name.casefold() for name in Team.objects.values_list("name", flat=True)}
    strangers = [name for name in engine.settings.reserved_for if name.casefold() not in teams]
    notes = [f"Pool {pool.name} is reserved for {name!r}, and there is no such team yet." for name in strangers]
    try:
        engine.check()
    except Refused as refusal:
        notes.append(f"Pool {pool.name} takes no jobs until the server is set up for it. {refusal}")
    return {name: value for name, value in pool.settings.items() if name in engine.SETTINGS.model_fields}, notes


def engine_class(pool: Pool) -> type[Engine[Any]]:
    if pool.backend not in ENGINES:
        raise Refused(f"GridCost does not launch jobs on the {pool.backend} back end.")
    engine: type[Engine[Any]] = import_string(ENGINES[pool.backend])
    return engine
