import re
from urllib.parse import quote

import pytest
from django.contrib.auth.models import User
from django.test import Client

from skillreview import urls
from skillreview.models import AuditEntry, Call, Landing, Repository, Role, Task

PASSWORD = "correct horse 电池"
ROUTES = [str(pattern.pattern) for pattern in urls._in_repository]


@pytest.fixture(autouse=True)
def quick_hashes(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def invitation(site, email, role, client=None):
    answer = (client or site.client).post(
        site.root + "settings/people/", {"email": email, "role": role}
    )
    return next(iter(re.findall(r'secret">http://testserver(.*?)<', answer.text)), None)


def member(site, name, role):
    client, form = Client(), {"name": name, "new_password1": PASSWORD, "new_password2": PASSWORD}
    assert client.post(invitation(site, f"{name}@example.invalid", role), form).url == quote(
        site.root
    )
    return client


def test_every_url_as_a_member_of_another_repository_and_as_a_viewer(site, repo):
    key, skill = site.key(repo.round(3)), site.repository.skills.get().pk
    viewer, stranger = member(site, "viewer", Role.VIEWER), member(site, "stranger", Role.OPERATOR)
    other = Repository.objects.create(path="/other", slug="other", name="other", branch="main")
    User.objects.get(first_name="stranger").memberships.update(repository=other)
    logged = AuditEntry.objects.count()
    for route in ROUTES:
        path = site.root + re.sub(
            r"<.*?>", "1", route.replace("<slug:key>", key).replace("<int:skill_id>", str(skill))
        )
        form = {"round": key, "verdict": "keep"}
        assert {stranger.get(path).status_code, stranger.post(path, form).status_code} <= {
            404,
            405,
        }, route
        assert viewer.post(path, form).status_code in (403, 405), route
        allowed = (403, 405) if route.startswith("settings/") else (200, 302, 404, 405)
        assert viewer.get(path).status_code in allowed, route
    assert (Landing.objects.count(), Task.objects.count(), AuditEntry.objects.count()) == (
        0,
        0,
        logged,
    )
    assert site.repository.name not in stranger.get("/add/").text
    assert stranger.post("/add/", {"path": str(repo.path)}).status_code == 403


def test_each_role_stops_where_it_should(site):
    reviewer, operator = (
        member(site, "reviewer", Role.REVIEWER),
        member(site, "operator", Role.OPERATOR),
    )
    for route in (route for route in ROUTES if route.startswith("settings/")):
        assert reviewer.post(site.root + route).status_code in (403, 405), route
        assert reviewer.get(site.root + route).status_code in (403, 405), route
    for route, form in [
        ("models/", {}),
        ("rubric/", {}),
        ("scripts/", {"scripts": "unsandboxed"}),
        ("connections/", {"notice_url": "http://127.0.0.1/"}),
    ]:
        assert operator.post(f"{site.root}settings/{route}", form).status_code == 403
    assert invitation(site, "friend@example.invalid", Role.ADMINISTRATOR, operator) is None
    elsewhere = Call.objects.create(
        purpose="judge",
        skill_name="secret-skill",
        is_command=False,
        day="2027-01-01",
        charged_tokens=0,
        charged_dollars=0,
    )
    assert operator.get(f"{site.root}usage/calls/{elsewhere.pk}/").status_code == 404
    assert "secret-skill" not in operator.get(site.root + "usage/").text

    link = invitation(site, "friend@example.invalid", Role.OPERATOR, operator)
    site.post(
        "settings/people/",
        member=User.objects.get(first_name="operator").memberships.get().pk,
        remove="",
    )
    assert (operator.get(site.root).status_code, Client().get(link).status_code) == (404, 403)


def test_an_invitation_works_once_and_cannot_take_over_an_account(site):
    link = invitation(site, "Same@example.invalid", Role.VIEWER)
    assert (
        "too short"
        in Client().post(link, {"name": "x", "new_password1": "abc", "new_password2": "abc"}).text
    )
    same = member(site, "same", Role.VIEWER)
    assert Client().get(link).status_code == 403
    link = invitation(site, "same@example.invalid", Role.REVIEWER)
    assert (
        Client()
        .post(
            link, {"name": "x", "new_password1": "other horse 1", "new_password2": "other horse 1"}
        )
        .url.startswith("/sign-in/")
    )
    same.post(link)
    assert (
        site.repository.members.get().role,
        User.objects.get(first_name="same").check_password(PASSWORD),
    ) == (Role.REVIEWER, True)


def test_sign_in_attempts_are_limited(site):
    member(site, "one", Role.VIEWER)

    def attempt(password, email=" One@example.invalid"):
        return Client().post(
            "/sign-in/?next=//example.invalid", {"email": email, "password": password}
        )

    assert (attempt(PASSWORD).url, attempt("!", "owner").status_code) == ("/", 200)
    assert [attempt(password).status_code for password in [*"12345", PASSWORD]] == [200] * 5 + [429]


def test_an_author_needs_a_second_person_and_the_log_says_who_did_what(site, repo):
    key = site.key(repo.round(3))
    author, second = member(site, "agent", Role.REVIEWER), member(site, "second", Role.REVIEWER)
    site.post("settings/people/", needs_second_person="on")
    User.objects.filter(first_name="agent").update(first_name="Another name")
    assert (
        "someone else must keep it"
        in author.post(site.root + "decide/", {"round": key, "verdict": "keep"}).text
    )
    second.post(site.root + "decide/", {"round": key, "verdict": "keep", "reason": "<b>好</b>"})
    site.work()
    assert repo.git("log", "-1", "--format=%an %ae") == "second second@example.invalid"
    log = site.text("settings/audit-log/")
    for words in (
        f"Kept {key} (dates: ",
        "). &lt;b&gt;好",
        "second &lt;second@",
        "Set needs_second_person to true",
        "Invited agent@",
    ):
        assert words in log


def test_an_author_gets_no_way_round_the_second_person(site, repo):
    author = member(site, "agent", Role.REVIEWER)
    site.post("settings/people/", needs_second_person="on")
    repo.git("switch", "-qc", "auto-optimize/x")
    key = site.key(repo.round(3))
    author.post(site.root + "dismiss/", {"round": key})
    assert (
        "someone else must merge"
        in author.post(site.root + "merge/", {"branch": "auto-optimize/x", "tip": repo.head}).text
    )
    author.post(site.root + site.skill + "retire/")
    site.work()
    retirement = site.repository.rounds.get(source="upkeep").key
    assert (
        "someone else must keep"
        in author.post(site.root + "decide/", {"round": retirement, "verdict": "keep"}).text
    )
    author.post(site.root + site.skill + "edit/", {"file": "SKILL.md", "text": "My own words"})
    assert (
        "My own words" in author.get(site.root + site.skill + "edit/").text,
        "My own words" in site.text(site.skill + "edit/"),
    ) == (True, False)
    assert site.post("decide/", round="a\0", verdict="keep").status_code == 409
