from urllib.parse import urlsplit

import pytest
from django.utils import timezone

from skillreview import celery
from skillreview.commands.setup import open_repository
from skillreview.jobs.land import catch_up
from skillreview.web import sign_in


class Site:
    """The pages of one repository. Jobs run when the test says so, to show what comes between."""

    def __init__(self, client, repo):
        self.client = client
        self.repository = open_repository(repo.path)
        self.root = f"/r/{self.repository.slug}/"

    def work(self):
        catch_up(self.repository)

    def key(self, commit):
        self.work()
        return self.repository.rounds.get(commit=commit).key

    def get(self, path="", **query):
        response = self.client.get(self.root + path, query, follow=True)
        assert response.status_code == 200
        return response

    def text(self, path="", **query):
        return self.get(path, **query).text

    def post(self, path, **form):
        return self.client.post(self.root + path, {"seen_at": timezone.now().isoformat()} | form)

    def land(self, path, **form):
        response = self.post(path, **form)
        assert response.status_code == 302, response.text
        self.work()
        return self.client.get(response.url, follow=True).text

    @property
    def skill(self):
        return f"skills/{self.repository.skills.get(name='dates').pk}/"


@pytest.fixture
def site(db, home, repo, client, monkeypatch):
    monkeypatch.setattr(celery, "request", lambda job, *ids: None)
    client.get(urlsplit(sign_in.link(80)).path)
    return Site(client, repo)
