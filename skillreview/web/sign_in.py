"""Signing in, with a link that works once."""

from urllib.parse import quote

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET

OWNER = "owner"


class _Tokens(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: User, timestamp: int) -> str:
        # Django's own drops the microseconds, which lets a link be used twice within a second.
        return f"sign-in {user.pk} {user.last_login} {timestamp}"


def link(port: int, destination: str = "") -> str:
    owner, _ = User.objects.get_or_create(username=OWNER, defaults={"password": "!"})
    query = f"?next={quote(destination)}" if destination else ""
    return (
        f"http://127.0.0.1:{port}{reverse('use-link', args=[_Tokens().make_token(owner)])}{query}"
    )


@login_not_required
@require_GET
def explain(request: HttpRequest) -> HttpResponse:
    return render(request, "sign_in.html")


@login_not_required
@require_GET
def use_link(request: HttpRequest, token: str) -> HttpResponse:
    owner = User.objects.filter(username=OWNER).first()
    if owner and _Tokens().check_token(owner, token):
        login(request, owner)
    elif not request.user.is_authenticated:
        return render(request, "sign_in.html", {"link_failed": True}, status=403)
    destination = request.GET.get("next", "")
    is_here = destination.startswith("/") and url_has_allowed_host_and_scheme(destination, None)
    return redirect(destination if is_here else "/")
