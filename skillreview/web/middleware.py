from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest

from skillreview.models import copies

SECONDS_FOR_A_COPY = 3

# Repository text is untrusted, so a page may load nothing inline and nothing from another site.
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

View = Callable[[HttpRequest], HttpResponse]


def page_headers(get_response: View) -> View:
    def add_headers(request: HttpRequest) -> HttpResponse:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return HttpResponseBadRequest()  # PostgreSQL cannot be asked about such text
        waiting = copies.patience.set(SECONDS_FOR_A_COPY)
        try:
            response = get_response(request)
        finally:
            copies.patience.reset(waiting)
        response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
        # Back must not bring up buttons for a round that has been decided since.
        response["Cache-Control"] = "no-store"
        return response

    return add_headers
