"""Inviting people, their roles, signing in, and agents' tokens."""

from collections.abc import Sequence
from datetime import timedelta

from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils import timezone

from skillreview.messages import BadInput, Refused, say
from skillreview.models import Invitation, Member, Repository, Role, SignInAttempt, Token
from skillreview.models.people import OWNER, Scope, hashed, new_secret, role_of

INVITATION_LIFE = timedelta(days=7)
MOST_ATTEMPTS = 5
ATTEMPT_MINUTES = 15
TOKEN_PREFIX = "skr_"


def owner() -> User:
    defaults = {"password": "!", "is_superuser": True}
    return User.objects.get_or_create(username=OWNER, defaults=defaults)[0]


@transaction.atomic
def invite(repository: Repository, by: User, email: str, role: int) -> str:
    """Returns the link's secret, which is stored only as a hash."""
    email = email.strip().lower()
    try:
        validate_email(email if len(email) <= 150 else "")
    except ValidationError:
        raise BadInput(say("Give the email address that this person commits with.")) from None
    if role not in Role.values or role > (role_of(by, repository) or 0):
        raise Refused(say("You can give only a role that you have yourself."))
    repository.invitations.filter(email=email).delete()
    secret, expires_at = new_secret(), timezone.now() + INVITATION_LIFE
    repository.invitations.create(
        email=email, role=role, by=by, secret_hash=hashed(secret), expires_at=expires_at
    )
    repository.note(
        say("Invited %(email)s as %(role)s.", email=email, role=Role(role).name.lower())
    )
    return secret


def find_invitation(secret: str) -> Invitation | None:
    """One lapses with its sender's role."""
    found = Invitation.objects.filter(
        secret_hash=hashed(secret), expires_at__gt=timezone.now()
    ).first()
    needed = max(found.role, Role.OPERATOR) if found else 0
    return found if found and (role_of(found.by, found.repository) or 0) >= needed else None


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """A new user is saved here, so that two who share a link cannot both get in."""
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0] or (
        user.pk is None and User.objects.filter(username=user.username).exists()
    ):
        raise Refused(say("That invitation has been used."))
    user.is_superuser |= invitation.role == Role.ADMINISTRATOR
    user.save()
    role = min(invitation.role, Role.OPERATOR)
    invitation.repository.members.update_or_create(user=user, defaults={"role": role})
    invitation.repository.note(say("Accepted the invitation."), f"{user.first_name} <{user.email}>")


@transaction.atomic
def set_role(member: Member, by: User, role: int | None) -> None:
    """None removes the member."""
    repository, user = member.repository, member.user
    own = role_of(by, repository) or 0
    if (role and role not in Role.values) or max(role or 0, role_of(user, repository) or 0) > own:
        raise Refused(say("You can give only a role that you have yourself."))
    if user == by:
        raise Refused(say("Ask another operator to change your own role."))
    User.objects.filter(pk=user.pk).update(is_superuser=role == Role.ADMINISTRATOR)
    if role:
        Member.objects.filter(pk=member.pk).update(role=min(role, Role.OPERATOR))
        repository.note(
            say("Made %(email)s %(role)s.", email=user.email, role=Role(role).name.lower())
        )
    else:
        member.delete()
        repository.note(say("Removed %(email)s.", email=user.email))


def sign_in(email: str, password: str) -> User:
    """The attempt is counted first, so that guesses sent at once are limited too."""
    email, since = email.strip().lower(), timezone.now() - timedelta(minutes=ATTEMPT_MINUTES)
    attempts = SignInAttempt.objects.filter(account=hashed(email))
    with transaction.atomic():
        SignInAttempt.objects.filter(at__lt=since).delete()
        if attempts.count() >= MOST_ATTEMPTS:
            raise Refused(
                say("Too many attempts. Try again in %(minutes)s minutes.", minutes=ATTEMPT_MINUTES)
            )
        attempts.create(account=hashed(email))
    user = authenticate(username=email, password=password)
    if not isinstance(user, User):
        raise BadInput(say("The email address or the password is wrong."))
    attempts.delete()
    return user


@transaction.atomic
def make_token(repository: Repository, name: str, scopes: Sequence[str]) -> str:
    name = " ".join(name.split())
    if (
        not 0 < len(name) <= 60
        or not name.isprintable()
        or not scopes
        or not set(scopes) <= set(Scope.values)
    ):
        raise BadInput(say("A token needs a name of up to 60 characters, and at least one scope."))
    secret = TOKEN_PREFIX + new_secret()
    repository.tokens.create(name=name, scopes=sorted(set(scopes)), secret_hash=hashed(secret))
    repository.note(
        say("Made the token %(name)s: %(scopes)s.", name=name, scopes=", ".join(scopes))
    )
    return secret


@transaction.atomic
def revoke(token: Token) -> None:
    token.repository.note(say("Revoked the token %(name)s.", name=token.name))
    token.delete()
