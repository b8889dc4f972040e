import csv
import json
from io import StringIO

import pytest
from django.utils import timezone
from markdown_it import MarkdownIt

from skillreview.actions.rounds import dismiss
from skillreview.jobs import round_scores
from skillreview.models import Repository
from skillreview.reports.trends import climb, index, ratchet
from skillreview.reports.trends.facts import Scope
from skillreview.reports.trends.parts import reading
from tests.support import ISSUES, SKILL, Repo, issue, log, log_row, skill_text

HOSTILE = "=1+1 </script><img src=x> {{ x }} | [a](http://b)"
BLACKLIST = (
    "\n## Do not\n\n- Never guess, because it hides errors.\n- Never round, because cents matter.\n"
)
EVAL_LOG = "date\tskill\tversion\teval_id\teval_type\tpass\tgrader_mode\tnotes\treviewer\n"


def scored(day, old, new, status="keep", mode="full_test", note="n"):
    return f"2026-06-{day:02}T10:00\t-\tdates\t{old}\t{new}\t{status}\tdim3\t{note}\t{mode}\n"


@pytest.fixture
def of_log(run, tmp_path):
    def of_log(text, *options, **more):
        (tmp_path / "results.tsv").write_text(text)
        return run("evolution_report", "--results", tmp_path / "results.tsv", *options, **more)

    return of_log


def test_a_gain_is_positive_and_a_reverted_row_does_not_stand(of_log):
    tables = of_log(
        log(
            scored(1, "-", 70, "baseline"),
            scored(3, 70, 80),
            scored(2, 80, 60, "revert"),
            scored(4, "-", "-"),
        )
    ).ok()["tables"]
    assert [(row["first"], row["last"], row["gain"]) for row in tables["logged_movers"]] == [
        (70, 80, 10)
    ]
    assert [row["imported"] for row in tables["scores"]] == [70, 80, 60, None]
    assert tables["logged_yield"] == [
        {
            "dimension": 3,
            "candidates": 3,
            "logged_keep": 2,
            "logged_revert": 1,
            "other": 0,
            "dry_runs": 0,
        }
    ]


@pytest.mark.parametrize(("dry", "is_marked"), [(4, True), (3, False)])
def test_dry_runs_mark_the_evidence(of_log, dry, is_marked):
    summary = of_log(
        log(*(scored(n + 1, 70, 70, mode="dry_run" if n < dry else "x") for n in range(10)))
    ).ok()["summary"]
    assert ("unreliable" in " ".join(summary)) == is_marked


def test_pass_rates_keep_dry_runs_and_missing_results_apart(of_log):
    rows = [
        ("1.0", "a", "yes"),
        ("1.0", "b", "no"),
        ("1.1", "a", "yes"),
        ("1.1", "a", "no"),
        ("1.1", "a", "yes"),
        ("1.1", "b", "pending"),
    ]
    text = EVAL_LOG + "".join(
        f"\tdates\t{version}\t{id}\tregression\t{result}\trule\t\t\n"
        for version, id, result in rows
    )
    tables = of_log(
        text + "\tdates\t1.1\tc\tcapability\tyes\tdry_run\t\t\n\tdates\t1.2\ta\t\tpending\t\t\t\n"
    ).ok()["tables"]
    assert [
        (r["version"], r["dry_run"], r["passed"], r["measured"], r["pending"], r["rate"])
        for r in tables["pass_rates"]
    ] == [
        ("1.0", False, 1, 2, 0, 0.5),
        ("1.1", False, 1, 1, 1, 1),
        ("1.1", True, 1, 1, 0, 1),
        ("1.2", False, 0, 0, 1, None),
    ]
    assert tables["pass_rates"][0]["low"] == pytest.approx(0.0945, abs=1e-4)
    assert tables["cases_by_version"][1] == {
        "case": "b",
        "at 1.0": "fail",
        "at 1.1": "pending",
        "at 1.2": None,
    }
    assert [row["case"] for row in tables["flaky_cases"]] == ["a"]


@pytest.mark.parametrize(
    ("text", "words"),
    [("", "no rows"), (log(), "no rows"), ("a\tb\n1\t2\n", "header"), (log("short\trow\n"), ":2")],
)
def test_no_data_is_an_error(of_log, text, words):
    of_log(text).fails(2, words)


def test_a_bad_row_is_listed_and_dates_filter(of_log):
    text = log(scored(1, "-", 70), "short\trow\n", scored(9, 70, 75))
    found = of_log(text, "--since", "2026-06-02").ok()
    assert (
        [row["imported"] for row in found["tables"]["scores"]],
        found["problems"][0]["line"],
    ) == ([75], 3)
    of_log(text, "--until", "tomorrow").fails(2, "not a date")


def test_text_stays_text_in_every_export(of_log, tmp_path):
    def written(format):
        of_log(log(scored(1, 80, 70, note=HOSTILE)), "--output", tmp_path / f"out.{format}").ok()
        return (tmp_path / f"out.{format}").read_text("utf-8-sig")

    assert json.loads(written("json"))["tables"]["scores"][0]["title"] == HOSTILE
    rows = {row["table"]: row for row in csv.DictReader(StringIO(written("csv")))}
    assert (rows["scores"]["title"], rows["logged_movers"]["gain"]) == (f"'{HOSTILE}", "-10.0")
    rendered = MarkdownIt("js-default", {"html": True}).render(written("md"))
    assert "<td>=1+1 &lt;/script&gt;&lt;img src=x&gt; {{ x }} | [a](http://b)</td>" in rendered
    assert "<img src=x>" not in written("html")


def test_a_repository_with_no_history_says_so(repo, run):
    found = run("report", repo).ok()
    assert found["summary"] == ["There is nothing to report yet."]
    assert [name for name, rows in found["tables"].items() if rows] == ["dimensions"]
    assert found["tables"]["dimensions"][0]["dimension_8"] is None


@pytest.mark.parametrize("elsewhere", [False, True])
def test_rounds_decisions_and_issues(repo, run, clone, monkeypatch, elsewhere):
    monkeypatch.setattr(round_scores, "WORTH_A_PROCESS", 1 if elsewhere else 40)
    good = repo.commit("optimize dates: dim9", {SKILL: skill_text() + BLACKLIST})
    regretted, rejected, _waiting = (repo.round(step) for step in (1, 5, 9))
    issues = (
        issue("a")
        + issue("b", status="fixed", fixed_at="2026-06-30")
        + issue("c", status="resolved")
    )
    repo.commit(
        "log",
        {"results.tsv": log(log_row(good), log_row(regretted), log_row(rejected)), ISSUES: issues},
    )
    for command, commit in (
        ("keep", good),
        ("keep", regretted),
        ("revert", regretted),
        ("revert", rejected),
    ):
        run(command, repo, commit, "--reason", "r").ok()
    found = run("report", repo).ok()
    tables = found["tables"]
    optimiser = next(row for row in tables["yield_by_source"] if row["source"] == "optimiser")
    assert [
        optimiser[key]
        for key in ("candidates", "kept", "kept_then_reverted", "reverted", "undecided")
    ] == [3, 1, 1, 1, 0]
    before, *_, last = (row["static"] for row in tables["scores"])
    assert last == run("scan", repo).ok()["skills"][0]["total"]
    assert tables["static_movers"][0]["gain"] == pytest.approx(last - before) and last > before
    assert [
        tables["agreement"][0][key]
        for key in ("advised_by", "agreed", "reverted_against", "too_few")
    ] == ["imported", 2, 1, True]
    assert (tables["stuck"][0]["rounds"], "too few to tell" in " ".join(found["summary"])) == (
        3,
        True,
    )
    assert [(row["opened"], row["fixed"]) for row in tables["issues"]] == [(3, 0), (0, 0), (0, 1)]
    assert tables["waits"][0]["median_days"] == 10
    assert "Fixes with both dates known: 1." in " ".join(found["summary"])
    elsewhere = run("report", clone(repo)).ok()["tables"]
    assert all(elsewhere[name] == tables[name] for name in tables if name != "waits")


def test_a_row_for_a_commit_of_two_skills_counts_once_and_skills_filter(repo, run):
    other = "skills/sums/SKILL.md"
    repo.commit("sums", {other: skill_text("sums")})
    commit = repo.commit(
        "both", {SKILL: repo.edited(1, "x\n" * 30), other: repo.edited(1, "y", other)}
    )
    repo.commit("log", {"results.tsv": log(log_row(commit, skill="all"))})
    tables = run("report", repo).ok()["tables"]
    assert (
        tables["logged_yield"][0]["candidates"],
        tables["yield_by_source"][0]["candidates"],
    ) == (1, 2)
    assert [
        row["skill"] for row in run("report", repo, "--skill", "sums").ok()["tables"]["dimensions"]
    ] == ["skills/sums"]
    run("report", repo, "--skill", "none").fails(2, "no skill")


def test_across_skills_a_stem_leads_from_each_rounds_earlier_score(repo, run):
    other = "skills/sums/SKILL.md"
    repo.commit("sums", {other: skill_text("sums") + BLACKLIST})
    repo.commit("better", {SKILL: skill_text() + BLACKLIST})
    repo.commit("worse", {other: skill_text("sums")})
    better, worse = run("report", repo).ok()["tables"]["scores"][-2:]
    gain = round(100 * (better["static"] - better["static_before"]) / 77, 1)
    assert gain > 0 and worse["static"] < worse["static_before"]
    *_, chart = ratchet.section(index.facts_of(Repository.objects.get(), Scope())).charts
    stems = chart.figure["data"][0]["error_y"]
    assert (stems["arrayminus"][-3:], stems["array"][-3:]) == ([gain, 0, 0], [0, 0, gain])


def test_the_running_gain_leaves_out_a_reverted_round_and_ends_on_the_last(repo, run, monkeypatch):
    monkeypatch.setattr(climb, "MOST_POINTS", 2)
    paths = [f"skills/{name}/SKILL.md" for name in "abcd"]
    repo.commit("more", {path: skill_text(path[7]) for path in paths})
    first, *_ = [repo.commit("better", {path: repo.read(path) + BLACKLIST}) for path in paths]
    run("revert", repo, first, "--reason", "r").ok()
    tables = run("report", repo).ok()["tables"]
    [gain] = {row["gain"] for row in tables["static_movers"]}
    assert tables["running_gain"] == [
        {"rounds": n, "date": tables["scores"][-1]["date"], "gain": pytest.approx(n * gain)}
        for n in (1, 3)
    ]


def test_dates_apply_to_the_count_of_issues(repo, run):
    repo.commit("issues", {ISSUES: issue("a") + issue("b", status="fixed", fixed_at="2026-06-30")})

    def summary(*options):
        return " ".join(run("report", repo, *options).ok()["summary"])

    assert "unfinished: 1. Fixed: 1." in summary()
    assert "unfinished: 0. Fixed: 1." in summary("--since", "2026-06-29")
    assert "Issues" not in summary("--until", "2020-01-01")


def test_an_export_of_a_folder_names_it_and_its_dates(repo, run, tmp_path):
    repo.commit("more", {f"skills/team/{name}/SKILL.md": skill_text(name) for name in "ab"})
    file = tmp_path / "report.md"
    run("report", repo, "--skill", "team", "--since", "2026-07-01", "--output", file).ok()
    assert file.read_text().startswith("# Evolution report: 我的 skills · team (2026-07-01 – …)")


def test_a_folder_counts_a_deleted_skills_issues_and_names_what_got_worse(repo, run):
    gone = {"skills/gone/SKILL.md": skill_text("gone")}
    repo.commit("more", gone | {"skills/gone/skill-issues.jsonl": issue("Left", skill="gone")})
    repo.commit("worse", {SKILL: "No frontmatter."})
    run("rounds", repo).ok()
    repo.commit("delete", dict.fromkeys(gone))
    report = run("report", repo, "--skill", "skills").ok()
    assert "Issues unfinished: 1. Fixed: 0." in report["summary"]
    assert [row["skill"] for row in report["tables"]["static_falls"]] == ["skills/dates"]


def test_a_skill_at_the_root_goes_by_its_name(run, tmp_path):
    repo = Repo.create(tmp_path / "alone")
    repo.commit("Add", {"SKILL.md": skill_text("solo-skill")})
    assert "| solo-skill |" in run("report", repo, "--format", "md", as_json=False).text


def test_a_skills_chart_shows_today_where_a_revert_took_a_gain_back(repo, run):
    def traces():
        run("report", repo).ok()
        (chart,) = ratchet.section(index.facts_of(Repository.objects.get(), Scope())).charts
        return {trace["name"]: trace["y"] for trace in chart.figure["data"]}

    gain = repo.commit("blacklist", {SKILL: skill_text() + BLACKLIST})
    repo.round(3)
    assert "Today" not in traces()
    run("revert", repo, gain).ok()
    found = traces()
    assert found["Today"][0] < found["Static check"][-1]


def test_the_line_breaks_where_a_revert_came_between_two_rounds(repo, run):
    run("revert", repo, repo.commit("better", {SKILL: repo.read(SKILL) + BLACKLIST})).ok()
    repo.round(2)
    run("report", repo).ok()
    *_, chart = ratchet.section(index.facts_of(Repository.objects.get(), Scope())).charts
    assert chart.figure["data"][0]["x"] == [1, 2, None, 3]


def test_a_retired_skill_is_in_neither_the_movers_nor_the_running_gain(repo, run):
    paths = [f"skills/{name}/SKILL.md" for name in "abc"]
    repo.commit("more", {path: skill_text(path[7]) for path in paths})
    for path in paths:
        repo.commit("better", {path: repo.read(path) + BLACKLIST})
    run("keep", repo, run("retire", repo, "a").ok()["rounds"][0]["id"], "--acknowledge").ok()
    tables = run("report", repo).ok()["tables"]
    gains = [row["gain"] for row in tables["static_movers"]]
    assert (len(gains), tables["running_gain"][-1]["gain"]) == (2, pytest.approx(sum(gains)))


def test_the_summary_accounts_for_every_round_and_skill(repo, run, tmp_path):
    repo.commit("sums", {"skills/sums/SKILL.md": skill_text("sums")})
    repo.round(2)
    (tmp_path / "SKILL.md").write_text(repo.edited(5, "Retry."))
    run("submit", repo, "dates", "--from", tmp_path / "SKILL.md").ok()
    repository = Repository.objects.get()
    dismiss(repository, repository.rounds.filter(origin="submit"))
    summary = " ".join(run("report", repo).ok()["summary"])
    assert "Awaiting review: 1. Dropped or replaced: 1." in summary
    assert "no decision" not in summary and "has no score: 1." in summary


def test_only_a_wait_between_two_dates_is_under_a_day(repo, run):
    repo.round(2)
    repo.commit("log", {ISSUES: issue("a", status="fixed", fixed_at="2026-06-20")})
    run("rounds", repo).ok()
    Repository.objects.get().rounds.update(created_at=timezone.now())
    waits = run("report", repo).ok()["tables"]["waits"]
    assert [reading("days", row["median_days"]) for row in waits] == [
        "under a day",
        "under an hour",
    ]
