import json
import shlex
import sys
from itertools import cycle

import pytest

from skillreview.models import Skill
from tests.model_server import error, sensible
from tests.support import EVALS, FOLDER, SKILL, evals

BY_RULE = {"id": "iso", "prompt": "Convert it", "checks": [{"contains": "ISO-DATE"}]}
BY_MODEL = {
    "id": "iso",
    "prompt": "Convert it",
    "expectations": ["Gives an ISO-DATE"],
    "must_not": ["Leaves a GUESS"],
}


@pytest.fixture
def with_cases(repo):
    return lambda *cases, **files: repo.commit(
        "cases",
        {EVALS: evals(*cases), f"{FOLDER}/references/format.md": "Say: ISO-DATE\n"}
        | {f"{FOLDER}/{k}": v for k, v in files.items()},
    )


def breaking(repo):
    return repo.commit("break", {f"{FOLDER}/references/format.md": "Say: something else\n"})


def test_the_runner_sees_the_skill_and_inputs_but_no_check(repo, run, model, with_cases):
    with_cases(
        BY_RULE
        | {
            "files": ["evals/in.csv"],
            "checks": [{"contains": "ISO-DATE"}, {"not_contains": "SECRET"}],
        },
        **{"evals/in.csv": "3/4/2026"},
    )
    assert run("grade", repo).ok()["cases"][0]["result"] == "pass"
    (prompt,) = model.prompts
    assert ("Step 20" in prompt, "3/4/2026" in prompt, "SECRET" in prompt) == (True, True, False)


def test_nothing_is_paid_for_twice_but_repeats_are_separate_calls(
    repo, run, model, with_cases, configure
):
    with_cases(BY_MODEL)
    assert run("grade", repo, "--estimate").ok()["estimate"]["most_calls"] == 2
    assert run("grade", repo, "--free").ok()["cases"][0]["result"] == "pending"
    assert run("grade", repo).ok()["cases"][0]["graders"] == ["model"]
    repo.commit(
        "release",
        {
            SKILL: repo.read(SKILL).replace("1.0.0", "1.0.1"),
            EVALS: evals(BY_MODEL | {"risk": "low", "checks": [{"contains": "ISO"}]}),
        },
    )
    assert (run("grade", repo).ok()["cases"][0]["result"], len(model.requests)) == ("pass", 2)
    assert (
        run("grade", repo, "--repeats", "5").ok()["cases"][0]["repeats"],
        len(model.requests),
    ) == (5, 10)
    configure(runner_model="claude-opus-5-6")
    assert (run("grade", repo).ok()["cases"][0]["runner"], len(model.requests)) == (
        "claude-opus-5-6",
        11,
    )


def test_three_passes_against_three_failures_block_whatever_the_model_is_later(
    repo, run, model, with_cases, configure
):
    with_cases(BY_RULE)
    commit = breaking(repo)
    graded = run("grade", repo, "--round", commit)
    assert (graded.status, graded.data["cases"][0]["change"], len(model.requests)) == (
        1,
        "broken",
        6,
    )
    configure(runner_model="claude-opus-5-6")
    run("keep", repo, commit, "--acknowledge", "--reason", "r").fails(1, "gate blocks")
    assert len(model.requests) == 6


def test_a_case_that_flips_is_flaky_and_needs_acknowledging(repo, run, model, with_cases):
    with_cases(BY_RULE)
    commit = breaking(repo)
    answers = cycle(["no", "ISO-DATE"])
    model.answer = lambda prompt: next(answers) if "something else" in prompt else sensible(prompt)
    (case,) = run("grade", repo, "--round", commit).ok()["cases"]
    assert (case["change"], case["result"], case["flaky"]) == ("flaky", "fail", True)
    run("keep", repo, commit).fails(1, "flaky: iso")
    run("keep", repo, commit, "--acknowledge").ok()


def test_a_pass_on_the_base_needs_a_result_on_the_candidate(repo, run, model, with_cases):
    with_cases(BY_RULE)
    run("grade", repo).ok()
    commit = repo.round(1)
    run("keep", repo, commit, "--acknowledge").fails(1, "no result now")
    model.script = [error(400)]
    outage = run("grade", repo, "--round", commit)
    assert (outage.status, outage.data["cases"][0]["result"], outage.data["advice"]) == (
        1,
        "error",
        "unsure",
    )
    run("grade", repo, "--round", commit).ok()
    run("keep", repo, commit).ok()


@pytest.mark.parametrize(
    "answer",
    [
        "It looks fine.",
        {"grades": []},
        {
            "grades": [
                {"number": n, "explanation": "", "quote": "never written", "met": True}
                for n in (1, 2)
            ]
        },
    ],
)
def test_a_grade_without_evidence_is_no_pass(repo, run, model, with_cases, answer):
    with_cases(BY_MODEL | {"fixture": "evals/out.md"}, **{"evals/out.md": "ISO-DATE"})
    model.script = [answer]
    outcome = run("grade", repo)
    assert (outcome.status, outcome.data["cases"][0]["result"]) == (1, "error")
    assert run("grade", repo).ok()["cases"][0]["result"] == "pass"


def test_objective_checks_and_a_persons_cases_never_go_to_a_model(repo, run, model, with_cases):
    stored = {"fixture": "evals/out.md", "risk": "low"}
    with_cases(
        BY_RULE | stored,
        BY_MODEL | BY_RULE | stored,
        BY_MODEL | stored | {"grader": "human"},
        **{"evals/out.md": "x"},
    )
    assert [case["result"] for case in run("grade", repo).ok()["cases"]] == [
        "fail",
        "fail",
        "pending",
    ]
    assert model.requests == []


def test_trigger_prompts_see_only_the_description(repo, run, model, with_cases):
    prompts = [
        {"query": "Fix these dates", "should_trigger": True},
        {"query": "Buy dates", "should_trigger": False},
    ]
    with_cases(**{"evals/trigger-evals.json": json.dumps(prompts)})
    assert [case["result"] for case in run("grade", repo).data["cases"]] == ["pass", "fail"]
    run("grade", repo, "--round", repo.round(1)).ok()
    assert (len(model.prompts), "Step 1" in model.prompts[0]) == (2, False)


def test_lift_gives_dimension_eight_until_the_skill_changes(repo, run, model, with_cases):
    with_cases(BY_RULE, BY_RULE | {"id": "easy", "prompt": "Say: ISO-DATE"})
    assert run("grade", repo).ok()["skills"][0]["lift"] is None
    lift = run("grade", repo, "--lift").ok()["skills"][0]["lift"]
    assert (lift["with_skill"], lift["without_skill"], lift["score"], len(model.requests)) == (
        2,
        1,
        8,
        4,
    )
    (scored,) = run("score", repo).ok()["skills"]
    assert (scored["scores"]["8"], scored["measured"], Skill.objects.get().measured) == (
        8,
        100,
        100,
    )
    repo.round(1)
    assert run("score", repo).ok()["skills"][0]["scores"]["8"] is None


def test_an_agent_works_in_a_folder_with_the_skill_and_reports_its_tools(
    repo, run, configure, with_cases, tmp_path
):
    agent = tmp_path / "agent.py"
    agent.write_text(
        "import json, pathlib\n"
        "files = sorted(str(p) for p in pathlib.Path().rglob('*') if p.is_file())\n"
        "print(json.dumps({'type': 'result', 'result': ' '.join(files), 'tools': ['Read', 'Write']}))"
    )
    configure(backend="command", command=shlex.join([sys.executable, str(agent)]))
    case = {
        "prompt": "Go",
        "files": ["evals/in.csv"],
        "checks": [{"regex": "^SKILL.md evals/in.csv references/format.md$"}],
        "expected_tools": ["Read", "Write"],
    }
    with_cases(case, **{"evals/in.csv": "1", ".claude/settings.json": "{}"})
    (graded,) = run("grade", repo).ok()["cases"]
    assert (graded["result"], graded["graders"]) == ("pass", ["trajectory", "rule"])


def test_the_gate_spends_only_when_told_to(repo, run, model, with_cases):
    base = with_cases(BY_RULE)
    repo.git("switch", "-q", "--detach")
    breaking(repo)
    assert (run("gate", repo, "--base", base).ok()["counts"], model.requests) == (
        {"pending": 1},
        [],
    )
    assert run("gate", repo, "--base", base, "--with-model").data["failing"] == ["iso"]
