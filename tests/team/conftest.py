import os

import pytest

from tests import services
from tests.support import Repo, finish, start
from tests.team.cluster import Cluster


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    if lacking := services.missing():
        (pytest.fail if os.environ.get("SKILLREVIEW_SKIP_NOTHING") else pytest.skip)(
            f"It needs {lacking}."
        )
    server = services.Postgres()
    server.migrated = server.create()
    finish(start("link", DATABASE_URL=server.migrated)).ok()
    yield server
    server.close()


@pytest.fixture
def broker(postgres):
    server = services.Redis()
    yield server
    server.stop()


@pytest.fixture
def remote(repo, tmp_path):
    """A bare repository that `repo` pushes to."""
    remote = Repo(tmp_path / "host" / "skills.git")
    repo.git("clone", "-q", "--bare", ".", str(remote.path))
    repo.git("remote", "add", "origin", str(remote.path))
    remote.url = remote.path.as_uri()
    return remote


@pytest.fixture
def cluster(tmp_path, postgres, broker, remote):
    cluster = Cluster(
        tmp_path, postgres.create(like=postgres.migrated), broker.url, SKILLREVIEW_FETCH_SECONDS="1"
    )
    cluster.serve()
    assert cluster.owner.submit("/add/", path=remote.url).url.path == "/r/skills/"
    cluster.owner.root = "/r/skills/"
    yield cluster
    cluster.close()
    print((tmp_path / "log").read_text())
