import json
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from skillreview.models import copies

SECONDS_FOR_A_COPY = 3

View = Callable[[HttpRequest], HttpResponse]


def page_headers(get_response: View) -> View:
    def add_headers(request: HttpRequest) -> HttpResponse:
        waiting = copies.patience.set(SECONDS_FOR_A_COPY)
        try:
            response = get_response(request)
        finally:
            copies.patience.reset(waiting)
        # Back must not bring up buttons for a round that has been decided since.
        response["Cache-Control"] = "no-store"
        return response

    return add_headers


def api(get_response: View) -> View:
    """The API has URLs of its own, so that a server with no agents never loads it."""

    def answer(request: HttpRequest) -> HttpResponse:
        if not request.path.startswith("/api/"):
            return get_response(request)
        request.urlconf = "skillreview.web.api"
        response = get_response(request)
        if response.status_code >= 400 and "json" not in response["Content-Type"]:
            response.content = json.dumps({"error": response.reason_phrase})
            response["Content-Type"] = "application/json"
            response["Content-Length"] = len(response.content)
        return response

    return answer
