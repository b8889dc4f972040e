from collections.abc import Iterator
from contextlib import contextmanager

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Router
from ninja.errors import HttpError
from ninja.security import HttpBearer

from skillreview.messages import Refused, say
from skillreview.models import Repository, Token
from skillreview.models.people import Scope, hashed
from skillreview.models.repository import acting_as

ROOT = "/repositories/{slug}"

router = Router()  # one for all, since a path can belong to only one


class Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        found = Token.objects.filter(secret_hash=hashed(token)).first()
        if found and found.used_on != timezone.localdate():
            Token.objects.filter(pk=found.pk).update(used_on=timezone.localdate())
        return found


@contextmanager
def allowed(request: HttpRequest, slug: str, scope: Scope) -> Iterator[Repository]:
    """Every operation goes through here. A token knows of no repository but its own."""
    token: Token = request.auth  # type: ignore[attr-defined]
    repository = get_object_or_404(Repository, pk=token.repository_id, slug=slug)
    if scope not in token.scopes:
        raise HttpError(403, f"This token lacks the scope “{scope}”.")
    if repository.synced_at is None:
        raise Refused(say("The repository is being read. Try again when that has finished."))
    with acting_as(token.person):
        yield repository
