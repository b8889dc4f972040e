"""Input past a limit in docs/formats.md is refused by name, by a process with little memory."""

import json
import os
import resource
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from skillreview import limits
from skillreview.limits import MIB
from skillreview.messages import Refused
from skillreview.vcs.process import Git
from tests.support import (
    CHANGELOG,
    COMMAND,
    EVALS,
    FOLDER,
    ISSUES,
    META,
    SKILL,
    evals,
    finish,
    git_with,
    issue,
    skill_text,
    start,
)
from tests.web.conftest import site  # noqa: F401

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

MEMORY = 512 * MIB
EVAL_HEADER = "eval_id\tpass\n"


@pytest.fixture
def capped(home):
    def capped(*arguments):
        words = [str(getattr(word, "path", word)) for word in arguments]
        shell = ["sh", "-c", f'ulimit -d {MEMORY // 1024} && exec "$@"', "sh"]
        return finish(
            subprocess.Popen([*shell, *COMMAND, *words, "--json"], stdout=subprocess.PIPE)
        )

    return capped


@contextmanager
def little_more_memory():
    """The same cap for pages, which run in this process."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_DATA, (used + MEMORY, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


def sparse(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.truncate(path, size)
    return path


def test_each_file_past_a_limit_is_reported_and_hides_no_round(repo, capped):
    repo.round(3)
    large = "x" * (limits.TEXT_BYTES + 1)
    too_much = {
        "skills/large/SKILL.md": (large, "limit is 2 MiB"),
        ".skillreview/rounds/r12345.json": (large, "limit is 2 MiB"),
        ".skillreview/rounds/r23456.json": ("[" * 101 + "]" * 101, "more than 100 levels"),
        "long/skill-issues.jsonl": (issue("x" * 200_000), "200,000 characters"),
        "many/skill-issues.jsonl": ("{}\n" * 5_000_000, "50,000 issues"),
        "broken/skill-issues.jsonl": ("x\n" * 5_000_000, "50,000 issues"),
        "many-results.tsv": (EVAL_HEADER + "a\t1\n" * 4_000_000, "2,000,000 lines"),
        "broken-results.tsv": (EVAL_HEADER + "x\n" * 60_000, "50,000 rows"),
    }
    repo.commit("Too much", {name: text for name, (text, _) in too_much.items()})
    causes = {name: cause for name, (_, cause) in too_much.items()}
    for name in ("results.tsv", ISSUES):
        sparse(repo.path / name, 2 * MEMORY)
        causes[name] = "limit is 64 MiB"
    found = capped("rounds", repo).ok()
    problems = {problem["file"]: problem["message"] for problem in found["problems"]}
    assert [name for name in causes if causes[name] not in problems.get(name, "")] == []
    assert len(found["rounds"]) == 1


def test_scan_names_a_huge_skill_and_deep_frontmatter(tmp_path, capped):
    sparse(tmp_path / "all/huge/SKILL.md", 2 * MEMORY)
    for name, depth in (("deep", limits.NESTING), ("endless", MIB)):
        text = f"---\na: {'[' * depth}{']' * limits.NESTING}\n---\n"
        sparse(tmp_path / f"all/{name}/SKILL.md", 0).write_text(text)
    found = capped("scan", tmp_path / "all").ok()
    skills = {skill["path"]: json.dumps(skill["findings"]) for skill in found["skills"]}
    assert "limit is 2 MiB" in found["problems"][0]["message"]
    assert "nested more than 32 levels" in skills["deep"]
    assert "nest" in skills["endless"]  # some builds of libyaml stop first, in their own words


@pytest.mark.parametrize("name", [CHANGELOG, META])
def test_a_decision_that_must_edit_a_large_file_is_refused(repo, capped, name):
    commit = repo.round(3)
    head = repo.commit("Too much", {name: " " * (limits.TEXT_BYTES + 1)})
    capped("keep", repo, commit).fails(1, name, "limit is 2 MiB")
    assert repo.head == head


def test_large_cases_and_outputs_are_named(repo, capped):
    files = {
        EVALS: evals({"fixture": "evals/out.md", "checks": [{"contains": "x"}]}),
        f"{FOLDER}/evals/out.md": "x" * (limits.OUTPUT_BYTES + 1),
        f"{FOLDER}/test-prompts.json": "[]" + " " * limits.TEXT_BYTES,
        f"{FOLDER}/evals/trigger.json": "[" + "0," * 1_000_000 + "0]",
    }
    repo.commit("Too much", files)
    found = capped("grade", repo).data
    problems = {Path(each["file"]).name: each["message"] for each in found["problems"]}
    assert "limit is 2 MiB" in problems["test-prompts.json"]
    assert "5,000 cases" in problems["trigger.json"]
    (case,) = found["cases"]
    assert (case["result"], "limit is 2 MiB" in case["message"]) == ("error", True)


@pytest.mark.usefixtures("sandboxed")
def test_a_script_does_not_run_in_too_large_a_skill(repo, capped):
    case = {"command": ["run.sh"], "checks": [{"contains": "ran"}]}
    copies = {f"{FOLDER}/assets/{number}": bytes(MIB) for number in range(101)}
    repo.commit("Too much", {EVALS: evals(case), f"{FOLDER}/run.sh": "echo ran"} | copies)
    (case,) = capped("grade", repo, "--allow-scripts").data["cases"]
    assert (case["result"], "more than 100 MiB" in case["message"]) == ("error", True)


@pytest.mark.parametrize(
    ("count", "size", "cause"),
    [(2_000, 0, "2000 files"), (2, 26 * MIB, "larger than 50 MiB"), (1, 2 * MEMORY, "is 50 MiB")],
)
def test_a_large_submitted_folder_is_refused(repo, capped, tmp_path, count, size, cause):
    sparse(tmp_path / "new/SKILL.md", 0).write_text(skill_text() + "More.\n")
    for number in range(count):
        sparse(tmp_path / f"new/{number}.bin", size)
    capped("submit", repo, "dates", "--from", tmp_path / "new").fails(2, cause)


def test_long_typed_text_is_refused(repo, capped, tmp_path):
    commit, text = repo.round(3), "x" * (limits.REASON_CHARACTERS + 1)
    (tmp_path / "new.md").write_text(repo.edited(4, "New."))
    for arguments in (
        ("keep", repo, commit, "--reason", text),
        ("issue", repo, "dates", text),
        ("submit", repo, "dates", "--from", tmp_path / "new.md", "--problem", text),
    ):
        capped(*arguments).fails(2, "longer than 4000 characters")
    assert repo.head == commit


def test_a_long_comment_is_refused(site, repo):  # noqa: F811
    key, longest = site.key(repo.round(3)), "好" * limits.REASON_CHARACTERS
    with little_more_memory():
        for text in (longest + "x", "x" * 19 * MIB):
            response = site.post(f"rounds/{key}/comments/", text=text)
            assert "The comment is longer than 4000 characters" in response.text
    site.post(f"rounds/{key}/comments/", text=longest)
    assert [comment.text for comment in site.repository.rounds.get().comments.all()] == [longest]


def test_a_large_file_is_listed_without_its_diff(site, repo):  # noqa: F811
    files = {
        SKILL: repo.edited(3, "Step 3 does its best."),
        f"{FOLDER}/large.md": "x" * (limits.TEXT_BYTES + 1),
        f"{FOLDER}/long.md": "x\n" * 30_001,
    }
    key = site.key(repo.commit("Too much", files))
    with little_more_memory():
        page = site.text(f"rounds/{key}/")
    for expected in ("large.md", "limit is 2 MiB", "long.md", "30000 lines", "<ins>best</ins>"):
        assert expected in page


def test_a_large_request_is_refused(site, repo):  # noqa: F811
    key = site.key(commit := repo.round(3))
    with little_more_memory():
        response = site.post("decide/", round=key, verdict="keep", padding="x" * 20 * MIB)
    site.work()
    assert (response.status_code in (400, 413), repo.head) == (True, commit)


def test_the_server_refuses_a_large_request_before_its_body_is_sent(home):
    def status_of_post(length, body):
        with closing(HTTPConnection(address, timeout=20)) as connection:
            connection.request("POST", "/", body, {"Content-Length": str(length)})
            return connection.getresponse().status

    with start("serve", "--port", "0", "--no-browser") as server:
        try:
            address = urlsplit(json.loads(server.stdout.readline())["link"]).netloc
            assert status_of_post(20 * MIB + 1, b"") == 413
            assert status_of_post(19 * MIB, bytes(19 * MIB)) == 403  # read, and found unsigned
        finally:
            server.terminate()


def test_a_git_command_that_hangs_is_stopped(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", git_with(tmp_path / "bin", "status", "before", "exec sleep 60"))
    with pytest.raises(Refused, match="git status took too long"):
        Git("-C", str(repo.path)).attempt("status", seconds=0.1)
