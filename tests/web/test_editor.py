import re

import pytest

from skillreview.jobs.grading import grade_due
from skillreview.models import Round, Sketch
from tests.support import (
    EVALS,
    FOLDER,
    ISSUES,
    SKILL,
    evals,
    holds_step,
    issue,
    skill_of,
    wants_step,
)

HYPOTHESIS = {"problem": "Vague", "dimension": "5"}


@pytest.fixture
def editor(site):
    def open_file(file="SKILL.md", origin=""):
        site.work()
        path = f"{site.skill}edit/?{origin}"
        base = re.findall(
            r'name="base" value="(\w*)"', site.client.get(f"{site.root}{path}&file={file}").text
        )[0]

        def send(action, text=None, **more):
            form = {"file": file, "base": base, "action": action, **HYPOTHESIS, **more}
            form |= {} if text is None else {"text": text.replace("\n", "\r\n")}
            response = site.post(path, **form)
            site.work()
            return (
                site.client.get(response.url, follow=True).text
                if response.status_code == 302
                else response.text
            )

        return send

    return open_file


def newest():
    return Round.objects.latest("id")


def test_a_draft_over_several_files_survives_and_becomes_one_round(site, repo, editor):
    head = repo.commit(
        "crlf", {f"{FOLDER}/references/a.md": "\ufeffone\r\ntwo\r\n", f"{FOLDER}/old.md": "x"}
    )
    assert "Red line" in editor()("preview", repo.edited(1, "Hid\u200bden"))
    editor()("preview", repo.edited(1, "新的"))
    editor("references/a.md")("preview", "one\n2\n")
    editor("old.md")("delete")
    assert "新的" in site.text(f"{site.skill}edit/")
    assert "awaits review" in editor("references/b/c.md")("submit", "new\n")
    assert (repo.head, Sketch.objects.count()) == (head, 0)
    site.land("decide/", round=newest().key, verdict="keep")
    assert [repo.read(f"{FOLDER}/references/{name}") for name in ("a.md", "b/c.md")] == [
        "\ufeffone\r\n2\r\n",
        "new\n",
    ]
    assert ("新的" in repo.read(SKILL), (repo.path / FOLDER / "old.md").exists()) == (True, False)


def test_what_others_commit_meanwhile_is_merged_and_never_overwritten_unseen(site, repo, editor):
    send, mine, same_place = editor(), repo.edited(1, "Mine."), repo.edited(9, "Mine too.")
    site.key(repo.round(9))
    assert "at the same place" in send("submit", same_place)
    send("submit", mine)
    site.land("decide/", round=newest().key, verdict="keep")
    assert ("Mine." in repo.read(SKILL), "Step 9 is improved" in repo.read(SKILL)) == (True, True)


@pytest.mark.parametrize(
    "path",
    [
        "../x.md",
        "/etc/x",
        ".git/config",
        "CHANGELOG.md",
        "inner/SKILL.md",
        ".skillreview/x",
        "SKILL.md/x",
    ],
)
def test_paths_outside_the_round_are_refused(site, editor, path):
    assert (
        site.post(
            f"{site.skill}edit/", file=path, text="x", action="submit", **HYPOTHESIS
        ).status_code
        == 409
    )


def test_a_round_needs_a_hypothesis_and_a_change(site, repo, editor):
    assert "Under “Dimension”" in editor()("submit", repo.edited(1, "x"), dimension="")
    assert "Say what the problem is." in editor()("submit", repo.edited(1, "x"), problem="")
    assert "No file is changed" in editor()("submit", repo.read(SKILL))
    assert not Round.objects.exists()


def test_a_finding_starts_the_hypothesis(site):
    link = re.findall(r'href="([^"]+finding=[^"]+gap=9)#L\d+"', site.text(site.skill))[0]
    page = site.client.get(link.replace("&amp;", "&")).text
    assert ('<option value="9" selected>' in page, 'problem"></textarea>' in page) == (True, False)
    assert 'change">Say what not to do</textarea>' in page
    in_chinese = site.client.get(link.replace("&amp;", "&"), headers={"Accept-Language": "zh"}).text
    assert re.search('problem">[^<]*[一-鿿].*change">写明', in_chinese, re.DOTALL)


def test_amending_makes_a_new_round_and_comments_go_on_record(site, repo, editor):
    editor()("submit", repo.edited(1, "First try."))
    old = newest()
    assert "First try." in site.text(f"{site.skill}edit/", amends=old.key)
    editor(origin=f"amends={old.key}")("submit", repo.edited(1, "Second try."))
    new = newest()
    assert (
        Round.objects.get(pk=old.pk).state,
        "was amended" in site.text(f"rounds/{old.key}/"),
    ) == ("dropped", True)
    assert "&lt;b&gt;" in site.post(f"rounds/{new.key}/comments/", text="<b>好</b>").text
    site.land("decide/", round=new.key, verdict="revert", reason="Still vague")
    assert repo.record({"id": new.key})["decisions"][0]["comments"][0]["text"] == "<b>好</b>"
    assert "Still vague" in site.text(f"{site.skill}edit/")


def test_a_blocked_commit_can_be_kept_together_with_its_amendment(site, repo, editor):
    repo.commit("cases", {EVALS: evals(holds_step(1))})
    key = site.key(repo.round(1))
    editor(origin=f"amends={key}")("submit", repo.edited(2, "Step 1 does it after all."))
    assert "gate blocks" in site.land("decide/", round=key, verdict="keep", reason="r")
    assert "Kept 2 rounds" in site.land(
        "decide/", round=[key, newest().key], verdict="keep", reason="r"
    )


def test_going_on_with_ones_own_covers_only_the_version_that_was_shown(site, repo, editor):
    send, mine = editor(), repo.edited(2, "Mine.").replace("Step 15 does", "Mine too")
    site.key(repo.round(2))
    token = re.findall(r'name="overrides" value="([^"]+)"', send("preview", mine))
    site.key(repo.round(15))
    assert "at the same place" in send("submit", mine, overrides=token)


def test_a_second_tab_cannot_wipe_the_draft(site, repo, editor):
    first, second = editor(), editor()
    first("preview", repo.edited(1, "Kept."), tab="one", saves=0)
    assert "another tab" in second("preview", repo.read(SKILL), tab="two", saves=0)
    assert "Kept." in site.text(f"{site.skill}edit/")


def test_a_round_from_an_issue_needs_no_dimension(site, repo, editor):
    repo.commit("issue", {ISSUES: issue("Wrong month")})
    edit = repo.edited(1, "Better")
    assert "Under “Dimension”" in editor()("submit", edit, dimension="")
    editor(origin=f"issue={site.repository.issues.get().pk}")("submit", edit, dimension="")
    assert (newest().dimensions, newest().issue) == ([], site.repository.issues.get().key)


def test_a_round_that_goes_stale_is_announced_until_it_is_redone_or_dropped(site, repo, editor):
    keys = []
    for step in (1, 5):
        editor()("submit", repo.edited(step, "Better"))
        keys.append(newest().key)
    site.key(repo.round(15))
    assert "2 submitted rounds went stale" in site.text()
    editor(origin=f"amends={keys[0]}")("submit", repo.edited(1, "Better"))
    site.post("dismiss/", round=keys[1], action="dismiss")
    assert "went stale" not in site.text()
    site.post("dismiss/", action="undo-dismissal")
    assert [Round.objects.get(key=key).state for key in keys] == ["dropped", "stale"]


def test_a_finding_that_only_moves_or_shrinks_is_neither_new_nor_gone(repo, editor):
    repo.commit("input", {SKILL: repo.edited(1, "Step 1 reads the input, and gives the output.")})
    text = "Step 2 reads the input, and gives the output."
    edited = repo.edited(2, text).replace("\nStep 1 ", "\nFirst.\n\nStep 1 ")
    page = editor()("preview", edited, dimension="2")
    assert re.findall(r">(\w+)</span><span>(\d+) of 20 steps", page) == [("Still", "18")]


def test_the_editor_warns_of_any_case_that_the_edit_breaks(site, repo, editor):
    repo.commit("cases", {EVALS: evals(holds_step(1), holds_step(2), wants_step(3))})
    page = editor()("preview", repo.edited(2, "Gone."))
    assert re.findall(r"This breaks case (\S+)\.", page) == ["step-2"]


def test_a_link_to_a_finding_outlasts_a_move_of_its_line(site):
    page = site.text(f"{site.skill}edit/", finding="no-checkpoint", line=999, gap=4)
    assert 'problem">The skill never stops for a person.' in page


def test_keeping_says_that_it_makes_a_rival_stale(site, repo, editor):
    editor()("submit", repo.edited(1, "One."))
    page = f"rounds/{newest().key}/"
    assert "other submitted round" not in site.text(page)
    editor()("submit", repo.edited(20, "Other."))
    assert "It makes 1 other submitted round stale" in site.text(page)


def test_redoing_a_stale_round_opens_todays_text_with_its_edit(site, repo, editor):
    editor()("submit", repo.edited(1, "Mine."))
    stale = newest().key
    site.key(repo.round(15))
    text = site.get(f"{site.skill}edit/", amends=stale).context["text"]
    assert text == repo.edited(1, "Mine.")


@pytest.mark.parametrize("was_kept", [False, True])
def test_a_reverted_round_is_brought_back_past_later_edits(site, repo, was_kept):
    key = site.key(repo.round(2))
    if was_kept:
        site.land("decide/", round=key, verdict="keep")
    site.land("decide/", round=key, verdict="revert")
    site.key(repo.round(9))
    path = f"{site.skill}edit/?amends={key}"
    assert path in site.text(f"rounds/{key}/")
    page = site.client.get(site.root + path).context
    form = {name: page[name] for name in ("base", "text")} | page["sketch"].hypothesis
    site.land(path, file="SKILL.md", action="submit", **form)
    assert "Kept “edit 2”" in site.land("decide/", round=newest().key, verdict="keep")
    assert "Step 2 is improved" in repo.read(SKILL) and "Step 9 is improved" in repo.read(SKILL)
    assert repo.read(SKILL).count("version: 1.0.3" if was_kept else "version: 1.0.1") == 1


def test_a_merge_goes_on_after_its_first_round_is_amended(site, repo, editor):
    repo.commit("more", {"skills/times/SKILL.md": skill_of("times", "Mind the zone.")})
    site.work()
    site.land(f"skills/{site.repository.skills.get(name='times').pk}/retire/", into="dates")
    first, retirement = site.repository.rounds.filter(source="upkeep").in_order()
    editor(origin=f"amends={first.key}")("submit", repo.read(SKILL) + "Zones!\n", dimension="")
    keep = {"verdict": "keep", "acknowledged": "*"}
    assert "<h1>Retire times" in site.land("decide/", round=newest().key, **keep)
    assert "not in the library now" in site.land("decide/", round=retirement.key, **keep)


def test_a_failing_case_starts_a_round_that_aims_at_it(site, repo):
    repo.commit("cases", {EVALS: evals(wants_step(3))})
    site.work()
    grade_due(site.repository)
    assert "edit/?case=step-3" in site.text(site.skill)
    sketch = site.get(f"{site.skill}edit/", case="step-3").context["sketch"]
    assert sketch.hypothesis["target_eval"] == "step-3"
