"""The jobs page, the health endpoint, and the webhook by which a git host asks for a sync."""

import hmac

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from skillreview import celery
from skillreview.actions import operations
from skillreview.models import Landing, Repository, Role, Task, Worker
from skillreview.reports import services
from skillreview.web.pages import go, in_repository, number_in, show, text_in

MOST_LISTED = 30


@require_http_methods(["GET", "POST"])
@in_repository(role=Role.OPERATOR, before_first_sync=True)
def jobs(request: HttpRequest, repository: Repository) -> HttpResponse:
    if request.method == "POST":
        if "batch" in request.POST:
            operations.retry_tasks(repository, text_in(request.POST, "batch"))
            celery.request("ask")
        elif "landing" in request.POST:
            operations.retry_write(
                get_object_or_404(repository.landings, pk=number_in(request.POST, "landing"))
            )
        repository.update(checked_at=None, notice_failed_at=None)
        celery.request("land", repository.pk)
        celery.request("sync", repository.pk)
        return go(request, request.path, _("It is being tried now."))
    failed = operations.failed_tasks(repository).order_by().values("batch")
    batches = list(
        failed.annotate(count=Count("id"), last=Max("id")).order_by("-last")[:MOST_LISTED]
    )
    tasks = Task.objects.in_bulk([batch["last"] for batch in batches])
    unfinished = repository.landings.exclude(status=Landing.Status.LANDED)
    return show(
        request,
        repository,
        "team/jobs.html",
        landings=unfinished.order_by("status", "-id")[:MOST_LISTED],
        retried=operations.RETRIED_WRITES,
        batches=[(tasks[batch["last"]], batch["count"]) for batch in batches],
        has_broker=settings.HAS_BROKER,
        workers=Worker.alive().order_by("name"),
        unserved=services.unserved_queues(),
    )


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    answers = services.answers()
    return JsonResponse(answers, status=200 if all(answers.values()) else 503)


@login_not_required
@csrf_exempt
@require_POST
def hook(request: HttpRequest, slug: str) -> HttpResponse:
    """Nothing in the body is believed. It only makes the next fetch come sooner."""
    repository = Repository.objects.filter(slug=slug).exclude(hook_secret="").first()
    proofs = (
        {
            "X-Hub-Signature-256": repository.signature(request.body),
            "X-Gitlab-Token": repository.hook_secret,
        }
        if repository
        else {}
    )
    given = (
        (request.headers.get(name, "").encode(), proof.encode()) for name, proof in proofs.items()
    )
    if repository is None or not any(hmac.compare_digest(*pair) for pair in given):
        return JsonResponse({"error": "The signature is wrong."}, status=403)
    repository.update(checked_at=None)
    celery.request("sync", repository.pk)
    return JsonResponse({}, status=202)
