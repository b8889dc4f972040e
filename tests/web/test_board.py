import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from skillreview.actions import issues as actions
from skillreview.jobs.asking import work_off
from skillreview.jobs.grading import grade_due
from skillreview.models import Issue, Task
from skillreview.models.repository import acting_as
from skillreview.vcs.objects import Person
from tests.support import EVALS, FOLDER, ISSUES, META, evals, issue, wants_step

BROKEN = '{"symptom": "cut of\n'
LINES = [
    issue("first", ticket="OPS-12", severity="high"),
    BROKEN,
    issue("</script>{{ x }}", source="retro"),
]


@pytest.fixture
def board(site, repo):
    repo.commit("issues", {ISSUES: "".join(LINES)})
    site.work()

    def move(symptom, stage, seen="open"):
        path = f"{site.root}issues/{Issue.objects.get(symptom=symptom).pk}/move/"
        return site.client.post(
            path, {"stage": stage, "seen": seen}, headers={"HX-Request": "true"}
        )

    site.move, site.stages = (
        move,
        lambda **query: re.findall(r'data-stage="([\w-]+)"', site.text("issues/", **query)),
    )
    return site


def test_it_shows_the_rest_of_a_broken_file_as_text_and_filters_it(board):
    page = board.text("issues/")
    assert (f"{ISSUES}:2" in page, "&lt;/script&gt;{{ x }}" in page, page.count("ticket top")) == (
        True,
        True,
        1,
    )
    for query in ({"q": "FIRST"}, {"severity": "high"}, {"source": "retro"}):
        assert board.stages(skill="dates", **query) == ["open"]
    assert (board.stages(skill="other"), "dates: first" in board.text()) == ([], True)


def test_moves_show_at_once_and_land_together_after_a_quiet_minute(board, repo, monkeypatch):
    head = repo.head
    board.move("first", "triaged")
    board.move("first", "wontfix", seen="triaged")
    board.post("issues/new/", skill="dates", symptom="third", severity="low")
    assert actions.publish_if_quiet(board.repository) is None
    board.work()
    assert (board.stages(), repo.head) == (["open", "open", "wontfix"], head)
    monkeypatch.setattr(actions, "QUIET", timedelta(0))
    actions.publish_if_quiet(board.repository)
    board.work()
    first, *same, third = repo.read(ISSUES).splitlines(keepends=True)
    assert (repo.subjects_since(head), same, "third" in third) == (
        ["Update 2 issues"],
        LINES[1:],
        True,
    )
    assert re.sub(r', "id": "\w+"', "", first) == LINES[0].replace('"open"', '"wontfix"')
    assert actions.publish_if_quiet(board.repository) is None


def test_a_move_and_its_undoing_write_nothing(board, repo):
    head = repo.head
    board.move("first", "triaged")
    board.move("first", "open", seen="triaged")
    assert "lands after" not in board.land("issues/publish/")
    assert repo.head == head


def test_moves_land_with_the_next_decision(board, repo):
    key = board.key(head := repo.round(1))
    board.move("first", "triaged")
    board.land("decide/", round=key, verdict="keep")
    assert (repo.subjects_since(head), '"triaged"' in repo.read(ISSUES)) == (
        ["Update an issue of dates", "Release dates 1.0.1"],
        True,
    )


def test_two_people_moving_one_card_get_one_result_and_a_message(board):
    board.move("first", "wontfix")
    second = board.move("first", "triaged").text
    assert ("Someone else was first" in second, 'data-stage="wontfix"' in second) == (True, True)


@pytest.mark.parametrize("is_committed", [True, False])
def test_an_agents_lines_show_and_survive(board, repo, is_committed):
    board.move("first", "triaged")
    repo.write({ISSUES: repo.read(ISSUES) + issue("agent's"), "README.md": "staged"})
    repo.commit("agent") if is_committed else repo.git("add", "README.md")
    page = board.land("issues/publish/")
    assert (board.stages(), "Commit that file alone" in page) == (
        ["open", "open", "triaged"],
        not is_committed,
    )
    if not is_committed:
        board.land("issues/publish/", file=ISSUES)
        assert repo.status == "M  README.md"
    assert ('"triaged"' in repo.read(ISSUES), repo.read(ISSUES).endswith(issue("agent's"))) == (
        True,
        True,
    )


def test_an_untracked_file_shows_and_can_be_committed(site, repo):
    repo.write({ISSUES: issue("new")})
    site.work()
    assert ">new</a>" in site.text("issues/")
    site.land("issues/publish/", file=ISSUES)
    assert repo.status == ""


@pytest.mark.parametrize(
    ("text", "words"),
    [(LINES[0].replace("open", "fixed"), "was taken back"), (LINES[2], "has left")],
)
def test_the_file_wins_over_a_waiting_move(board, repo, text, words):
    board.move("first", "triaged")
    repo.commit("by hand", {ISSUES: text})
    assert words in board.land("issues/publish/")
    assert (repo.read(ISSUES), "triaged" in board.stages()) == (text, False)


def test_a_move_that_cannot_land_goes_back_and_typed_text_stays(board, repo):
    board.move("first", "triaged")
    board.post("issues/new/", skill="dates", symptom="typed", severity="low")
    lock = repo.path / ".git/index.lock"
    lock.touch()
    board.land("issues/publish/")
    assert (board.stages(), "holds a lock" in board.text("issues/")) == (["open"] * 3, True)
    lock.unlink()
    board.land("issues/publish/")
    assert ("typed" in repo.read(ISSUES), "triaged" in repo.read(ISSUES)) == (True, False)


def test_evidence_columns_open_their_step(board):
    assert "/case/edit/?issue=" in board.move("first", "has-eval").headers["HX-Redirect"]
    assert "/edit/?issue=" in board.move("first", "in-review").headers["HX-Redirect"]
    assert board.stages() == ["open", "open"]


def test_bulk_and_field_edits(board, repo):
    ids = list(Issue.objects.values_list("id", flat=True))
    board.post("issues/bulk/", issue=[f"{id}:open" for id in ids], stage="triaged", severity="low")
    board.post(
        f"issues/{ids[0]}/",
        root_cause="原因",
        seen_root_cause="",
        severity="high",
        seen_severity="high",
    )
    assert (
        "Someone else has changed"
        in board.post(f"issues/{ids[0]}/", root_cause="other", seen_root_cause="").text
    )
    board.land("issues/publish/")
    assert [repo.read(ISSUES).count(text) for text in ('"triaged"', '"low"', "原因")] == [2, 2, 1]


def test_a_duplicate_reopens_a_fixed_issue(board):
    board.move("first", "fixed")
    first = Issue.objects.get(symptom="first").pk
    assert "It is back" in board.text("issues/similar/", skill="dates", symptom="First")
    board.post("issues/new/", skill="dates", symptom="again", severity="low", duplicate_of=first)
    assert (board.stages(), "×2" in board.text("issues/")) == (["open", "open"], True)


def test_a_double_click_makes_one_case_linked_both_ways(board, repo):
    first = Issue.objects.get(symptom="first")
    path, form = (
        f"{board.skill}case/edit/?issue={first.pk}",
        {"source": "target", "target": "SKILL.md", "contains": "ISO"},
    )
    board.post(path, **form)
    board.land(path, **form)
    assert [case["issue"] for case in repo.json(EVALS)["evals"]] == [first.key]
    assert '"converted_to_eval": true, "eval_id": "dates-001"' in repo.read(ISSUES)
    assert board.stages() == ["open", "has-eval"]


def test_an_expectation_of_the_output_is_not_checked_against_the_skills_file(site, repo):
    repo.commit("issue", {ISSUES: issue("Too long", expected="Under 500 words")})
    site.work()
    path = f"{site.skill}case/edit/?issue={Issue.objects.get().pk}"
    by_model = {"source": "model", "prompt": "Write the newsletter"}
    refused = site.post(path, source="target", target="SKILL.md")
    assert refused.status_code == 409 and "Under Contains" in refused.text
    assert "Too long</textarea>" not in site.client.get(site.root + path).text
    assert "Under Prompt" in site.post(path, source="model").text
    assert "has no result until" in site.post(path, **by_model, action="preview").text
    site.land(path, **by_model)
    assert repo.json(EVALS)["evals"][0]["expectations"] == ["Under 500 words"]

    key = site.key(repo.round(3))
    site.repository.rounds.update(issue=Issue.objects.get().key)
    assert "though no case shows that" in site.text(f"rounds/{key}/")


def test_a_model_drafts_checks_for_a_person_to_read(board, repo, model):
    path, head = f"issues/{Issue.objects.get(symptom='first').pk}/draft/", repo.head
    board.post(path)
    work_off(Task.objects.all())
    assert ("2026-04-03</textarea>" in board.text(path), repo.head) == (True, head)


def test_columns_load_in_pages_with_a_fixed_number_of_queries(board, repo):
    counts = []
    for size in (30, 300):
        repo.commit("more", {ISSUES: "".join(issue(f"n{n}") for n in range(size))})
        board.work()
        with CaptureQueriesContext(connection) as queries:
            assert len(board.stages()) == 12
        counts.append(len(queries))
    assert (
        counts[0],
        ">n12</a>"
        in board.text(
            "issues/column/open/", after=re.findall(r"after=([\w.-]+)", board.text("issues/"))[0]
        ),
    ) == (
        counts[1],
        True,
    )


def test_readiness_creates_what_is_missing_and_notes_are_shown(site, repo):
    repo.commit("notes", {f"{FOLDER}/evolution-backlog.md": "- Later <script>"})
    page = site.land(f"{site.skill}scaffold/")
    assert (
        page.count('aria-label="Has"'),
        "Write the next case" in page,
        repo.json(META)["version"],
        repo.read(ISSUES),
    ) == (3, True, "1.0.0", "")
    assert "<li>Later &lt;script&gt;" in site.text(site.skill, tab="notes")


def test_a_bulk_move_leaves_a_card_that_someone_else_moved(board):
    board.move("first", "wontfix")
    board.post(
        "issues/bulk/",
        issue=[f"{id}:open" for id in Issue.objects.values_list("id", flat=True)],
        stage="triaged",
    )
    assert board.stages() == ["triaged", "wontfix"]


@pytest.mark.parametrize("change", ["reworded", "moved", "stashed"])
def test_waiting_edits_follow_their_line(board, repo, change):
    board.post(f"issues/{Issue.objects.get(symptom='first').pk}/", root_cause="原因")
    board.post("issues/new/", skill="dates", symptom="unlanded", severity="low")
    path = ISSUES.replace("dates", "days") if change == "moved" else ISSUES
    if change == "moved":
        repo.git("mv", FOLDER, "skills/days")
    elif change == "stashed":
        repo.commit("away", {ISSUES: ""})
        board.work()
    repo.commit(
        change,
        {path: "".join(LINES).replace("first", "first." if change == "reworded" else "first")},
    )
    board.land("issues/publish/")
    assert ("原因" in repo.read(path), "unlanded" in repo.read(path)) == (True, True)


def test_a_line_cut_inside_a_character_hides_no_other_and_stays(board, repo):
    cut = '{"symptom": "日期'.encode()[:-1] + b"\n"
    repo.commit("cut", {ISSUES: LINES[0].encode() + cut})
    board.work()
    board.move("first", "triaged")
    board.land("issues/publish/")
    assert (board.stages(), (repo.path / ISSUES).read_bytes().endswith(cut)) == (["triaged"], True)


@pytest.mark.parametrize("command", [("rm", "-rq", "skills/dates"), ("mv", "skills", "library")])
def test_issues_that_go_with_a_deleted_folder_are_told_of(site, repo, command):
    lines = [issue("Slow"), issue("Wrong", severity="critical"), issue("Old", status="fixed")]
    repo.commit("issues", {ISSUES: "".join(lines)})
    site.work()
    repo.git(*command)
    repo.commit("tidy")
    site.work()
    told = "with their files: 2. The most severe was “Wrong”" in site.text("issues/")
    assert (told, Issue.objects.count()) == ((True, 0) if "rm" in command else (False, 3))


def test_edits_are_committed_under_the_names_of_those_who_made_them(board, repo):
    for each, name in zip(Issue.objects.order_by("id"), ("First", "Second"), strict=True):
        with acting_as(Person(name, f"{name}@example.invalid")):
            each.edit({"status": "triaged"})
    board.land("decide/", round=board.key(repo.round(2)), verdict="keep")
    written = repo.git("log", "-1", "--format=%an|%(trailers:valueonly)", "--", ISSUES)
    assert written.strip() == "First|Second <Second@example.invalid>"
    assert [each.editors for each in Issue.objects.all()] == [[], []]


def test_a_case_that_a_waiting_commit_fixes_is_not_called_useless(site, repo):
    line = issue("Vague", converted_to_eval=True, eval_id="step-3")
    repo.commit("issue", {ISSUES: line, EVALS: evals(wants_step(3))})
    site.key(repo.round(3))
    grade_due(site.repository)
    page = site.text(f"issues/{Issue.objects.get().pk}/")
    assert "passes with the round that waits" in page and "does not show this issue" not in page
