import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.conf import settings
from django.test import Client

from skillreview import celery
from skillreview.jobs import notices
from skillreview.jobs.asking import work_off
from skillreview.models import Task, Token
from tests.model_server import error, sensible
from tests.support import SKILL

SCOPES = ["read", "submit", "vote", "log"]


def secret(response):
    return re.search(r'secret">(.*?)<', response.text)[1]


@pytest.fixture
def agent(site, monkeypatch):
    monkeypatch.setattr(celery, "request", lambda job, *ids: site.work())

    def agent(scopes=SCOPES):
        client = Client(
            headers={
                "Authorization": f"Bearer {secret(site.post('settings/connections/', name='night', scope=scopes))}"
            }
        )

        def call(method, path, body=None, root=f"/api/v1/repositories/{site.repository.slug}/"):
            return client.generic(method, root + path, json.dumps(body or {}), "application/json")

        return call

    return agent


def test_every_operation_needs_a_live_token_of_this_repository_with_its_scope(site, agent):
    bodies = {
        "rounds": {"skill": "dates", "base": "0" * 40, "files": {"a": ""}, "problem": "x"},
        "votes": {"better": 1, "worse": 0},
        "issues": {"skill": "dates", "symptom": "x"},
        "uses": {"task": "x"},
    }
    narrow, wide, revoked = {scope: agent([scope]) for scope in SCOPES}, agent(), agent()
    site.post("settings/connections/", revoke=Token.objects.last().pk)
    paths = Client().get("/api/v1/openapi.json").json()["paths"]
    operations = [(method.upper(), path) for path, methods in paths.items() for method in methods]
    assert len(operations) == 9
    for method, path in operations:
        path = path.partition("{slug}/")[2].replace("{id}", "1")
        request = method, f"{path}?skill=dates", bodies.get(path.rpartition("/")[2])
        assert revoked(*request).status_code == 401
        assert (
            site.client.generic(
                method, f"/api/v1/repositories/{site.repository.slug}/{path}"
            ).status_code
            == 401
        )
        assert wide(*request, root="/api/v1/repositories/other/").status_code == 404
        assert sum(call(*request).status_code != 403 for call in narrow.values()) == 1, path
    assert wide("POST", "decide/", root=site.root).url.startswith("/sign-in/")
    assert not Token.objects.filter(secret_hash__startswith="skr_").exists()


def test_an_agent_reads_submits_votes_and_logs(site, repo, agent):
    call = agent()
    assert call("GET", "skills").json()["skills"][0]["scores"]["8"] is None
    read = call("GET", "skill?skill=dates").json()
    repo.round(20)
    new = {"skill": "dates", "base": read["commit"], "problem": "含糊", "dimension": 5}
    new["files"] = {"SKILL.md": read["files"]["SKILL.md"].replace("Step 2 does", "第二步 does")}
    round, again = (call("POST", "rounds", new).json()["round"] for _ in range(2))
    assert (round["id"], round["dimensions"], round["state"]) == (again["id"], [5], "review")
    assert (
        call("PUT", f"rounds/{round['id']}/votes", {"better": 0, "worse": 2}).json()[
            "votes_source"
        ]["source"]
        == "supplied"
    )
    assert "0–2, supplied" in site.text()
    site.land("decide/", round=round["id"], verdict="keep", reason="Fine")
    assert ("第二步" in repo.read(SKILL), "Step 20 is improved" in repo.read(SKILL)) == (True, True)
    assert call("GET", f"rounds/{round['id']}").json()["decisions"][0]["reason"] == "Fine"
    assert call("PUT", f"rounds/{round['id']}/votes", {"better": 1, "worse": 0}).status_code == 409
    assert call("GET", "rounds?state=kept").json()["count"] == 1

    new["files"] = {"SKILL.md": read["files"]["SKILL.md"].replace("Step 20 does", "Late")}
    assert "has changed in git" in call("POST", "rounds", new).json()["error"]
    for change, status in [
        ({"files": {"../x": ""}}, 400),
        ({"files": {"SKILL.md": None}}, 400),
        ({"dimension": 12}, 400),
        ({"verdict": "keep"}, 422),
    ]:
        assert call("POST", "rounds", new | change).status_code == status
    call("POST", "issues", {"skill": "dates", "symptom": "It guesses"})
    call("POST", "uses", {"task": "Translate"})
    assert ("It guesses" in site.text("issues/"), "Translate" in site.text("health/uses/")) == (
        True,
        True,
    )


def test_the_shipped_skill_scores_well_and_names_real_operations(run):
    [skill] = run("scan", settings.ASSETS / "fixtures" / "skills").ok()["skills"]
    assert (skill["total"] > 72, skill["runtime_neutral"]) == (True, True)
    paths = Client().get("/api/v1/openapi.json").json()["paths"]
    for method, path in re.findall(
        r"`(GET|POST|PUT) (/[\w/]+)", Client().get("/api/v1/SKILL.md").text
    ):
        assert method.lower() in paths["/api/v1/repositories/{slug}" + path.replace("ID", "{id}")]


def test_only_a_signed_webhook_asks_for_a_sync(site, monkeypatch):
    asked, url = [], f"/hooks/{site.repository.slug}"
    monkeypatch.setattr(celery, "request", lambda job, *ids: asked.append(job))

    def status(**headers):
        return (
            Client(enforce_csrf_checks=True)
            .post(url, b"{}", "application/json", headers=headers)
            .status_code
        )

    assert status(**{"X-Hub-Signature-256": site.repository.signature(b"{}")}) == 403
    made = secret(site.post("settings/connections/", renew=""))
    site.repository.refresh_from_db()
    assert (
        status(),
        status(**{"X-Hub-Signature-256": site.repository.signature(b"other")}),
        asked,
    ) == (403, 403, [])
    assert (
        status(**{"X-Hub-Signature-256": site.repository.signature(b"{}")})
        == status(**{"X-Gitlab-Token": made})
        == 202
    )
    assert made not in site.text("settings/connections/") + site.text("settings/audit-log/")


def test_a_notice_is_off_by_default_and_sent_until_it_arrives(site, repo):
    statuses, received = [500, 204], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.append(
                (
                    json.loads(body),
                    self.headers["X-Skillreview-Signature"] == site.repository.signature(body),
                )
            )
            self.send_response(statuses.pop(0))
            self.end_headers()

    site.key(repo.round(1))
    assert not notices.is_due(site.repository)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        site.post(
            "settings/connections/", notice_url=f"http://127.0.0.1:{server.server_port}/hunter2"
        )
        key = site.key(repo.round(2, "<!channel>"))
        notices.send(site.repository)
        page = site.text("settings/connections/")
        assert ("HTTP 500" in page, "hunter2" in page + site.text("settings/audit-log/")) == (
            True,
            False,
        )
        site.post("settings/jobs/")
        for _ in range(2):
            notices.send(site.repository)
        server.shutdown()
    assert [
        ([r["id"] for r in body["rounds"]], "channel" in body["text"], signed)
        for body, signed in received
    ] == [([key], False, True)] * 2


def test_the_jobs_page_retries_what_failed(site, repo, model):
    model.answer = error(401)
    site.post(f"rounds/{site.key(repo.round(1))}/votes/")
    work_off(Task.objects.all())
    model.answer = sensible
    site.post(
        "settings/jobs/",
        batch=re.search(r'name="batch" value="(\w+)', site.text("settings/jobs/"))[1],
    )
    work_off(Task.objects.all())
    assert (
        "no job has failed" in site.text("settings/jobs/"),
        site.repository.rounds.get().advice,
    ) == (True, "revert")


def test_a_wrong_method_or_path_is_told_in_json(agent):
    call = agent()
    wrong, lost = call("DELETE", "skills"), call("GET", "nothing")
    assert (wrong.status_code, wrong["Allow"]) == (405, "GET")
    assert (wrong.json(), lost.json()) == ({"error": "Method Not Allowed"}, {"error": "Not Found"})
    assert int(lost["Content-Length"]) == len(lost.content)
