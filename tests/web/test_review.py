import json

import pytest
from django.db import connection
from django.utils import timezone

from tests.support import (
    CHANGELOG,
    EVALS,
    FOLDER,
    META,
    SKILL,
    evals,
    holds_step,
    log,
    log_row,
    skill_text,
)

MARKUP = "</script><img src=x onerror=alert(1)>{{ 7|add:7 }}"


def test_it_shows_every_changed_file_against_the_commits_parent(site, repo):
    hypothesis = json.dumps({"problem": "Leap years fail", "rollback_condition": "Any new failure"})
    files = {
        SKILL: repo.edited(3, "Step 3 does its best."),
        f"{FOLDER}/references/a/b.md": "deep\n",
        f"{FOLDER}/logo.png": b"\0",
        f"{FOLDER}/evolution-hypothesis.json": hypothesis,
        "README.md": "elsewhere",
    }
    key = site.key(repo.commit("edit\n\nWhy it matters.\n\nSigned-off-by: Agent", files))
    site.key(repo.round(15))
    page = site.text(f"rounds/{key}/")
    for expected in (
        "<del>part</del>",
        "<ins>best</ins>",
        "references/a/b.md",
        "binary file",
        "Any new failure",
    ):
        assert expected in page
    for expected in ("Why it matters.", "files outside this skill", "1 later round", "No advice"):
        assert expected in page
    assert "improved" not in page
    assert "Signed-off-by" not in page
    assert "Step 20" in site.text(f"rounds/{key}/files/0/")


def test_scores_never_change_the_advice(site, repo):
    commit = repo.commit("worse", {SKILL: "No frontmatter."})
    repo.write({"results.tsv": log(log_row(commit[:7]))})
    response = site.get(f"rounds/{site.key(commit)}/")
    assert response.context["scores"].delta < 0
    assert "Advice: keep" in response.text
    assert "Imported from results.tsv, line 2" in response.text


def test_reviewed_text_is_shown_as_typed(site, repo):
    body = f"{MARKUP}\n\n![a](http://example.invalid/a.png) [b](javascript:alert(1))\n"
    text = skill_text(f"'{MARKUP}'") + body
    commit = repo.commit(f"{MARKUP}\n\n{MARKUP}", {SKILL: text, f"{FOLDER}/<img src=x>.md": "x"})
    repo.write({"results.tsv": log(log_row(commit[:7], note=MARKUP, status=MARKUP))})
    round = f"rounds/{site.key(commit)}/"
    skill = f"skills/{site.repository.skills.get().pk}/"
    pages = [
        site.text(path) for path in ("", "library/", round, round + "rendered/", round + "writes/")
    ]
    pages += [site.text(skill, tab=tab) for tab in ("findings", "rendered", "source", "history")]
    for page in pages:
        assert "&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;{{ 7|add:7 }}" in page
        for live in ("<img src=x", 'src="http', 'href="javascript'):
            assert live not in page


@pytest.mark.parametrize("verdict", ["keep", "revert"])
def test_the_preview_is_what_lands(site, repo, verdict):
    commit = repo.round(3)
    key = site.key(commit)
    previews = site.get(f"rounds/{key}/writes/", reason="Why", step="minor").context["previews"]
    (draft,) = [each["preview"].draft for each in previews if each["preview"].verdict == verdict]
    assert repo.head == commit
    site.land("decide/", round=key, verdict=verdict, reason="Why", step="minor")
    assert repo.subjects_since(commit) == [c.message.partition("\n")[0] for c in draft.commits]
    previewed = {path: new.id for c in draft.commits for path, (_, new) in c.files.items()}
    assert set(previewed) == set(repo.git("diff", "--name-only", commit).split("\n"))
    for path in (SKILL, CHANGELOG, META):
        assert previewed[path] == repo.git("rev-parse", f"HEAD:{path}")


def test_a_double_click_is_one_decision(site, repo):
    commit = repo.round(3)
    form = {"round": site.key(commit), "verdict": "keep", "seen_at": timezone.now().isoformat()}
    urls = [site.post("decide/", **form).url, site.post("decide/", **form).url]
    site.work()
    assert urls == [site.post("decide/", **form).url] * 2
    assert repo.subjects_since(commit) == ["Release dates 1.0.1"]


@pytest.mark.parametrize("has_landed", [False, True])
def test_a_second_tab_is_told_who_was_first(site, repo, has_landed):
    key = site.key(repo.round(3))
    drawn = site.get(f"rounds/{key}/").context["seen_at"]
    site.post("decide/", round=key, verdict="keep")
    if has_landed:
        site.work()
    assert (
        "Reviewer was first"
        in site.post("decide/", round=key, verdict="revert", seen_at=drawn).text
    )
    site.work()
    assert "improved" in repo.read(SKILL)


def test_rounds_kept_together_are_one_release(site, repo):
    keys = [site.key(repo.round(step)) for step in (3, 9, 15)]
    head = repo.head
    assert site.text(site.skill + "release/").count('name="round"') == 3
    assert "Kept 2 rounds" in site.land("decide/", round=keys[:2], verdict="keep")
    assert repo.subjects_since(head) == ["Release dates 1.0.1"]
    assert (repo.read(CHANGELOG).count("\n## "), repo.read(CHANGELOG).count("\n- ")) == (1, 2)
    assert [r.state for r in site.repository.rounds.in_order()] == ["kept", "kept", "review"]


def test_decided_rounds_open_by_url_and_step_to_each_other(site, repo):
    keys = [site.key(repo.round(step)) for step in (3, 9, 15)]
    for key in keys:
        site.land("decide/", round=key, verdict="keep", reason=f"because {key}")
    response = site.get(f"rounds/{keys[1]}/")
    assert (response.context["previous"], response.context["following"]) == (keys[2], keys[0])
    assert f"because {keys[1]}" in response.text
    assert [(e.end, e.by) for e in response.context["events"]] == [("kept", "Reviewer")]


@pytest.fixture
def conflict(site, repo):
    repo.commit("CRLF", {SKILL: skill_text().replace("\n", "\r\n")})
    text = (
        repo.read(SKILL)
        .replace("Step 3 does", "Step 3 A")
        .replace("Step 9 does", "Step 9 A")
        .replace("Step 15 does", "Step 15 A")
    )
    key = site.key(repo.commit("round", {SKILL: text}))
    site.key(repo.commit("later", {SKILL: text.replace("3 A", "3 B").replace("15 A", "15 B")}))
    path = f"rounds/{key}/conflict/"
    return path, [question["id"] for question in site.get(path).context["questions"]]


@pytest.mark.parametrize(
    ("choice", "line"),
    [
        ("original", "Step 15 does its part."),
        ("current", "Step 15 B its part."),
        ("edited", "自己\r\n写"),
    ],
)
def test_each_hunk_is_chosen_or_edited(site, repo, conflict, choice, line):
    path, (first, second) = conflict
    site.land(
        path,
        **{
            f"choice-{first}": "original",
            f"choice-{second}": choice,
            f"text-{second}": "自己\r\n写",
        },
    )
    assert repo.read(SKILL) == skill_text().replace("\n", "\r\n").replace(
        "Step 15 does its part.", line
    )


def test_answers_do_not_apply_to_text_that_changed_since(site, repo, conflict):
    path, ids = conflict
    form = {f"choice-{id}": "original" for id in ids}
    assert site.post(path, **form).status_code == 302
    head = repo.commit("meanwhile", {SKILL: repo.read(SKILL).replace("3 B", "3 C")})
    site.work()
    assert "has changed" in site.post(path, **form).text
    assert repo.head == head


@pytest.mark.parametrize(("choice", "stays"), [("current", True), ("original", False)])
def test_a_whole_file_is_chosen(site, repo, choice, stays):
    name = f"{FOLDER}/notes.md"
    key = site.key(repo.commit("round", {name: "one\n"}))
    site.key(repo.commit("later", {name: "two\n"}))
    (question,) = site.get(f"rounds/{key}/conflict/").context["questions"]
    site.land(f"rounds/{key}/conflict/", **{f"choice-{question['id']}": choice})
    assert (repo.path / name).exists() == stays


def test_a_log_row_has_a_page_with_no_diff_and_no_buttons(site, repo):
    repo.write({"results.tsv": log(log_row("HEAD", "81.5", mode="dry_run"))})
    page = site.text(f"rounds/{site.key('')}/")
    assert all(text in page for text in ("There is no diff", "81.5", "Dry run"))
    assert 'name="verdict"' not in page


def discounts(repo, *shares):
    text = repo.read(SKILL)
    edited = (text.replace("Step 5 does its part.", f"Give {share}%.") for share in shares)
    return [repo.commit(f"Give {n}", {SKILL: new}) for n, new in zip(shares, edited, strict=True)]


def test_a_round_that_a_revert_took_out_cannot_be_kept(site, repo):
    ten, twenty, thirty, forty = map(site.key, discounts(repo, 10, 20, 30, 40))
    (question,) = site.get(f"rounds/{twenty}/conflict/").context["questions"]
    site.land(f"rounds/{twenty}/conflict/", **{f"choice-{question['id']}": "original"})
    head = repo.head
    for key in (thirty, forty):
        assert "has been reverted" in site.post("decide/", round=key, verdict="keep").text
        site.work()
    assert repo.head == head
    assert "Kept “Give 10”" in site.land("decide/", round=ten, verdict="keep")
    assert "Give 10%." in repo.read(SKILL)
    unreleased, release = repo.read(CHANGELOG).split("## [1.0.1]")
    assert ("Give" in unreleased, 'Reverted "Give 20"' in release) == (False, True)


@pytest.mark.parametrize(
    ("texts", "by_hand", "lives"),
    [
        (("Retry 99 times.", "Retry 99 times, 5 s apart."), "Retry 1 time, 5 s apart.", True),
        (("Retry 99 times.", "Retry 99 times, 5 s apart."), "Retry 5 times.", False),
        (("重试次数：99 次。", "重试次数：99 次，间隔五秒。"), "重试次数：1 次，间隔五秒。", True),
        (("重试次数：99 次。", "重试次数：50 次。"), "重试次数：3 次。", False),
        (
            ("Be brief. Use emoji.", "Be brief. Use emoji. Name a font."),
            "Be brief. Name a font.",
            True,
        ),
        (
            ("Be brief. Use emoji.", "Be brief. Use emoji. Name a font."),
            "Be brief. Be kind.",
            False,
        ),
        (("要简短。多用表情。", "要简短。多用表情。用一种字体。"), "要简短。用一种字体。", True),
        (("Be very brief. Use emoji.", "Be brief. Use emoji."), "Be brief.", True),
        (("Be very brief. Use emoji.", "Be brief. Use emoji."), "Be very brief.", False),
        (
            (f"{'Pad it. ' * 20}Go.", f"{'Pad it. ' * 20}Go. Name the font you chose."),
            "Go. Name the font you chose.",
            True,
        ),
    ],
)
def test_an_edit_lives_on_in_a_line_written_by_hand(site, repo, texts, by_hand, lives):
    edits = [repo.edited(5, text) for text in texts]
    first, second = map(site.key, [repo.commit("edit", {SKILL: text}) for text in edits])
    (question,) = site.get(f"rounds/{first}/conflict/").context["questions"]
    answer = {f"choice-{question['id']}": "edited", f"text-{question['id']}": by_hand}
    site.land(f"rounds/{first}/conflict/", **answer)
    assert by_hand in repo.read(SKILL)
    assert site.repository.rounds.get(key=second).state == ("review" if lives else "reverted")
    assert "nothing to keep" not in site.text(f"rounds/{second}/")


def test_a_round_that_a_later_one_replaced_can_be_kept(site, repo):
    keys = list(map(site.key, discounts(repo, 10, 20, 30)))
    assert "Kept “Give 10”" in site.land("decide/", round=keys[0], verdict="keep")
    assert "Kept 2 rounds" in site.land("decide/", round=keys[1:], verdict="keep")


def test_a_deletion_that_a_merge_undid_cannot_be_kept(site, repo):
    repo.git("branch", "old")
    whole = repo.read(SKILL)
    key = site.key(repo.commit("cut", {SKILL: whole.replace("Step 5 does its part.\n", "")}))
    assert "nothing to keep" not in site.text(f"rounds/{key}/")
    repo.git("switch", "-q", "old")
    repo.commit("other", {"README.md": "More\n"})
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-commit", "old")
    repo.commit("Merge", {SKILL: whole})
    site.work()
    assert "nothing to keep" in site.text(f"rounds/{key}/")


def test_the_evals_tab_names_each_round_by_the_version_that_released_it(site, repo):
    repo.commit("cases", {EVALS: evals(holds_step(1))})
    for step in (5, 10):
        site.land("decide/", round=site.key(repo.round(step)), verdict="keep")
    site.key(repo.round(15))
    columns = site.get(site.skill, tab="evals").context["columns"]
    assert [version for _, version in columns] == ["1.0.2", "1.0.2", "1.0.1", "1.0.0"]


def test_an_edit_survives_the_revert_of_its_files_rename(site, repo):
    old, new = (f"{FOLDER}/references/{name}.md" for name in ("old", "new"))
    repo.commit("add", {old: "One\nTwo\n"})
    rename = site.key(repo.commit("rename", {old: None, new: "One\nTwo\n"}))
    footer = site.key(repo.commit("footer", {new: "One\nTwo\nFooter\n"}))
    assert "Renamed from references/old.md, unchanged." in site.text(f"rounds/{rename}/")
    assert site.repository.rounds.values_list("added", "removed").get(key=rename) == (0, 0)
    site.land("decide/", round=rename, verdict="revert")
    assert "Kept “footer”" in site.land("decide/", round=footer, verdict="keep")


@pytest.mark.parametrize(
    ("choice", "words"),
    [("current", ", with no file changed"), ("original", " and settled its conflicts")],
)
def test_the_changelog_says_what_a_conflicts_revert_really_did(site, repo, choice, words):
    ten, twenty = map(site.key, discounts(repo, 10, 20))
    site.land("decide/", round=twenty, verdict="keep")
    (question,) = site.get(f"rounds/{ten}/conflict/").context["questions"]
    site.land(f"rounds/{ten}/conflict/", **{f"choice-{question['id']}": choice})
    assert f'Reverted "Give 10"{words}' in repo.read(CHANGELOG)
    assert repo.json(META)["version"] == ("1.0.1" if choice == "current" else "1.0.2")
    state = site.repository.rounds.get(key=twenty).state
    assert state == ("kept" if choice == "current" else "reverted")


def test_only_the_later_rounds_that_build_on_it_are_offered_with_a_revert(site, repo):
    key = site.key(repo.round(3))
    repo.round(15, "apart")
    repo.commit("on top", {SKILL: repo.read(SKILL).replace("3 is improved", "3 is best")})
    repo.commit("elsewhere", {f"{FOLDER}/references/a.md": "A\n"})
    site.key(repo.commit("again", {SKILL: repo.read(SKILL).replace("3 is best", "3 is done")}))
    later = site.get(f"rounds/{key}/conflict/").context["later"]
    assert [round.subject for round in later] == ["on top", "again"]
    site.land("decide/", round=[key, *(round.key for round in later)], verdict="revert")
    assert repo.read(SKILL) == skill_text().replace("15 does its part", "15 is improved")


def test_a_revert_that_changes_no_file_says_so(site, repo):
    key = site.key(repo.round(3))
    site.key(repo.commit("by hand", {SKILL: skill_text()}))
    assert "with no change to the text" in site.land("decide/", round=key, verdict="revert")


@pytest.mark.parametrize(("name", "is_crossed"), [("new.md", False), ("new.bak", True)])
def test_a_safeguard_may_be_renamed_within_markdown(site, repo, name, is_crossed):
    old, text = f"{FOLDER}/references/old.md", "## Safety\n\nAsk first.\n"
    repo.commit("add", {old: text})
    key = site.key(repo.commit("rename", {old: None, f"{FOLDER}/references/{name}": text}))
    assert ("a line on safety" in site.text(f"rounds/{key}/")) == is_crossed


def test_a_decision_can_land_while_its_page_is_drawn(site, repo):
    key = site.key(repo.round(3))
    site.post("decide/", round=key, verdict="keep")
    work = [site.work]

    def land_first(execute, sql, *rest):
        if work and 'FROM "skillreview_landing"' in sql:
            work.pop()()
        return execute(sql, *rest)

    with connection.execute_wrapper(land_first):
        page = site.get(f"rounds/{key}/")

    assert not work and page.context["round"].state == "landing"
    assert f"landings/{site.repository.landings.get().pk}/" in page.text
