import re

from skillreview.jobs.grading import grade_due
from tests.support import EVALS, FOLDER, SKILL, evals, holds_step, wants_step

PROSE = {"id": "</script>{{ x }}", "prompt": "<b>Convert</b>", "expected": "ISO dates"}


def tokens(page):
    return re.findall(r'name="acknowledged" value="(\w+)"', page)


def test_each_red_line_needs_its_own_tick(site, repo):
    repo.commit(
        "tools",
        {SKILL: repo.edited(1, "Hid\u200bden").replace("name:", "allowed-tools: Bash\nname:")},
    )
    key = site.key(repo.head)
    first, second = tokens(site.text(f"rounds/{key}/"))
    assert "invisible" in site.land("decide/", round=key, verdict="keep", acknowledged=[first])
    assert "Kept" in site.land("decide/", round=key, verdict="keep", acknowledged=[first, second])
    assert "Acknowledged: It changes the tools" in site.text(f"rounds/{key}/")


def test_rounds_kept_together_meet_the_gate(site, repo):
    repo.commit("cases", {EVALS: evals(holds_step(2))})
    keys = [site.key(repo.round(step)) for step in (1, 2)]
    head = repo.head
    assert "gate blocks" in site.land(
        "decide/", round=keys, verdict="keep", reason="r", acknowledged="*"
    )
    assert (repo.head, "gate blocks" in site.text(f"{site.skill}release/")) == (head, True)


def test_pasted_outputs_graded_by_a_person_reach_the_gate(site, repo):
    repo.commit("cases", {EVALS: evals(PROSE)})
    key = site.key(repo.round(1))
    query = f"?round={key}&id={PROSE['id']}"
    for side, output in (("before", "2026-04-03"), ("after", "<i>3/4</i>")):
        site.post(f"{site.skill}case/paste/{query}", side=side, output=output)
    grade_due(site.repository)
    for _ in range(2):
        page = site.text(f"{site.skill}case/grade/", round=key)
        assert not any(markup in page for markup in ("<i>3", "<b>Convert", "</script>{{"))
        form = dict(re.findall(r'name="(trial|case)" value="(\w+)"', page))
        site.post(
            f"{site.skill}case/grade/?round={key}",
            grade="pass" if "2026-04-03" in page else "fail",
            **form,
        )
    grade_due(site.repository)
    assert "Blocked" in site.text()
    assert "&lt;i&gt;3/4" in site.text(f"{site.skill}case/", round=key, id=PROSE["id"])


def test_a_case_is_added_once_however_often_it_is_sent(site, repo):
    form = {
        "source": "fixture",
        "fixture": "合计 42\r\n",
        "contains": "42\r\n\r\n合计",
        "risk": "high",
        "type": "regression",
    }
    assert "Contains “合计”" in site.post(f"{site.skill}case/edit/", action="preview", **form).text
    head = repo.head
    site.post(f"{site.skill}case/edit/", **form)
    assert "Case dates-001 is committed" in site.land(f"{site.skill}case/edit/", **form)
    assert repo.subjects_since(head) == ["Add case dates-001 of dates"]
    (case,) = repo.json(EVALS)["evals"]
    assert (case["checks"], repo.read(f"{FOLDER}/{case['fixture']}")) == (
        [{"contains": "42"}, {"contains": "合计"}],
        "合计 42\n",
    )
    grade_due(site.repository)
    assert "Pass 1" in site.text(site.skill, tab="evals")


def test_a_prose_case_gains_a_fixture_and_checks_in_place(site, repo):
    path, text = (
        f"{FOLDER}/test-prompts.json",
        '[\r\n  {"id": 7, "prompt": "转换", "expected": "ISO"}\r\n]',
    )
    repo.commit("prompts", {path: text})
    site.work()
    site.land(
        f"{site.skill}case/edit/?id=7",
        source="fixture",
        fixture="x",
        regex="^x$",
        risk="high",
        type="regression",
    )
    assert repo.read(path) == text.replace(
        '"ISO"}', '"ISO", "checks": [{"regex": "^x$"}], "fixture": "evals/fixtures/7.md"}'
    )


def test_the_form_names_what_is_wrong_and_writes_nothing(site, repo):
    head = repo.head
    for form, words in (
        ({"source": "target", "target": "SKILL.md"}, "could not fail"),
        ({"source": "target", "target": "../x", "contains": "a"}, "inside the skill"),
        ({"source": "fixture", "contains": "a"}, "Fill in"),
        ({"source": "model", "contains": "a"}, "no prompt"),
        ({"source": "target", "target": "SKILL.md", "regex": "("}, "unterminated"),
    ):
        assert words in site.post(f"{site.skill}case/edit/", **form).text
    site.work()
    assert repo.head == head


def test_the_matrix_shows_each_version(site, repo):
    repo.commit("cases", {EVALS: evals(holds_step(2), PROSE)})
    repo.round(1)
    site.key(repo.round(2))
    grade_due(site.repository)
    rows = site.text(site.skill, tab="evals").partition('class="matrix"')[2].split("<tr")[2:]
    assert [re.findall(r'class="tag (\w+)"', row) for row in rows] == [
        ["fail", "pass", "pass"],
        ["pending"],
    ]


def test_the_page_warns_before_a_revert_breaks_a_case(site, repo):
    first, second = repo.round(3), repo.round(9)
    repo.commit("cases", {EVALS: evals(wants_step(3))})
    assert "Reverting breaks these high-risk cases: step-3." in site.text(
        f"rounds/{site.key(first)}/"
    )
    assert "Reverting breaks" not in site.text(f"rounds/{site.key(second)}/")


def test_a_failing_high_risk_case_marks_its_skill_until_it_is_mended(site, repo):
    repo.commit("cases", {EVALS: evals(holds_step(8), wants_step(2, risk="low"))})
    broken, later = (site.key(repo.round(step)) for step in (8, 14))
    grade_due(site.repository)
    for path in ("", "library/?only=failing", f"{site.skill}card.svg"):
        assert "1 high-risk case fails" in site.client.get(site.root + path).text
    assert "Not met:" in site.text(f"rounds/{broken}/").partition('id="gate"')[2][:900]
    site.land("decide/", round=broken, verdict="revert")
    assert "high-risk case fails" not in site.text("library/")
    assert "may differ from today" in site.text(f"rounds/{later}/")


def test_a_failure_that_a_revert_has_mended_is_said_to_pass_today(site, repo):
    repo.commit("cases", {EVALS: evals(holds_step(8))})
    broken, later = (site.key(repo.round(step)) for step in (8, 14))
    grade_due(site.repository)
    site.land("decide/", round=broken, verdict="revert")
    assert "passes on today" in site.text(f"rounds/{later}/")
    assert (
        f"rounds/{broken}/" in site.text(view="decided").partition("Your latest decision")[2][:99]
    )


def test_the_conflict_page_warns_of_the_cases_that_each_way_breaks(site, repo):
    first = repo.round(3)
    repo.commit("more", {SKILL: repo.read(SKILL).replace("3 is improved.", "3 is improved. Go.")})
    repo.commit("cases", {EVALS: evals(wants_step(3))})
    page = site.text(f"rounds/{site.key(first)}/conflict/")
    assert page.count("breaks these high-risk cases: step-3.") == 2


def test_a_blocked_round_and_its_case_lead_to_the_file_of_cases(site, repo):
    repo.commit("cases", {EVALS: evals(holds_step(8))})
    key = site.key(repo.round(8))
    grade_due(site.repository)
    link = f"{site.skill}edit/?file=evals/evals.json"
    assert link in site.text(f"rounds/{key}/") and link in site.text(
        f"{site.skill}case/", id="step-8"
    )
    assert "step-8" in site.client.get(site.root + link).text.partition('name="text"')[2]
