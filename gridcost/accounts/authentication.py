"""From a secret to whoever holds it."""

import hashlib
from datetime import timedelta

from django.contrib.auth import authenticate
from django.utils import timezone

from gridcost.accounts.models import SignInAttempt, SignInLink, Team, Token, User
from gridcost.accounts.models.credentials import MAX_NAME_LENGTH
from gridcost.accounts.roles import Actor
from gridcost.errors import Refused
from telemetry.db import Prepared

MAX_ATTEMPTS = 10
ATTEMPT_WINDOW_MINUTES = 15

# Ingest runs this once a request, and the ORM would cost several times what the query does. Nothing is cached, so a
# revoked token is refused by every process at once.
_TOKEN_QUERY = Prepared("""
    SELECT token.id, token.name, token.role, team.id, team.name,
           token.last_used IS NULL OR token.last_used < now() - interval '1 minute'
    FROM accounts_token token LEFT JOIN accounts_team team ON team.id = token.team_id
    WHERE token.digest = $1 AND token.revoked IS NULL AND (token.expires IS NULL OR token.expires > now())
""")


def digest_of(secret: str) -> str:
    """A fast hash is enough: these secrets are 256 random bits, not something that a person chose."""
    return hashlib.sha256(secret.encode()).hexdigest()


def token_actor(secret: str) -> Actor | None:
    row = _TOKEN_QUERY.first_row(digest_of(secret).encode())
    if row is None:
        return None
    token_id, name, role, team_id, team_name, last_use_is_stale = row
    if last_use_is_stale == "t":
        Token.objects.filter(id=token_id).update(last_used=timezone.now())
    return Actor(f"token {name}", role, Team(id=int(team_id), name=team_name) if team_id else None)


def user_actor(user: User) -> Actor:
    return Actor(user.username, user.role, user.team)


def sign_in_link_redeem(secret: str) -> User:
    links = SignInLink.objects.filter(digest=digest_of(secret), expires__gt=timezone.now(), user__is_active=True)
    link = links.select_related("user").first()
    # Of two requests at once, only one deletes the row.
    if link is None or not link.delete()[0]:
        raise Refused("This sign-in link has been used or has expired. Ask an admin for a new one.")
    return link.user


def password_check(username: str, password: str) -> User:
    """Return the user with this password. Unknown names are throttled too, so that no answer tells who exists."""
    username = username.lower()[:MAX_NAME_LENGTH]  # Some letters grow when lowered.
    _attempt_count(username)
    user = authenticate(username=username, password=password)
    if not isinstance(user, User):
        raise Refused("That name and password do not match.")
    SignInAttempt.objects.filter(username=username).delete()
    return user


def _attempt_count(username: str) -> None:
    SignInAttempt.objects.filter(at__lt=timezone.now() - timedelta(minutes=ATTEMPT_WINDOW_MINUTES)).delete()
    # Written before it is counted, so that tries made in parallel count one another.
    attempt = SignInAttempt.objects.create(username=username)
    if SignInAttempt.objects.filter(username=username).count() > MAX_ATTEMPTS:
        attempt.delete()
        raise Refused(
            f"Too many wrong passwords. Wait {ATTEMPT_WINDOW_MINUTES} minutes, or ask an admin for a sign-in link."
        )
