"""Who may do what in a repository, and what they did."""

import secrets
from hashlib import sha256

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from skillreview.models.repository import Repository
from skillreview.vcs.objects import Person

OWNER = "owner"  # the account of whoever runs the server


class Role(models.IntegerChoices):
    """Each may do all that the ones before it may."""

    VIEWER = 1, _("Viewer")
    REVIEWER = 2, _("Reviewer")
    OPERATOR = 3, _("Operator")
    ADMINISTRATOR = 4, _("Operator of every repository")


class Scope(models.TextChoices):
    READ = "read", _("Read skills and rounds")
    SUBMIT = "submit", _("Submit rounds")
    VOTE = "vote", _("Supply votes")
    LOG = "log", _("Log issues and uses")


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def hashed(secret: str) -> str:
    """Ours are long and random, so a plain hash is enough."""
    return sha256(secret.encode(errors="replace")).hexdigest()


def person_of(user: User) -> Person | None:
    """None for the owner, who decides as git's own configuration says."""
    return None if user.username == OWNER else Person(user.first_name, user.email)


def role_of(user: User, repository: Repository) -> Role | None:
    if user.is_superuser:
        return Role.ADMINISTRATOR
    role = repository.members.filter(user=user).values_list("role", flat=True).first()
    return Role(role) if role else None


def repositories_of(user: User) -> models.QuerySet[Repository]:
    listed = Repository.objects.listed()
    return listed if user.is_superuser else listed.filter(members__user=user)


class Member(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.IntegerField(choices=Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "user"], name="one_role_a_person")
        ]


class Invitation(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="invitations")
    email = models.TextField()
    role = models.IntegerField(choices=Role)
    secret_hash = models.TextField(unique=True)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()


class SignInAttempt(models.Model):
    account = models.TextField(db_index=True)  # hashed, since people type passwords there too
    at = models.DateTimeField(default=timezone.now)


class Token(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="tokens")
    name = models.TextField()
    scopes = models.JSONField()
    secret_hash = models.TextField(unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    used_on = models.DateField(null=True)

    @property
    def person(self) -> Person:
        return Person(f"{self.name} (agent)", "agent@skillreview.invalid")


class AuditEntry(models.Model):
    """With no repository, it is about them all, or about one that has been removed."""

    repository = models.ForeignKey(Repository, models.SET_NULL, related_name="audit_log", null=True)
    at = models.DateTimeField(default=timezone.now)
    by = models.TextField()
    message = models.JSONField()

    class Meta:
        ordering = ["-id"]
