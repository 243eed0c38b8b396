"""People, and the ways in. Of each secret only a digest is kept."""

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from gridcost.accounts.models.teams import Team

MAX_NAME_LENGTH = 150
MAX_GROUP_LENGTH = 500  # Some providers send a directory's whole path.


class Role(models.TextChoices):
    ADMIN = "admin", "Admin"
    FINOPS = "finops", "FinOps"
    PROCUREMENT = "procurement", "Procurement"
    ENGINEER = "engineer", "Engineer"
    INGEST = "ingest", "Ingest"


# The widest first.
PEOPLES_ROLES: list[str] = [Role.ADMIN, Role.FINOPS, Role.PROCUREMENT, Role.ENGINEER]


class RoleHolder(models.Model):
    role = models.TextField(choices=Role.choices)
    team = models.ForeignKey(Team, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        abstract = True
        # Having a team is what confines an actor, so an engineer without one would see everything.
        constraints = [
            models.CheckConstraint(
                condition=models.Q(role=Role.ENGINEER) ^ models.Q(team=None), name="%(class)s_has_team_if_engineer"
            )
        ]

    @property
    def access(self) -> dict[str, object]:
        """As the audit trail records it."""
        return {"role": self.role, "team": self.team and self.team.name}


class User(RoleHolder, AbstractBaseUser):
    username = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    is_active = models.BooleanField(default=True)
    # Who they are to the identity provider, and their groups there when last they tried to sign in.
    issuer = models.TextField(default="")
    subject = models.TextField(default="")
    groups = ArrayField(models.TextField(), default=list)

    USERNAME_FIELD = "username"
    objects = BaseUserManager["User"]()

    class Meta(RoleHolder.Meta):
        constraints = [
            *RoleHolder.Meta.constraints,
            models.UniqueConstraint(
                fields=["issuer", "subject"], condition=~models.Q(issuer=""), name="user_identity_is_unique"
            ),
        ]

    @property
    def is_local(self) -> bool:
        """They sign in with a link or a password. Anyone else has single sign-on, and no other way in."""
        return not self.issuer

    @property
    def access(self) -> dict[str, object]:
        return super().access | {"active": self.is_active}


class GroupMapping(RoleHolder):
    """What a group of the identity provider gives its members."""

    group = models.CharField(max_length=MAX_GROUP_LENGTH, unique=True)


class Token(RoleHolder):
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(default=timezone.now)
    last_used = models.DateTimeField(null=True)
    expires = models.DateTimeField(null=True)
    revoked = models.DateTimeField(null=True)

    class Meta(RoleHolder.Meta):
        constraints = [
            *RoleHolder.Meta.constraints,
            models.UniqueConstraint(fields=["name"], condition=models.Q(revoked=None), name="token_name_is_unique"),
        ]

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= timezone.now()


class SignInLink(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField()


class SignInAttempt(models.Model):
    """A recent try at a password that has not been followed by a success."""

    username = models.CharField(max_length=MAX_NAME_LENGTH, db_index=True)
    at = models.DateTimeField(default=timezone.now)
