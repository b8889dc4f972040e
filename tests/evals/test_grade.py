import json

import pytest

from skillreview import limits
from tests.support import EVALS, FOLDER, holds_step, log, log_row, wants_step

OUTPUT = "\ufeff# 报告\r\n\r\n## Totals\r\n```\r\n# Not a heading\r\n```\r\nSum: 42\r\n"
TRACE = json.dumps({"type": "result", "result": "ok", "tools": ["Read", "Grep", "Write"]})
SCHEMA = {"type": "object", "required": ["sum"]}


def test_rules_structure_and_trajectories(cases, grade):
    expected = [
        ("out.md", {"contains": "42"}, "pass"),
        ("out.md", {"contains": ["42", "43"]}, "fail"),
        ("out.md", {"not_contains": "43"}, "pass"),
        ("out.md", {"not_contains": 42}, "fail"),
        ("out.md", {"regex": r"^Sum: \d+$"}, "pass"),
        ("out.md", {"regex": r"^\d"}, "fail"),
        ("out.md", {"heading": "报告"}, "pass"),
        ("out.md", {"heading": "## totals"}, "pass"),
        ("out.md", {"heading": "# Totals"}, "fail"),
        ("out.md", {"heading": "Not a heading"}, "fail"),
        ("out.json", {"schema": SCHEMA}, "pass"),
        ("out.json", {"schema": "evals/schema.json"}, "fail"),
        ("out.md", {"schema": SCHEMA}, "fail"),
        ("trace", {"tools": ["read", "Write"]}, "pass"),
        ("trace", {"tools": ["Write", "Read"]}, "fail"),
        ("trace", {"not_tools": ["Grep"]}, "fail"),
        ("out.md", {"not_tools": ["Grep"]}, "pending"),
        ("out.md", "The sum is right", "pending"),
    ]
    files = {
        "out.md": OUTPUT,
        "out.json": '```json\n{"sum": 1}\n```',
        "trace": TRACE,
        "schema.json": '{"type": "array"}',
    }
    cases(
        *(
            {"fixture": f"evals/{name}", "checks": [check], "risk": "low", "grader": "rule"}
            for name, check, _ in expected
        ),
        files={f"evals/{name}": text for name, text in files.items()},
    )
    results = grade()
    assert [
        (name, check, results[str(n)][0]) for n, (name, check, _) in enumerate(expected, 1)
    ] == expected


def test_nothing_passes_by_default(cases, grade):
    cases(
        {"target": "SKILL.md"},
        {"prompt": "Go", "checks": [{"not_contains": "x"}]},
        holds_step(1, id=3, grader="rule+human"),
        holds_step(1, id=4, expectations=["Good"]),
    )
    assert {result for result, _ in grade().values()} == {"pending"}


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ({"fixture": "evals/gone.md"}, "evals/gone.md is missing"),
        ({"fixture": "evals/gbk.md"}, "not UTF-8"),
        ({"fixture": "../../README.md"}, "inside the skill"),
        ({"fixture": "evals/a.md", "checks": [{"regex": "("}]}, "cannot be used"),
        ({"fixture": "evals/a.md", "checks": [{"regex": "(a+)+$"}]}, "(a+)+$ ran for more than"),
        (
            {"fixture": "evals/a.md", "checks": [{"schema": {"pattern": "(a+)+$"}}]},
            "ran for more than",
        ),
        (
            {"fixture": "evals/a.md", "checks": [{"schema": {"$ref": "other.json"}}]},
            "cannot be used",
        ),
    ],
)
def test_bad_input_is_an_error_that_names_it(cases, grade, monkeypatch, case, words):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.3)
    cases(
        case,
        holds_step(1, checks=[{"regex": "Step"}]),
        files={"evals/a.md": f'"{"a" * 60}!"', "evals/gbk.md": "日期".encode("gbk")},
    )
    results = grade(status=1)
    assert (results["1"][0], results["step-1"][0]) == ("error", "pass")
    assert words in results["1"][1]


def test_a_broken_file_is_named_and_hides_no_other(repo, run, cases):
    cases(holds_step(1), files={"test-prompts.json": "[\n{"})
    outcome = run("grade", repo)
    outcome.fails(2, "test-prompts.json:2")
    assert [case["result"] for case in outcome.data["cases"]] == ["pass"]


def test_ids_that_collide_stay_apart(cases, grade):
    cases(
        holds_step(1, id=1),
        holds_step(2, id="1"),
        files={"test-prompts.json": '[{"id": 1, "prompt": "p"}]'},
    )
    assert list(grade()) == ["1", "1#2", "test-prompts:1"]


@pytest.mark.parametrize(
    ("more", "status"),
    [({}, 1), ({"risk": "HIGH"}, 1), ({"risk": "medium"}, 0), ({"type": "capability"}, 0)],
)
def test_only_a_high_risk_regression_blocks(cases, grade, more, status):
    cases(wants_step(1, **more))
    assert grade(status=status)["step-1"][0] == "fail"


def test_results_are_appended_on_request_and_the_gate_reads_them(repo, run, cases, grade):
    head = cases(holds_step(1, id="=1+1"), wants_step(2))
    grade(status=1)
    assert repo.head == head
    grade("--append-results", status=1)
    assert "\t'=1+1\t" in repo.read(f"{FOLDER}/results.tsv")
    assert run("gate", "--results", repo.path / FOLDER / "results.tsv").data["failing"] == [
        "step-2"
    ]


@pytest.mark.parametrize("is_committed", [True, False])
def test_an_optimisers_log_is_never_written(repo, cases, grade, is_committed):
    cases(holds_step(1))
    theirs = {f"{FOLDER}/results.tsv": log(log_row("baseline"))}
    repo.commit("log", theirs) if is_committed else repo.write(theirs)
    grade("--append-results")
    assert repo.read(f"{FOLDER}/results.tsv") == log(log_row("baseline"))
    assert "step-1" in repo.read(f"{FOLDER}/eval-results.tsv")


def test_a_log_keeps_its_own_columns_and_line_ends(repo, run, cases, grade):
    old = "\ufeff# all dry runs\r\nprompt_id\tpass\tdate\tmodel_or_reviewer\tnotes\r\nstep-1\t1\t2026-01-01\tx\t"
    cases(holds_step(1), files={"evals/results.tsv": old})
    path = repo.path / FOLDER / "evals/results.tsv"
    assert run("gate", "--results", path).data["dry_runs"] == ["step-1"]
    grade("--append-results")
    assert repo.read(path).startswith(old + "\r\nstep-1\tpass\t")
    assert repo.read(path).endswith("\r\n")
    run("gate", "--results", path).ok()


def test_too_many_cases_are_refused(repo, run):
    repo.commit("many", {EVALS: json.dumps(["p"] * (limits.CASES + 1))})
    run("grade", repo).fails(2, "more than 5,000 cases")
