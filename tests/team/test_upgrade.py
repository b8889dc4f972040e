"""The database through an upgrade, and through a backup into the other kind."""

import os
import sqlite3
import subprocess
from contextlib import closing

import psycopg
import pytest

from tests.support import COMMAND, SKILL, finish, start


def test_a_backup_moves_everything_to_postgresql_and_back(repo, home, postgres, tmp_path):
    repo.round(1)
    (tmp_path / "new.md").write_text(repo.edited(2, "第二步。"))
    submitted = finish(start("submit", repo, "dates", "--from", tmp_path / "new.md")).ok()
    finish(start("use", repo, "--task", "翻译")).ok()
    before = finish(start("rounds", repo)).ok()
    rows = finish(start("backup", tmp_path / "a")).ok()
    finish(start("backup", tmp_path / "a")).fails(2, "exists")
    finish(start("restore", tmp_path / "a")).fails(1, "in use")
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600

    team = {
        "DATABASE_URL": postgres.create(like=postgres.migrated),
        "SKILLREVIEW_HOME": str(tmp_path / "team"),
    }
    (tmp_path / "cut").write_bytes((tmp_path / "a").read_bytes()[:-30])
    finish(start("restore", tmp_path / "cut", **team)).fails(2, "cannot be read")
    assert finish(start("restore", tmp_path / "a", **team)).ok() == rows
    assert finish(start("use", repo, "--task", "more", **team)).ok()["id"] == 2
    finish(start("backup", tmp_path / "b", **team)).ok()

    alone = {"DATABASE_URL": "", "SKILLREVIEW_HOME": str(tmp_path / "alone")}
    finish(start("restore", tmp_path / "b", **alone)).ok()
    after = finish(start("rounds", repo, **alone)).ok()
    assert sorted(map(str, after["rounds"])) == sorted(map(str, before["rounds"]))
    finish(start("keep", repo, submitted["id"], **alone)).ok()
    assert "第二步。" in repo.read(SKILL)


def test_a_database_with_the_first_tables_opens_whole(repo, home, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "")
    finish(start("keep", repo, repo.round(1))).ok()
    repo.round(2)
    finish(start("link")).ok()
    before = finish(start("rounds", repo)).ok()
    subprocess.run([*COMMAND, "migrate", "skillreview", "0001"], check=True, capture_output=True)
    with closing(sqlite3.connect(home / "skillreview.sqlite3")) as database, database:
        database.execute("UPDATE auth_user SET is_superuser = 0")
    assert finish(start("rounds", repo)).ok() == before
    with closing(sqlite3.connect(home / "skillreview.sqlite3")) as database:
        query = "SELECT (SELECT is_superuser FROM auth_user), (SELECT verdict FROM skillreview_decisionrow)"
        assert database.execute(query).fetchall() == [(1, "keep")]


def test_the_deployment_check_is_clean(home, monkeypatch):
    monkeypatch.setenv("SKILLREVIEW_URL", "https://skills.example.invalid")
    subprocess.run(
        [*COMMAND, "check", "--deploy", "--fail-level", "WARNING"], check=True, capture_output=True
    )


def test_a_bad_address_is_named_and_its_password_is_not(home):
    outcome = finish(start("doctor", DATABASE_URL="postgresql://me:hunter2/x@127.0.0.1:1/x"))
    assert (outcome.status, "DATABASE_URL" in outcome.text, "hunter2" in outcome.text) == (
        2,
        True,
        False,
    )


SCHEMAS = {
    "sqlite": [
        """SELECT t.name, c.name, c.type, c."notnull", c.dflt_value, c.pk
        FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'""",
        "SELECT tbl_name, sql FROM sqlite_master WHERE type = 'index'",
    ],
    "postgresql": [
        """SELECT table_name, column_name, data_type, is_nullable, column_default
        FROM information_schema.columns WHERE table_schema = 'public'
        AND table_name !~ '^auth_(user|group)_'""",  # unused, and Django itself varies their ids
        "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
        "SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint",
    ],
}


@pytest.mark.parametrize("kind", SCHEMAS)
def test_a_new_database_is_what_the_migrations_would_make(kind, postgres, tmp_path):
    def schema(name, *command):
        url, folder = postgres.create() if kind == "postgresql" else "", tmp_path / name
        variables = os.environ | {"DATABASE_URL": url, "SKILLREVIEW_HOME": str(folder)}
        subprocess.run([*COMMAND, *command], env=variables, check=True, capture_output=True)
        opened = psycopg.connect(url) if url else sqlite3.connect(folder / "skillreview.sqlite3")
        with closing(opened) as database:
            queries = [*SCHEMAS[kind], "SELECT app, name FROM django_migrations"]
            return {row for query in queries for row in database.execute(query)}

    new = schema("new", "link")
    assert len(new) > 500 and new ^ schema("replayed", "migrate") == set()
