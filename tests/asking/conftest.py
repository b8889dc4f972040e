import pytest

from skillreview.jobs.asking import gateway
from skillreview.models import ModelSettings
from tests.support import SKILL


@pytest.fixture(autouse=True)
def committed(transactional_db, monkeypatch):
    monkeypatch.setattr(gateway, "FIRST_PAUSE_SECONDS", 0.01)


@pytest.fixture
def configure():
    return lambda **values: ModelSettings.objects.update_or_create(pk=1, defaults=values)


@pytest.fixture
def commit(repo):
    text = repo.edited(3, "Step 3 stops if the file is missing, and says so.").replace(
        "1.0.0", "1.1.0"
    )
    return repo.commit(
        "optimize dates: SECRET HYPOTHESIS",
        {SKILL: text, "skills/dates/CHANGELOG.md": "SECRET LOG"},
    )
