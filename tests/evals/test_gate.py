from xml.etree import ElementTree

import pytest
from django.contrib.auth.models import User

from skillreview.commands.gate_output import Verdict, junit
from skillreview.models.people import repositories_of
from tests.support import EVALS, FOLDER, SKILL, holds_step, log, log_row, wants_step

BY_EVAL = "eval_id|pass|date|version|eval_mode|severity|reviewer|notes\n"
BY_DATE = "date|skill|version|eval_id|eval_type|pass|grader_mode|notes|reviewer\n"


@pytest.fixture
def gate(run, tmp_path):
    def gate(text, *options, path=tmp_path / "results.tsv"):
        path.write_text(text.replace("|", "\t"))
        return run("gate", "--results", path, *options)

    return gate


@pytest.mark.parametrize(
    ("text", "failing"),
    [
        (
            BY_EVAL
            + 'a|FAIL|||real|high||\nb|1|||real|high||\nc|0|||real|medium||"x" y\na|PASS|||real|high||\nb|❌|||real|High||',
            ["b"],
        ),
        (BY_EVAL + "a|pending|||real|||\nb|no|||real|urgent||", ["a", "b"]),
        (
            "\ufeff# note\n"
            + BY_DATE
            + "|s||a|regression|yes|rule||\n\n|s||b|capability|no|rule||\n",
            [],
        ),
        (BY_DATE + "|s||1|regression|no|rule||\n|t||1|regression|yes|rule||\n", ["1"]),
        ("prompt_id|pass|date|model_or_reviewer|notes\n1|1|||\n2|0|||\n", ["2"]),
        ("skill|scenario_id|query|expected_count|status|note\ns|x|q|1|FAIL|\n", ["x"]),
    ],
)
def test_the_latest_row_of_each_eval_counts_in_every_dialect(gate, text, failing):
    outcome = gate(text)
    assert (
        outcome.status,
        outcome.data["blocked"],
        outcome.data["failing"],
        outcome.data["dry_runs"],
    ) == (int(bool(failing)), bool(failing), failing, [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no results"),
        (BY_EVAL, "no results"),
        ("name|outcome\na|pass\n", "header"),
        (BY_DATE + "|s||a-regression|yes|rule|short|\n", "results.tsv:2"),
        (BY_EVAL + "a|pass||||||\nb|mostly||||||\n", "mostly"),
        (BY_EVAL + "|pass||||||\n", "names no eval"),
        (log(log_row("abc1234")), "not a log of eval results"),
    ],
)
def test_a_log_that_cannot_be_read_is_never_a_pass(gate, text, words):
    gate(text).fails(2, words)


def test_risk_can_be_lowered(gate):
    assert gate(BY_EVAL + "a|0||||medium||\nb|0||||low||", "--risk", "medium").data["failing"] == [
        "a"
    ]


@pytest.mark.parametrize(("dry", "is_marked"), [(4, True), (3, False)])
def test_dry_runs_block_apart_and_make_the_evidence_unreliable(gate, dry, is_marked):
    text = BY_EVAL + "".join(
        f"{n}|pass|||{'dry_run' if n < dry else 'full_test'}|high||\n" for n in range(10)
    )
    outcome = gate(text)
    assert (outcome.status, outcome.data["failing"], len(outcome.data["dry_runs"])) == (1, [], dry)
    assert bool(gate(text, "--allow-dry-runs").ok()["notes"]) == is_marked


@pytest.mark.parametrize("place", [".", FOLDER, f"{FOLDER}/evals"])
def test_a_row_without_a_risk_takes_its_cases(repo, cases, gate, place):
    cases(holds_step(1, id=1, risk="low"), holds_step(2, id=2))
    text = BY_DATE + "".join(f"|dates||{id}||no|||\n" for id in (1, 2, 3))
    assert gate(text, path=repo.path / place / "results.tsv").data["failing"] == ["2", "3"]


def test_against_a_base_in_a_checkout_with_no_branch(repo, run, cases, clone, tmp_path):
    hostile = "<b>|`@all`\x01"
    cases(holds_step(1, id=hostile), wants_step(2), {"id": "prose", "prompt": "p"}, holds_step(9))
    repo.git("switch", "-qc", "change")
    repo.round(2)
    assert run("gate", repo, "--base", "main").ok()["counts"] == {
        "fixed": 1,
        "pending": 1,
        "pass": 2,
    }
    repo.commit("cheat", {SKILL: repo.edited(1, "Gone."), EVALS: "[]"})
    checkout = clone(repo)
    checkout.git("switch", "-q", "--detach")
    checkout.git("branch", "-D", "change")
    outcome = run(
        "gate",
        checkout,
        "--base",
        "origin/main",
        "--junit",
        tmp_path / "out/j.xml",
        "--summary",
        tmp_path / "s.md",
    )
    assert (outcome.status, outcome.data["failing"]) == (1, [hostile])
    suite = ElementTree.parse(tmp_path / "out/j.xml").find("testsuite")
    assert [[child.tag for child in case] for case in suite] == [["failure"], [], ["skipped"], []]
    summary = (tmp_path / "s.md").read_text()
    assert "| `<b>¦'@all'\x01` |" in summary
    assert "red line" in summary


def test_what_the_base_did_since_is_not_the_changes_fault(repo, run, cases):
    cases(wants_step(1))
    repo.git("branch", "change")
    repo.round(1)
    repo.git("switch", "-q", "change")
    repo.round(5)
    run("gate", repo, "--base", "main").ok()


def test_bad_usage(repo, run):
    run("gate", repo, "--base", "nowhere").fails(2, "no commit nowhere")
    run("gate", repo, "--base=--all").fails(2, "no commit")
    run("gate", "--base", "main").fails(2, "gate REPO")
    run("gate", "--results", repo.path / "none.tsv").fails(2, "none.tsv")


def test_an_error_shows_in_the_junit_report():
    report = ElementTree.fromstring(junit(Verdict([], [], "It broke")))
    assert (report.get("errors"), report.find(".//error").get("message")) == ("1", "It broke")


def test_a_missing_fixture_fails_it_even_where_the_base_lacked_it_too(repo, run, cases):
    base = cases({"fixture": "evals/nope.md"})
    repo.round(1)
    run("gate", repo, "--base", base).fails(1, "evals/nope.md")


def test_cases_that_wait_for_a_model_share_a_line(repo, run, cases):
    base = cases(*({"id": f"c{n}", "prompt": f"p{n}", "expectations": ["e"]} for n in range(5)))
    repo.round(2)
    text = run("gate", repo, "--base", base, as_json=False).text
    assert text.count("It needs a model") == 1 and "c0, c1, c2 (+2)" in text


def test_it_adds_no_repository_to_the_dashboard(repo, run):
    run("gate", repo, "--base", "HEAD").ok()
    assert not repositories_of(User(is_superuser=True))
    run("rounds", repo).ok()
    assert len(repositories_of(User(is_superuser=True))) == 1
