from gridcost.accounts.models.audit import AuditEvent
from gridcost.accounts.models.credentials import GroupMapping, Role, SignInAttempt, SignInLink, Token, User
from gridcost.accounts.models.organisation import Organisation
from gridcost.accounts.models.teams import Team

__all__ = ["AuditEvent", "GroupMapping", "Organisation", "Role", "SignInAttempt", "SignInLink", "Team", "Token", "User"]
