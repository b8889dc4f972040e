import re
from urllib.parse import urlsplit

import pytest
from django.test import Client

from skillreview import urls
from skillreview.home import secret_key
from skillreview.models import Landing
from skillreview.web import sign_in


@pytest.mark.parametrize("route", [str(pattern.pattern) for pattern in urls._in_repository])
def test_every_page_needs_a_sign_in(site, route):
    path = site.root + re.sub(r"<.*?>", "1", route)
    for response in (Client().get(path), Client().post(path)):
        assert response.url.startswith("/sign-in/")


def test_a_link_works_once_and_leads_nowhere_else(db):
    path = urlsplit(sign_in.link(80)).path
    assert Client().get(path, {"next": "//example.invalid"}).url == "/"
    assert Client().get(path).status_code == 403
    assert Client().get("/sign-in/1/guess-work/").status_code == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 302), ({"Origin": "http://example.invalid"}, 403), ({"Host": "example.invalid"}, 400)],
)
def test_another_site_cannot_decide(site, repo, headers, status):
    key = site.key(repo.round(3))
    token = re.search(r'csrfmiddlewaretoken" value="(\w+)', site.text(f"rounds/{key}/"))[1]
    browser = Client(enforce_csrf_checks=True)
    browser.cookies = site.client.cookies
    form = {"round": key, "verdict": "keep", "csrfmiddlewaretoken": token}
    assert browser.post(site.root + "decide/", form, headers=headers).status_code == status
    assert Landing.objects.exists() == (status == 302)


def test_pages_forbid_inline_and_foreign_content(site):
    policy = site.get()["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_only_its_owner_can_read_the_key(home):
    assert secret_key() == secret_key()
    assert [path.stat().st_mode & 0o777 for path in (home, home / "secret-key")] == [0o700, 0o600]
