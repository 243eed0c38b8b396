"""From someone whom the identity provider vouches for to a person in GridCost."""

from typing import NamedTuple

from django.db import transaction

from gridcost.accounts.audit import audit_record
from gridcost.accounts.groups import Access, access_from
from gridcost.accounts.models import GroupMapping, Role, User
from gridcost.accounts.roles import Actor
from gridcost.accounts.services import name_checked, sessions_end
from gridcost.errors import Refused
from gridcost.storage import lock_until_commit

SINGLE_SIGN_ON = Actor("single sign-on", Role.ADMIN)
REFUSAL = "sign-in refused"


class Identity(NamedTuple):
    """Only `issuer` and `subject` say who this is. At many providers, people can choose their own `name`."""

    issuer: str
    subject: str
    name: str
    groups: list[str] | None  # None if the provider did not say.


def identity_admit(identity: Identity) -> User:
    """Return the person, with the role and team that their groups give now. A refusal also ends their sessions."""
    with transaction.atomic():
        lock_until_commit("single sign-on")  # Two tabs may each be someone's first sign-in.
        user = User.objects.filter(issuer=identity.issuer, subject=identity.subject).first()
        try:
            return _updated(user or _newcomer(identity), identity)
        except Refused as refusal:
            cause = str(refusal)
        name = user.username if user else identity.name
        audit_record(SINGLE_SIGN_ON, REFUSAL, name, after={"cause": cause, "groups": ", ".join(identity.groups or [])})
        if user:
            # People shows who is refused by what these give.
            User.objects.filter(pk=user.pk).update(groups=identity.groups or [])
            sessions_end(user)
    raise Refused(cause)


def _newcomer(identity: Identity) -> User:
    # With no spaces, a name cannot pass in the audit trail for "command line" or "token ci".
    name = name_checked("-".join(identity.name.lower().split()))
    if User.objects.filter(username=name).exists():
        raise Refused(f"GridCost has another account named {name}. If it is yours, ask an admin to remove it.")
    user = User(username=name, issuer=identity.issuer, subject=identity.subject)
    user.set_unusable_password()
    return user


def _updated(user: User, identity: Identity) -> User:
    if not user.is_active:
        raise Refused("An admin has disabled your account in GridCost.")
    before = user.access if user.pk else None
    user.role, user.team = _access(identity)
    user.groups = identity.groups or []
    # Not `is_active`, which an admin may be clearing at this moment.
    user.save(update_fields=["role", "team", "groups"] if before else None)
    if user.access != before:
        audit_record(SINGLE_SIGN_ON, "person changed" if before else "person added", user.username, before, user.access)
    return user


def _access(identity: Identity) -> Access:
    if identity.groups is None:
        raise Refused("The identity provider named no groups of yours. Ask an admin to see that it sends them.")
    return access_from(identity.groups, GroupMapping.objects.filter(group__in=identity.groups).select_related("team"))
