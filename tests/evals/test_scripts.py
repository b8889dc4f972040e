import socket

import pytest

from skillreview import limits
from skillreview.messages import say
from skillreview.runners import sandbox
from tests.support import FOLDER, SKILL

pytestmark = pytest.mark.usefixtures("sandboxed")


def checked_by(script, **more):
    return {"id": script, "fixture": "evals/out.md", "checks": [{"script": script, **more}]}


def test_scripts_wait_for_leave_which_is_remembered(repo, cases, grade):
    cases(
        checked_by("check.sh"),
        {"id": "run", "command": ["check.sh"], "checks": [{"contains": "ran"}]},
        files={"evals/out.md": "x", "check.sh": "echo ran"},
    )
    assert set(grade().values()) == {("pending", "It waits for scripts to be allowed.")}
    assert set(grade("--allow-scripts").values()) == {("pass", None)}
    repo.commit("edit", {f"{FOLDER}/check.sh": "exit 1"})
    assert [result for result, _ in grade(status=1).values()] == ["fail", "error"]


def test_a_checker_gets_the_output_both_ways_in_the_skills_folder(repo, cases, grade):
    files = {
        "evals/out.md": "合计 42",
        "argument.sh": '#!/bin/sh\r\ngrep -q 合计 "$1" && test -f SKILL.md && touch mine\r\n',
        "stdin.py": "import os, sys\nsys.exit('合计' not in sys.stdin.read() or os.path.exists('mine'))",
        "score.sh": "echo noise; echo score: 0.8",
    }
    listed = [
        checked_by("argument.sh"),
        checked_by("python3 stdin.py"),
        checked_by("score.sh", at_least=0.8),
        checked_by("./score.sh", max=0.5),
    ]
    cases(*listed, files=files)
    assert [result for result, _ in grade("--allow-scripts", status=1).values()] == [
        "pass",
        "pass",
        "pass",
        "fail",
    ]
    assert repo.status == ""


def test_a_script_has_no_network_secrets_or_files_of_the_user(
    repo, cases, grade, tmp_path, monkeypatch
):
    monkeypatch.setenv("MY_SECRET", "hidden")
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = (
            "import os, socket\n"
            f"print(socket.socket().connect_ex({server.getsockname()}) == 0, 'MY_SECRET' in os.environ, os.path.exists({str(tmp_path)!r}), os.access('/usr', os.W_OK))"
        )
        cases(
            {"command": ["look.py"], "checks": [{"contains": "False False False False"}]},
            files={"look.py": script},
        )
        assert grade("--allow-scripts")["1"] == ("pass", None)


@pytest.mark.parametrize(
    ("check", "text", "words"),
    [
        (checked_by("s.sh"), "sleep 60 & sleep 60", "s.sh ran for more than"),
        (checked_by("s.sh"), "yes", "printed more than 2 MiB"),
        (checked_by("s.sh"), "python3 -c 'bytearray(2 << 30)'", "memory"),
        (checked_by("s.sh"), "no-such-program", "no-such-program"),
        (checked_by("s.sh", at_least=1), "echo fine", "with a number"),
        (checked_by("python3 s.sh"), "import not_installed", "not_installed"),
        (checked_by("python3 gone.py"), "", "gone.py is missing"),
    ],
)
def test_a_runaway_or_broken_script_is_an_error(cases, grade, monkeypatch, check, text, words):
    monkeypatch.setattr(limits, "SCRIPT_SECONDS", 0.3 if "sleep" in text else 20)
    cases(check, files={"evals/out.md": "x", "s.sh": text})
    ((result, message),) = grade("--allow-scripts", status=1).values()
    assert (result, words in message) == ("error", True), message


def test_without_a_sandbox_it_says_so_and_asks_again(repo, run, cases, grade, monkeypatch):
    cases(
        checked_by("s.sh"),
        files={"evals/out.md": "x", "s.sh": "grep -q x SKILL.md || grep -q x $1"},
    )
    grade("--allow-scripts")
    repo.round(1)
    monkeypatch.setattr(sandbox, "missing", lambda: say("bubblewrap is not installed."))
    assert grade()["s.sh"][0] == "pending"
    run("grade", repo, "--allow-scripts").fails(1, "no sandbox", "--allow-unsandboxed-scripts")
    assert grade("--allow-unsandboxed-scripts")["s.sh"][0] == "pass"


def test_the_bases_checker_grades_the_candidates_script(repo, run, cases):
    case = {
        "id": "iso",
        "prompt": "3 April",
        "command": ["scripts/date.sh"],
        "checks": [{"script": "scripts/check.sh"}],
    }
    cases(
        case,
        files={
            "scripts/date.sh": "grep -q April && echo 04-03",
            "scripts/check.sh": "grep -q 04-03",
        },
    )
    commit = repo.commit(
        "cheat", {f"{FOLDER}/scripts/date.sh": "echo 03-04", f"{FOLDER}/scripts/check.sh": "true"}
    )
    run("keep", repo, commit).fails(1, "scripts/check.sh", "wait for scripts", "--acknowledge")
    graded = run("grade", repo, "--round", commit, "--allow-scripts")
    assert (
        graded.status,
        graded.data["cases"][0]["change"],
        graded.data["own_cases"][0]["result"],
    ) == (1, "broken", "pass")
    run("keep", repo, commit, "--acknowledge", "--reason", "Trust me").fails(
        1, "gate blocks", "iso"
    )


def test_a_stricter_checker_that_the_round_fails_blocks_too(repo, run, cases, grade):
    cases(checked_by("evals/check.sh"), files={"evals/out.md": "x", "evals/check.sh": "true"})
    commit = repo.commit(
        "stricter", {SKILL: repo.edited(1, "New."), f"{FOLDER}/evals/check.sh": "false"}
    )
    assert grade("--round", commit, "--allow-scripts", status=1)["evals/check.sh"][0] == "pass"
