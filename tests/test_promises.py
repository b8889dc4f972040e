"""Promises that span several parts of the product, each from end to end."""

import shutil
import sys
import time
from io import StringIO

import pytest
from git.exc import UnsafeOptionError

from skillreview.commands.output import progress_bar
from skillreview.messages import say
from skillreview.vcs.process import Git
from tests.support import finish, log, log_row, start
from tests.web.conftest import site  # noqa: F401


def test_an_imported_score_names_its_file_and_line(site, repo):  # noqa: F811
    repo.commit("Log", {"logs/results.tsv": log(log_row("HEAD", "71.5", status="baseline"))})
    site.work()
    page = site.text(site.skill, tab="history")
    section = page.partition("<h2>Logged scores")[2].partition("</section>")[0]
    assert ("71.5" in section, "logs/results.tsv:2" in section) == (True, True)


def test_it_works_from_an_odd_home_in_an_ascii_locale_with_only_git(repo, home, tmp_path):
    tools, folder = tmp_path / "bin", tmp_path / "张 三"
    tools.mkdir()
    folder.mkdir()
    for name in ("git", "sh"):
        (tools / name).symlink_to(shutil.which(name))
    # Without the last two, Python would quietly replace the C locale with UTF-8.
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    environment = ascii_only | {"HOME": str(folder), "PATH": str(tools)}
    commit = repo.round(3, "优化日期")
    repo.commit("Log", {"结果/results.tsv": log(log_row(commit[:7], note="更清楚"))})

    kept = finish(start("keep", repo, commit, "--reason", "很好", **environment)).ok()
    assert kept["votes_source"]["file"] == "结果/results.tsv"
    assert "优化日期: 很好" in repo.read("skills/dates/CHANGELOG.md")
    finish(start("report", repo, "--output", folder / "报告.html", **environment)).ok()
    assert "dates" in (folder / "报告.html").read_text("utf-8")


def test_what_a_spreadsheet_lost_is_reported(repo, run):
    row = log_row("8.36E+14").replace("2026-06-01T10:00", "01/02/2026")
    repo.commit("Log", {"results.tsv": log(row)})
    found = run("rounds", repo).ok()
    date, commit = (problem["message"] for problem in found["problems"])
    assert ("01/02/2026" in date, "8.36E+14" in commit, len(found["rounds"])) == (True, True, 1)


def test_listing_rounds_again_loads_no_heavy_library(repo, home, capfd):
    repo.round(3)
    finish(start("rounds", repo)).ok()
    finish(start("rounds", repo, PYTHONPROFILEIMPORTTIME="1")).ok()
    loaded = {line.rpartition("|")[2].strip() for line in capfd.readouterr().err.splitlines()}
    assert "django" in loaded and loaded.isdisjoint({"pydantic", "celery", "anthropic"})


def test_gitpython_still_refuses_a_template_that_is_not_ours(tmp_path):
    with pytest.raises(UnsafeOptionError):
        Git().run("init", f"--template={tmp_path}", "--", str(tmp_path / "new"))


def test_a_terminal_shows_progress_and_then_clears_it(monkeypatch):
    terminal = StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    with progress_bar() as progress:
        for step, done, total in (("Scoring skills", 1_500, 5_000), ("Reading commits", 0, 20)):
            time.sleep(0.25)
            progress(say(step), done, total)
    *_, scoring, reading, cleared, _ = terminal.getvalue().split("\r")
    assert scoring.startswith("Scoring skills") and scoring.endswith("1,500 of 5,000")
    assert reading.startswith("Reading commits") and reading.rstrip().endswith("0 of 20")
    assert cleared.isspace()
