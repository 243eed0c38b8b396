"""Giving and taking away access."""

import secrets
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from gridcost.accounts.audit import audit_record
from gridcost.accounts.authentication import digest_of
from gridcost.accounts.models import Role, SignInLink, Team, Token, User
from gridcost.accounts.models.credentials import MAX_NAME_LENGTH
from gridcost.accounts.roles import COMMAND_LINE, Actor
from gridcost.errors import Refused
from gridcost.storage import as_stored

SIGN_IN_LINK_HOURS = 24
MAX_TOKEN_DAYS = 3650


@transaction.atomic
def token_create(
    name: str, role: str, team: str | None = None, days: int | None = None, *, actor: Actor = COMMAND_LINE
) -> str:
    """Return a new token's secret, which cannot be had again. It expires after `days`, if they are given."""
    if days is not None and not 1 <= days <= MAX_TOKEN_DAYS:
        raise Refused(f"A token expires after 1 to {MAX_TOKEN_DAYS:,} days, or never.")
    secret = f"gridcost_{secrets.token_urlsafe(32)}"
    token = Token(name=name_checked(name), role=role, team=team_for(role, team), digest=digest_of(secret))
    token.expires = token.created + timedelta(days=days) if days else None
    try:
        token.save()
    except IntegrityError:
        raise Refused(f"There is already a token named {token.name!r}. Revoke it, or choose another name.") from None
    audit_record(actor, "token created", token.name, after=token.access | {"expires": token.expires})
    return secret


@transaction.atomic
def token_revoke(name: str, *, actor: Actor = COMMAND_LINE) -> None:
    if not Token.objects.filter(name=name, revoked=None).update(revoked=timezone.now()):
        raise Refused(f"There is no token named {name!r} in use.")
    audit_record(actor, "token revoked", name)


@transaction.atomic
def user_create(username: str, role: str, team: str | None = None, *, actor: Actor = COMMAND_LINE) -> User:
    """Add a person. They have no password until they follow a sign-in link and choose one."""
    user = User(username=name_checked(username.lower()), role=role, team=team_for(role, team))
    user.set_unusable_password()
    try:
        user.save()
    except IntegrityError:
        raise Refused(f"There is already someone named {user.username!r}.") from None
    audit_record(actor, "person added", user.username, after=user.access)
    return user


@transaction.atomic
def user_change(user: User, *, role: str, team: str | None, is_active: bool, actor: Actor) -> None:
    # Locked, so that two admins cannot each remove the other.
    if list(_local_admins().select_for_update()) == [user] and not (role == Role.ADMIN and is_active):
        raise Refused(f"{user.username} is the only admin whom a sign-in link lets in. Add another admin first.")
    before = user.access
    user.role, user.team, user.is_active = role, team_for(role, team), is_active
    user.save(update_fields=["role", "team", "is_active"])
    audit_record(actor, "person changed", user.username, before, user.access)


@transaction.atomic
def user_remove(user: User, *, actor: Actor) -> None:
    if user.is_active:
        raise Refused(f"{user.username} may still sign in. Disable them first.")
    user.delete()
    audit_record(actor, "person removed", user.username, user.access)


def sessions_end(user: User) -> None:
    """For someone who has single sign-on. A session is tied to the stored password, and each unusable one differs."""
    user.set_unusable_password()
    user.save(update_fields=["password"])


@transaction.atomic
def sign_in_link_create(username: str | None = None, *, actor: Actor = COMMAND_LINE) -> str:
    """Return the path of a link that signs someone in once, and cancel their earlier links.

    With no name it is for the first admin, who is created if there is none.
    """
    user = _user_named(username) if username else _first_admin()
    secret = secrets.token_urlsafe(32)
    expires = timezone.now() + timedelta(hours=SIGN_IN_LINK_HOURS)
    SignInLink.objects.filter(user=user).delete()
    SignInLink.objects.create(user=user, digest=digest_of(secret), expires=expires)
    audit_record(actor, "sign-in link created", user.username)
    return f"/sign-in/{secret}"


def _user_named(username: str) -> User:
    user = User.objects.filter(username=username.lower(), is_active=True).first()
    if user is None:
        raise Refused(f"No one named {username!r} may sign in.")
    if not user.is_local:
        raise Refused(f"{user.username} has single sign-on, which a link would get round.")
    return user


def _first_admin() -> User:
    return _local_admins().first() or user_create("admin", Role.ADMIN)


def _local_admins() -> QuerySet[User]:
    """There is always one, as the way back in when the identity provider is down."""
    return User.objects.filter(role=Role.ADMIN, is_active=True, issuer="").order_by("id")


def name_checked(name: str, longest: int = MAX_NAME_LENGTH) -> str:
    name = name.strip()
    if not (0 < len(name) <= longest and name.isprintable()):
        raise Refused(f"A name is one line of 1 to {longest} characters.")
    return name


def team_for(role: str, team: str | None) -> Team | None:
    """Return the team that confines this role. As in imports, a team comes into being when first named."""
    if role not in Role.values:
        raise Refused(f"There is no role {role!r}. The roles are {', '.join(Role.values)}.")
    team = (team or "").strip()
    if role == Role.ENGINEER and not team:
        raise Refused("An engineer needs a team.")
    if role != Role.ENGINEER and team:
        raise Refused(f"Only an engineer is confined to a team. Leave the team out for the {role} role.")
    return Team.objects.get_or_create(name=as_stored(Team, [team])[0])[0] if team else None
