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
from skillreview.models import Repository
from skillreview.runners import sandbox
from skillreview.web.filters import translated
from skillreview.web.pages import go, in_repository, show


@require_GET
def home(request: HttpRequest) -> HttpResponse:
    newest = Repository.objects.order_by("id").last()
    return redirect("inbox", newest.slug) if newest else redirect("add-repository")


@require_http_methods(["GET", "POST"])
def add(request: HttpRequest) -> HttpResponse:
    path, refusal = request.POST.get("path", "").strip().strip("\"'"), ""
    if request.method == "POST":
        try:
            if "\0" in path or not Path(path).expanduser().is_absolute():
                raise BadInput(say("Give the whole path, such as ~/skills."))
            repository = repositories.register(Path(path))
        except UserError as error:
            refusal = translated(error.message)
        except (OSError, RuntimeError) as error:  # a name that is too long, or ~ of an unknown user
            refusal = str(error)
        else:
            celery.request("sync", repository.pk)
            return redirect("inbox", repository.slug)
    context = {"path": path, "refusal": refusal, "repositories": Repository.objects.all()}
    return render(request, "add_repository.html", context)


@require_http_methods(["GET", "POST"])
@in_repository(before_first_sync=True)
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
    patterns = [
        line.strip() for line in request.POST.get("excludes", "").split("\n") if line.strip()
    ]
    repositories.set_excludes(repository, patterns)
    if branch := request.POST.get("branch"):
        repositories.choose_branch(repository, branch)
    celery.request("sync", repository.pk)
    return go(request, request.path, _("Saved."))


@require_POST
@in_repository()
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
@in_repository(before_first_sync=True)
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
