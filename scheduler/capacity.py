"""Setting the limits that no pool's settings hold: teams' quotas, and racks' power limits and thermal zones."""

from typing import Annotated

from django.db import transaction
from pydantic import BaseModel, ConfigDict, Field

from gridcost.accounts.audit import Fields, audit_record
from gridcost.accounts.models import Team
from gridcost.accounts.roles import Actor, Permission
from gridcost.errors import Refused
from gridcost.fleet.catalogue import Catalogue
from gridcost.fleet.models import Host, Rack, Rate, Site
from gridcost.policy.wakeups import dispatcher_wake
from scheduler.fields import GivenName, Name
from scheduler.models import Quota

MOST_CHIPS, MOST_KW = 10**7, 10**6


class QuotaTerms(BaseModel):
    model_config = ConfigDict(extra="forbid")

    team: Name
    model: Name = Field("", description="Blank covers all accelerators together.")
    chips: Annotated[int, Field(ge=0, le=MOST_CHIPS)] | None = Field(description="Null removes the quota.")


class RackTerms(BaseModel):
    model_config = ConfigDict(extra="forbid")

    site: Name
    rack: GivenName
    power_limit_kw: Annotated[float, Field(gt=0, le=MOST_KW)] | None = None
    zone: Name = Field("", description="Racks that share their air. Blank makes the rack a zone of its own.")


@transaction.atomic
def quota_set(terms: QuotaTerms, actor: Actor) -> str:
    """A lowered quota stops nothing: it holds back the team's next jobs."""
    actor.require(Permission.SET_BUDGETS)
    if not (team := Team.objects.filter(name=terms.team).first()):
        raise Refused(f"There is no team {terms.team!r}.")
    catalogue = Catalogue()
    model = catalogue.short_name(terms.model)
    if model not in ("", *catalogue) and not any(kind.objects.filter(model=model).exists() for kind in (Host, Rate)):
        raise Refused(f"There is no model {terms.model!r} in the catalogue or the fleet.")
    stored = Quota.objects.filter(team=team, model=model)
    before, after = stored.values("chips").first(), None if terms.chips is None else {"chips": terms.chips}
    if after:
        Quota.objects.update_or_create(team=team, model=model, defaults=after)
    else:
        stored.delete()
    return _audited(actor, "quota", f"{team.name} {model}".strip(), before, after)


@transaction.atomic
def rack_set(terms: RackTerms, actor: Actor) -> str:
    actor.require(Permission.IMPORT)
    if not (site := Site.objects.filter(name=terms.site, hosts__rack=terms.rack).first()):
        raise Refused(f"No host is in rack {terms.rack!r} at {terms.site!r}. Give hosts their racks first.")
    before = Rack.objects.filter(site=site, name=terms.rack).values("power_limit_kw", "zone").first()
    after = {"power_limit_kw": terms.power_limit_kw, "zone": terms.zone}
    Rack.objects.update_or_create(site=site, name=terms.rack, defaults=after)
    return _audited(actor, "rack", f"{terms.site} {terms.rack}", before, after)


def _audited(actor: Actor, noun: str, subject: str, before: Fields, after: Fields) -> str:
    """Returns "added", "changed" or "unchanged"."""
    if before == after:
        return "unchanged"
    outcome = "changed" if before else "added"
    audit_record(actor, f"{noun} {outcome}", subject, before, after)
    dispatcher_wake()
    return outcome
