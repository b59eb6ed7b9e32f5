from venire.platform.models.accounts import ApiToken, Scope, SignInAttempt
from venire.platform.models.jobs import Job
from venire.platform.models.teams import Activity, Invitation, Membership, Role, Via

__all__ = [
    "Activity",
    "ApiToken",
    "Invitation",
    "Job",
    "Membership",
    "Role",
    "Scope",
    "SignInAttempt",
    "Via",
]
