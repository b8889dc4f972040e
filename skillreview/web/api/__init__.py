"""The JSON API, for agents. Nothing in it decides a round."""

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import include, path
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError

from skillreview.messages import BadInput, UserError
from skillreview.web.api import reading, writing  # noqa: F401 (they fill the router)
from skillreview.web.api.access import Bearer, router

SKILL = settings.ASSETS / "fixtures" / "skills" / "skillreview-agent" / "SKILL.md"

api = NinjaAPI(
    title="skillreview",
    version="1",
    description="Read skills and rounds, submit rounds, supply votes, and log issues and uses.",
    auth=Bearer(),
    docs_url=None,  # its page would load scripts that the Content-Security-Policy forbids
    urls_namespace="api",
)
api.add_router("", router)


@api.get("/SKILL.md", auth=None, include_in_schema=False)
def skill(request: HttpRequest) -> HttpResponse:
    return HttpResponse(SKILL.read_bytes(), content_type="text/markdown; charset=utf-8")


def _failure(request: HttpRequest, error: Exception | type[Exception]) -> HttpResponse:
    if isinstance(error, ValidationError):
        fault = error.errors[0]
        status, text = 422, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
    elif isinstance(error, AuthenticationError):
        status, text = 401, "Send a token that has not been revoked, as `Authorization: Bearer`."
    elif isinstance(error, HttpError):
        status, text = error.status_code, str(error)
    elif isinstance(error, Http404):
        status, text = 404, "There is no such thing in this repository."
    else:
        status, text = 400 if isinstance(error, BadInput) else 409, str(error)
    return api.create_response(request, {"error": text}, status=status)


for kind in (ValidationError, AuthenticationError, HttpError, Http404, UserError):
    api.add_exception_handler(kind, _failure)

_urls = api.urls
for pattern in _urls[0]:
    pattern.callback.login_required = False  # type: ignore[union-attr]

urlpatterns = [path("api/v1/", _urls), path("", include(settings.ROOT_URLCONF))]
