"""Adding a repository, its settings, and news of its syncs."""

from pathlib import Path

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import trigger_client_event

from skillreview import celery
from skillreview.actions import repositories
from skillreview.messages import BadInput, UserError, say
from skillreview.models import Repository, Role
from skillreview.models.people import person_of, repositories_of
from skillreview.models.repository import acting_as
from skillreview.runners import sandbox
from skillreview.vcs.remote import is_url
from skillreview.web.filters import translated
from skillreview.web.forms import lines_in
from skillreview.web.pages import go, in_repository, show, signed_in


@require_GET
def home(request: HttpRequest) -> HttpResponse:
    newest = repositories_of(signed_in(request)).order_by("id").last()
    return redirect("inbox", newest.slug) if newest else redirect("add-repository")


@require_http_methods(["GET", "POST"])
def add(request: HttpRequest) -> HttpResponse:
    """Whoever adds one can read all that the server's git credentials can, so few may."""
    user = signed_in(request)
    context: dict[str, object] = {"repositories": repositories_of(user)}
    if not user.is_superuser:
        return render(request, "add_repository.html", context, status=403 if request.POST else 200)
    path, refusal = request.POST.get("path", "").strip().strip("\"'"), ""
    if request.method == "POST":
        try:
            if "\0" in path or not (is_url(path) or Path(path).expanduser().is_absolute()):
                raise BadInput(say("Give a URL, or the whole path, such as ~/skills."))
            with acting_as(person_of(user)):
                repository = repositories.register_any(path)
        except UserError as error:
            refusal = translated(error.message)
        except (OSError, RuntimeError) as error:  # a name that is too long, or ~ of an unknown user
            refusal = str(error)
        else:
            celery.request("sync", repository.pk)
            return redirect("inbox", repository.slug)
    # An address that was refused may hold a password.
    context |= {"path": "" if "@" in path or "?" in path else path, "refusal": refusal}
    return render(request, "add_repository.html", context)


@require_http_methods(["GET", "POST"])
@in_repository(role=Role.OPERATOR, before_first_sync=True)
def settings(request: HttpRequest, repository: Repository) -> HttpResponse:
    if request.method == "GET":
        others = [name for name in repository.branches if name != repository.indexed_branch]
        chosen = (
            repository.branch
            if repository.branch in repository.branches
            else repository.indexed_branch
        )
        return show(
            request,
            repository,
            "settings.html",
            other_branches=others,
            chosen_branch=chosen,
            no_sandbox=sandbox.missing(),
        )
    repositories.set_excludes(repository, lines_in(request.POST.get("excludes", "")))
    repository.change(is_protected=repository.is_remote and "is_protected" in request.POST)
    if branch := request.POST.get("branch"):
        repositories.choose_branch(repository, branch)
    celery.request("sync", repository.pk)
    return go(request, request.path, _("Saved."))


@require_POST
@in_repository(role=Role.OPERATOR)
def open_branch(request: HttpRequest, repository: Repository) -> HttpResponse:
    if closed := request.POST.get("close"):
        repositories.close_branch(repository, closed)
        celery.request("sync", repository.pk)
        return go(request, reverse("settings", args=[repository.slug]))
    branch = request.POST.get("branch", "")
    repositories.open_branch(repository, branch)
    celery.request("sync", repository.pk)
    notice = _("Opened %(branch)s. Each skill that it changes becomes a round.") % {
        "branch": branch
    }
    return go(request, reverse("inbox", args=[repository.slug]) + "?source=branch", notice)


@require_POST
@in_repository(role=Role.OPERATOR, before_first_sync=True)
def remove(request: HttpRequest, repository: Repository) -> HttpResponse:
    repositories.remove(repository)
    return go(
        request,
        reverse("home"),
        _("Removed %(name)s. The repository itself is untouched.") % {"name": repository.name},
    )


@require_GET
@in_repository(before_first_sync=True)
def status(request: HttpRequest, repository: Repository) -> HttpResponse:
    has_changed = request.GET.get("revision") != str(repository.revision)
    if not (has_changed or repository.progress or request.GET.get("busy")):
        return HttpResponse(status=204)
    response = show(request, repository, "parts/status.html", is_poll=True)
    return trigger_client_event(response, "repository-changed") if has_changed else response
