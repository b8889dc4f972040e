import json
import os
import shutil
import sys
from itertools import count

import hypothesis
import pytest

from skillreview import cli
from skillreview.runners import sandbox
from tests.environment import postgres
from tests.model_server import ModelServer
from tests.support import SKILL, Outcome, Repo, finish, skill_text, start

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """An empty database to copy: a folder, or a URL. Migrating takes longer than most tests."""
    folder, url = tmp_path_factory.mktemp("migrated"), postgres.create() if postgres else ""
    finish(start("link", SKILLREVIEW_HOME=str(folder), DATABASE_URL=url)).ok()
    return url or folder


@pytest.fixture
def home(tmp_path, settings, monkeypatch, request):
    """Processes that a test starts have a database of their own."""
    settings.DATA_FOLDER = tmp_path / "数据 folder"
    monkeypatch.setenv("SKILLREVIEW_HOME", str(settings.DATA_FOLDER))
    if postgres:
        shared = "db" in request.fixturenames
        url = (
            postgres.url("test_postgres")
            if shared
            else postgres.create(request.getfixturevalue("migrated"))
        )
        monkeypatch.setenv("DATABASE_URL", url)
    elif "db" not in request.fixturenames:
        shutil.copytree(request.getfixturevalue("migrated"), settings.DATA_FOLDER)
    return settings.DATA_FOLDER


@pytest.fixture
def repo(tmp_path):
    """One skill, `dates`, at version 1.0.0."""
    repo = Repo.create(tmp_path / "我的 skills")
    repo.commit("Add skills", {SKILL: skill_text(), "README.md": "Skills\n"})
    return repo


@pytest.fixture
def clone(tmp_path):
    numbers = count()

    def clone(repo, *options):
        path = tmp_path / f"clone-{next(numbers)}"
        repo.git("clone", "-q", *options, repo.path.as_uri(), str(path))
        return Repo(path).with_identity()

    return clone


@pytest.fixture
def run(db, home, monkeypatch, capsys):
    """Runs a command in this process."""

    def run(*arguments, as_json=True):
        words = [str(getattr(word, "path", word)) for word in arguments]
        monkeypatch.setattr(sys, "argv", ["skillreview", *words, *["--json"] * as_json])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        printed = capsys.readouterr()
        data = json.loads(printed.out) if as_json else {}
        return Outcome(stopped.value.code, data, printed.out + printed.err)

    return run


@pytest.fixture
def rounds(run):
    return lambda repo, *options: run("rounds", repo, *options).ok()["rounds"]


@pytest.fixture
def states(rounds):
    return lambda repo: [(round["subject"], round["state"]) for round in rounds(repo)]


@pytest.fixture
def model(monkeypatch):
    with ModelServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def sandboxed():
    if cause := sandbox.missing():
        (pytest.fail if os.environ.get("SKILLREVIEW_SKIP_NOTHING") else pytest.skip)(str(cause))


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """A file, as in use: the threads of a command cannot share a database in memory."""
    from django.conf import settings

    if not postgres:
        settings.DATABASES["default"]["TEST"]["NAME"] = str(settings.DATA_FOLDER / "test.sqlite3")
