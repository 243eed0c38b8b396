"""What the groups of the identity provider give their members."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from django.db import transaction

from gridcost.accounts.audit import audit_record
from gridcost.accounts.models import GroupMapping, Role, Team, User
from gridcost.accounts.models.credentials import MAX_GROUP_LENGTH, PEOPLES_ROLES
from gridcost.accounts.roles import Actor
from gridcost.accounts.services import name_checked, sessions_end, team_for
from gridcost.errors import Refused


class Access(NamedTuple):
    role: str
    team: Team | None


def access_from(groups: Collection[str], mappings: Iterable[GroupMapping]) -> Access:
    """The widest role that these groups give. Of two teams neither is the wider, so no one may have both."""
    held = {Access(each.role, each.team) for each in mappings if each.group in groups}
    if not held:
        raise Refused("None of your groups has a role in GridCost. Ask an admin to give one of them a role.")
    role = min((each.role for each in held), key=PEOPLES_ROLES.index)
    widest = [each for each in held if each.role == role]
    if len(widest) > 1:
        teams = " and ".join(sorted(each.team.name for each in widest if each.team))
        raise Refused(f"Your groups make you an engineer in {teams}, and an engineer has one team. Ask to leave one.")
    return widest[0]


def refusals_of(people: Collection[User]) -> dict[User, str]:
    """Those whose groups, as last heard, give no access now, with what single sign-on tells them."""
    members, refusals = [person for person in people if not person.is_local], {}
    mappings = list(GroupMapping.objects.select_related("team")) if members else []
    for member in members:
        try:
            access_from(member.groups, mappings)
        except Refused as refusal:
            refusals[member] = str(refusal)
    return refusals


@transaction.atomic
def group_mapping_save(group: str, role: str, team: str | None = None, *, actor: Actor) -> None:
    """Give a group a role, in place of any that it had."""
    if role == Role.INGEST:
        raise Refused("The ingest role is for tokens only.")
    group = name_checked(group, MAX_GROUP_LENGTH)
    earlier = GroupMapping.objects.filter(group=group).first()
    access = Access(role, team_for(role, team))
    mapping, _ = GroupMapping.objects.update_or_create(group=group, defaults=access._asdict())
    audit_record(actor, "group mapped", group, earlier.access if earlier else None, mapping.access)
    _outdated_sessions_end(group)


@transaction.atomic
def group_mapping_remove(mapping: GroupMapping, *, actor: Actor) -> None:
    mapping.delete()
    audit_record(actor, "group unmapped", mapping.group, mapping.access)
    _outdated_sessions_end(mapping.group)


def _outdated_sessions_end(group: str) -> None:
    """Members whose access changes must sign in again, which also asks the provider whether they still are members."""
    mappings = list(GroupMapping.objects.select_related("team"))
    for member in User.objects.filter(groups__contains=[group]).select_related("team"):
        with suppress(Refused):
            if access_from(member.groups, mappings) == (member.role, member.team):
                continue
        sessions_end(member)
