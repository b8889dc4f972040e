"""What every view of a repository shares."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, Concatenate, cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_htmx.http import HttpResponseClientRedirect, trigger_client_event

from skillreview.messages import Refused, UserError, say
from skillreview.models import Repository, Role, Round
from skillreview.models.people import person_of, repositories_of, role_of
from skillreview.models.repository import acting_as
from skillreview.reports import inbox, spending
from skillreview.web.filters import translated

PAGE_SIZE = 50

_SETTINGS = [
    ("settings", _("Repository"), Role.OPERATOR),
    ("people", _("People"), Role.OPERATOR),
    ("connections", _("API"), Role.OPERATOR),
    ("model-settings", _("Models"), Role.ADMINISTRATOR),
    ("usage", _("Usage"), Role.VIEWER),
    ("rubric-settings", _("Rubric"), Role.ADMINISTRATOR),
    ("jobs", _("Jobs"), Role.OPERATOR),
    ("audit-log", _("Audit log"), Role.OPERATOR),
]

type RepositoryView[**P] = Callable[Concatenate[HttpRequest, Repository, P], HttpResponse]


class Forbidden(Refused):
    pass


def in_repository[**P](
    *, role: Role = Role.VIEWER, before_first_sync: bool = False
) -> Callable[[RepositoryView[P]], Callable[..., HttpResponse]]:
    """Every view of a repository goes through here. Whatever is not a GET needs a reviewer."""

    def decorate(view: RepositoryView[P]) -> Callable[..., HttpResponse]:
        @wraps(view)
        def wrapper(
            request: HttpRequest, slug: str, *args: P.args, **kwargs: P.kwargs
        ) -> HttpResponse:
            repository = get_object_or_404(Repository, slug=slug)
            if (own := role_of(signed_in(request), repository)) is None:
                raise Http404
            request.role = own  # type: ignore[attr-defined]
            try:
                require(request, role if request.method == "GET" else max(role, Role.REVIEWER))
                if repository.synced_at is None and not before_first_sync:
                    return show(request, repository, "first_sync.html")
                with acting_as(person_of(signed_in(request))):
                    return view(request, repository, *args, **kwargs)
            except UserError as error:
                return refuse(request, repository, error)

        return wrapper

    return decorate


def signed_in(request: HttpRequest) -> User:
    return cast(User, request.user)


def role_in(request: HttpRequest) -> Role:
    return cast(Role, request.role)  # type: ignore[attr-defined]


def require(request: HttpRequest, role: Role) -> None:
    if role_in(request) < role:
        raise Forbidden(say("Your role in this repository does not allow that. Ask an operator."))


def show(
    request: HttpRequest, repository: Repository, template: str, status: int = 200, **context: Any
) -> HttpResponse:
    shared = {
        "repository": repository,
        "repositories": repositories_of(signed_in(request)).only("name", "slug", "path"),
        "role": (role := role_in(request)),
        "is_viewer": role == Role.VIEWER,
        "is_operator": role >= Role.OPERATOR,
        "settings_tabs": [(name, label) for name, label, least in _SETTINGS if role >= least],
        "unmerged": lambda: repository.rounds.filter(key__in=repository.review["rounds"]).only(
            "key", "subject", "state", "repository"
        ),
        "waiting_count": lambda: inbox.waiting_count(repository),
        "work": spending.work_in_progress(repository),
        "seen_at": timezone.now().isoformat(),
    }
    return render(request, template, shared | context, status=status)


def refuse(
    request: HttpRequest, repository: Repository, error: UserError, kind: str = ""
) -> HttpResponse:
    template = "parts/refusal.html" if is_htmx(request) else "refused.html"
    status = 409 if request.method == "POST" and not is_htmx(request) else 200
    status = 403 if isinstance(error, Forbidden) else status
    return show(
        request,
        repository,
        template,
        status,
        refusal=translated(error.message),
        kind=kind or type(error).__name__,
    )


def go(request: HttpRequest, url: str, notice: str = "") -> HttpResponse:
    if notice:
        messages.success(request, notice)
    return HttpResponseClientRedirect(url) if is_htmx(request) else redirect(url)


def go_after_saving(request: HttpRequest, url: str, notice: str = "") -> HttpResponse:
    """Also tells the browser to forget what it remembered of the form."""
    return trigger_client_event(go(request, url, notice), "landed")


def is_htmx(request: HttpRequest) -> bool:
    return bool(getattr(request, "htmx", False))


def get_round(repository: Repository, key: str) -> Round:
    round = get_object_or_404(repository.rounds.select_related("skill"), key=key)
    round.skill.repository = repository
    return round


def page_of[T](
    request: HttpRequest,
    rows: QuerySet[Any, T] | list[T],
    parameter: str = "page",
    total: int | None = None,
) -> Page[T]:
    paginator = Paginator(rows, PAGE_SIZE)
    if total is not None:
        paginator.count = total
    return paginator.get_page(request.GET.get(parameter))


def text_in(query: QueryDict, name: str, limit: int = 200) -> str:
    return query.get(name, "").replace("\0", "").strip()[:limit]


def as_number(text: str) -> int:
    """Zero, which is no row's id, for anything that a database's integer cannot hold."""
    return int(text) if text.isdecimal() and len(text) < 18 else 0


def number_in(query: QueryDict, name: str) -> int:
    return as_number(query.get(name, ""))


def numbers_in(query: QueryDict, name: str) -> list[int]:
    return [number for text in query.getlist(name) if (number := as_number(text))]


def filters_from(query: QueryDict, default_view: str = "waiting") -> inbox.Filters:
    view = query.get("view", "")
    narrowing = (text_in(query, name) for name in ("q", "advice", "source", "dimension"))
    view = view if view in inbox.VIEWS else default_view
    return replace(inbox.Filters(view, *narrowing), queued=text_in(query, "queued", 3_000))
