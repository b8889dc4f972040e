"""Loaded before Django's settings, so that no test sees the developer's keys, data or git config."""

import atexit
import os
import shutil
import tempfile

_INHERITED = (
    "ANTHROPIC_",
    "GIT_",
    "DATABASE_URL",
    "CELERY_",
    "SKILLREVIEW_URL",
    "SKILLREVIEW_SECRET",
    "PYTHONDONTWRITEBYTECODE",  # or each process that a test starts compiles the product again
)

for name in [name for name in os.environ if name.startswith(_INHERITED)]:
    del os.environ[name]

os.environ["SKILLREVIEW_HOME"] = tempfile.mkdtemp(prefix="skillreview-tests-")
os.environ["SKILLREVIEW_DEBUG"] = "1"
os.environ["GIT_CONFIG_GLOBAL"] = os.devnull
os.environ["GIT_CONFIG_NOSYSTEM"] = "1"
atexit.register(shutil.rmtree, os.environ["SKILLREVIEW_HOME"], ignore_errors=True)

postgres = None
if os.environ.get("SKILLREVIEW_TEST_DATABASE") == "postgresql":
    from tests.services import Postgres

    postgres = Postgres()
    atexit.register(postgres.close)
    os.environ["DATABASE_URL"] = postgres.url("postgres")
