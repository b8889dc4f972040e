"""Signing in, by a link that works once, a password or an invitation; and one's own account."""

from urllib.parse import quote

from django import forms
from django.conf import settings
from django.contrib.auth import login, logout, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from skillreview.actions import people
from skillreview.messages import Refused, UserError
from skillreview.models.people import OWNER
from skillreview.web.filters import translated
from skillreview.web.pages import go, signed_in, text_in


class _Tokens(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: User, timestamp: int) -> str:
        # Django's own drops the microseconds, which lets a link be used twice within a second.
        return f"sign-in {user.pk} {user.last_login} {timestamp}"


class JoinForm(SetPasswordForm):  # type: ignore[type-arg]
    name = forms.RegexField(
        r"^[^<>\x00-\x1f]+\Z",
        label=gettext_lazy("Your name, as commits will show it"),
        max_length=100,
        strip=True,
    )
    field_order = ["name"]


def site(port: int) -> str:
    return settings.PUBLIC_URL or f"http://127.0.0.1:{port}"


def link(port: int, destination: str = "", user: User | None = None) -> str:
    user = user or people.owner()
    query = f"?next={quote(destination)}" if destination else ""
    return site(port) + reverse("use-link", args=[user.pk, _Tokens().make_token(user)]) + query


def _onward(request: HttpRequest) -> HttpResponse:
    destination = request.GET.get("next", "")
    is_here = destination.startswith("/") and url_has_allowed_host_and_scheme(destination, None)
    return redirect(destination if is_here else "/")


def _page(request: HttpRequest, status: int = 200, **context: object) -> HttpResponse:
    has_people = User.objects.exclude(username=OWNER).exists()
    return render(request, "sign_in.html", context | {"has_people": has_people}, status=status)


@login_not_required
@require_http_methods(["GET", "POST"])
def with_password(request: HttpRequest) -> HttpResponse:
    if request.method == "GET":
        return _page(request)
    try:
        login(
            request,
            people.sign_in(text_in(request.POST, "email"), request.POST.get("password", "")),
        )
    except UserError as error:
        status = 429 if isinstance(error, Refused) else 200
        return _page(request, status, refusal=translated(error.message))
    return _onward(request)


@login_not_required
@require_GET
def use_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=user_id).first()
    if user and _Tokens().check_token(user, token):
        login(request, user)
        request.session["by_link"] = True
    elif not request.user.is_authenticated:
        return _page(request, 403, link_failed=True)
    return _onward(request)


@login_not_required
@require_http_methods(["GET", "POST"])
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """An invitation never sets the password of an account that exists: its sender has the link."""
    if (invitation := people.find_invitation(secret)) is None:
        return _page(request, 403, link_failed=True)
    known = User.objects.filter(username=invitation.email).first()
    if known and request.user != known:
        return redirect(f"{reverse('sign-in')}?next={quote(request.path)}")
    user = known or User(username=invitation.email, email=invitation.email)
    form = None if known else JoinForm(user, request.POST or None)
    if request.method == "GET" or (form and not form.is_valid()):
        return render(request, "join.html", {"invitation": invitation, "form": form})
    if form:
        form.save(commit=False).first_name = form.cleaned_data["name"]
    try:
        people.accept(invitation, user)
    except Refused:
        return _page(request, 403, link_failed=True)
    login(request, user)
    return redirect("inbox", invitation.repository.slug)


@require_http_methods(["GET", "POST"])
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    kind = SetPasswordForm if request.session.get("by_link") else PasswordChangeForm
    form = None if user.username == OWNER else kind(user, request.POST or None)
    if form and form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop("by_link", None)
        return go(request, "/", _("Saved."))
    return render(request, "account.html", {"form": form})


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    logout(request)
    return redirect("sign-in")
