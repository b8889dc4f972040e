from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(
        request,
        404,
        _("There is no such page"),
        _("What it showed may have been deleted in git, or gone with a rewritten branch."),
    )


def forged(request: HttpRequest, reason: str = "") -> HttpResponse:
    advice = _(
        "It did not come from an open skillreview page. Nothing was changed. Reload, and try again."
    )
    return _error(request, 403, _("The request was refused"), advice)


def failed(request: HttpRequest) -> HttpResponse:
    advice = _(
        "The terminal that runs skillreview has the cause. A decision lands whole or not "
        "at all, so nothing is half-written."
    )
    return _error(request, 500, _("Something went wrong"), advice)


def _error(request: HttpRequest, status: int, title: str, advice: str) -> HttpResponse:
    # After a failure, the database may be what is missing, so the page asks nothing of it.
    context = {"title": title, "advice": advice, "is_bare": True}
    return HttpResponse(render_to_string("error.html", context), status=status)
