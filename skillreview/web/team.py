"""A repository's people, tokens, webhooks and audit log."""

from urllib.parse import urlsplit

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods

from skillreview.actions import operations, people
from skillreview.messages import say
from skillreview.models import AuditEntry, Repository, Role
from skillreview.models.people import Scope
from skillreview.web.pages import (
    go,
    in_repository,
    number_in,
    page_of,
    require,
    role_in,
    show,
    signed_in,
    text_in,
)


def _address(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


@require_http_methods(["GET", "POST"])
@in_repository(role=Role.OPERATOR, before_first_sync=True)
def members(request: HttpRequest, repository: Repository) -> HttpResponse:
    form, user, link = request.POST, signed_in(request), ""
    if "email" in form:
        secret = people.invite(repository, user, text_in(form, "email"), number_in(form, "role"))
        link = _address(request, reverse("join", args=[secret]))
    elif request.method == "POST":
        if "member" in form:
            member = get_object_or_404(repository.members, pk=number_in(form, "member"))
            people.set_role(
                member, user, None if "remove" in form else number_in(form, "role") or -1
            )
        elif "invitation" in form:
            invitation = get_object_or_404(repository.invitations, pk=number_in(form, "invitation"))
            repository.note(say("Withdrew the invitation of %(email)s.", email=invitation.email))
            invitation.delete()
        else:
            repository.change(needs_second_person="needs_second_person" in form)
        return go(request, request.path, _("Saved."))
    return show(
        request,
        repository,
        "team/people.html",
        link=link,
        members=[
            (member, Role.ADMINISTRATOR if member.user.is_superuser else member.role)
            for member in repository.members.select_related("user").order_by("user__username")
        ],
        invitations=repository.invitations.filter(expires_at__gt=timezone.now()).order_by("email"),
        roles=[role for role in Role if role <= role_in(request)],
    )


@require_http_methods(["GET", "POST"])
@in_repository(role=Role.OPERATOR, before_first_sync=True)
def connections(request: HttpRequest, repository: Repository) -> HttpResponse:
    """A secret is shown once, in the answer to the request that made it."""
    form, made = request.POST, {}
    if "name" in form:
        made["token"] = people.make_token(repository, text_in(form, "name"), form.getlist("scope"))
    elif "renew" in form:
        made["hook_secret"] = operations.renew_hook_secret(repository)
    elif request.method == "POST":
        if "revoke" in form:
            people.revoke(get_object_or_404(repository.tokens, pk=number_in(form, "revoke")))
        else:
            require(request, Role.ADMINISTRATOR)  # it makes the server call any address
            operations.set_notice_url(
                repository, "" if "stop" in form else text_in(form, "notice_url", 3_000)
            )
        return go(request, request.path, _("Saved."))
    return show(
        request,
        repository,
        "team/connections.html",
        made=made,
        tokens=repository.tokens.order_by("id"),
        scopes=Scope.choices,
        api_url=_address(request, "/api/v1/repositories/") + repository.slug,
        hook_url=_address(request, reverse("hook", args=[repository.slug])),
        notice_host=urlsplit(repository.notice_url).hostname,
    )


@require_GET
@in_repository(role=Role.OPERATOR, before_first_sync=True)
def audit_log(request: HttpRequest, repository: Repository) -> HttpResponse:
    shown = Q(repository=repository) | (
        Q(repository=None) if signed_in(request).is_superuser else Q()
    )
    page = page_of(request, AuditEntry.objects.filter(shown))
    return show(request, repository, "team/audit_log.html", page=page)
