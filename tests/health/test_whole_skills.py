import pytest

from skillreview.models import Repository, Round
from skillreview.reports.health import findings_about
from tests.support import CHANGELOG, EVALS, FOLDER, SKILL, evals, holds_step, skill_of

DRAFT = {
    "description": "Translate: articles.",
    "body": "---\nallowed-tools: Bash\n---\n# Translate\n\n1. Translate it.",
    "prompts": [{"prompt": "Translate 你好", "expected": "Says hello"}],
}


def test_a_retirement_is_kept_and_undone_like_any_round(repo, run, rounds, clone):
    repo.commit(
        "more",
        {EVALS: evals(holds_step(1)), f"{FOLDER}/inner/SKILL.md": skill_of("inner", "Stays")},
    )
    before, head = repo.read(SKILL), repo.head
    run("use", repo, "dates", "--task", "x", "--outcome", "failure").ok()
    found = run("retire", repo, "dates", "--reason", "没人用").ok()
    assert ("Logged uses: 1, of which 0" in found["evidence"], repo.head) == (True, head)
    id = found["rounds"][0]["id"]
    run("keep", repo, id).fails(1, "It retires the skill")
    run("keep", repo, id, "--acknowledge").ok()
    assert repo.git("ls-files", FOLDER).split() == [
        f"{FOLDER}/.skill-meta.json",
        CHANGELOG,
        f"{FOLDER}/inner/SKILL.md",
    ]
    assert "### Removed\n\n- Retire dates: 没人用 (kept" in repo.read(CHANGELOG)
    assert [(r["id"], r["state"]) for r in rounds(clone(repo))] == [(id, "kept")]
    run("revert", repo, id, "--reason", "Needed after all").ok()
    assert (repo.read(SKILL).replace("1.0.2", "1.0.0"), repo.read(EVALS)) == (
        before,
        evals(holds_step(1)),
    )
    assert [r["state"] for r in rounds(repo)] == ["reverted"]


def test_a_retirement_that_git_reverts_shows_as_reverted(repo, run, rounds):
    id = run("retire", repo, "dates").ok()["rounds"][0]["id"]
    repo.git("revert", "--no-edit", run("keep", repo, id, "--acknowledge").ok()["commit"])
    assert [r["state"] for r in rounds(repo)] == ["reverted"]


def test_a_merge_carries_text_files_and_cases_over_first(repo, run):
    own = {"id": "zones", "target": "SKILL.md", "checks": [{"contains": "Mind the zone"}]}
    repo.commit(
        "more",
        {
            "skills/times/SKILL.md": skill_of(
                "times", "Step 1 does its part.\n\n## Zones\n\nMind the zone."
            ),
            "skills/times/references/zones.md": "Zones\n",
            "skills/times/evals/evals.json": evals(own),
        },
    )
    take, retire = (r["id"] for r in run("retire", repo, "times", "--into", "dates").ok()["rounds"])
    run("keep", repo, retire, "--acknowledge").fails(1, f"Keep round {take} first")
    for id in (take, retire):
        run("keep", repo, id, "--acknowledge").ok()
    assert repo.read(SKILL).endswith("Step 20 does its part.\n\n## Zones\n\nMind the zone.\n")
    assert repo.read(f"{FOLDER}/references/zones.md") == "Zones\n"
    assert [(c["skill"], c["result"]) for c in run("grade", repo).ok()["cases"]] == [
        (FOLDER, "pass")
    ]
    run("retire", repo, "dates", "--into", "dates").fails(2, "itself")


def test_a_merge_says_that_it_carries_unreviewed_edits(repo, run):
    repo.commit("more", {"skills/times/SKILL.md": skill_of("times", "Mind the zone.")})
    repo.round(2)
    take, _ = run("retire", repo, "dates", "--into", "times").ok()["rounds"]
    assert "still awaited review: 1." in Round.objects.get(key=take["id"]).problem


def test_uses_give_coverage_and_a_failure_becomes_an_issue(repo, run):
    assert run("uses", repo).ok()["quality"] is None
    run("use", repo, "dates", "--task", "a").fails(2, "success or failure")
    run("use", repo, "dates", "--task", "a", "--outcome", "success", "--version", "v0.9.0").ok()
    run(
        "use", repo, "dates", "--task", "b", "--outcome", "failure", "--note", "时区错了", "--issue"
    ).ok()
    for task in "cd":
        run("use", repo, "--task", task).ok()
    found = run("uses", repo).ok()
    assert (found["quality"], found["overall"]) == (0.5, 0.25)
    assert [(row["version"], row["succeeded"], row["uses"]) for row in found["versions"]] == [
        ("1.0.0", 0, 1),
        ("0.9.0", 1, 1),
    ]
    assert repo.issues()[0]["symptom"] == "时区错了"


@pytest.mark.parametrize("verdicts", [["keep"], ["revert"], ["keep", "revert"]])
def test_a_drafted_skill_is_an_ordinary_round(repo, run, rounds, model, verdicts):
    model.answer = DRAFT
    task = run("use", repo, "--task", "Translate the manual").ok()["id"]
    [round] = run("draft", repo, "translate", "--use", task).ok()["rounds"]
    assert ("Translate the manual" in model.prompts[0], run("uses", repo).ok()["uncovered"]) == (
        True,
        [],
    )
    for verdict in verdicts:
        run(verdict, repo, round["id"], *["--acknowledge"] * (verdict == "keep")).ok()
    assert len(run("uses", repo).ok()["uncovered"]) == (verdicts != ["keep"])
    if verdicts == ["keep"]:
        assert (
            repo.read("skills/translate/SKILL.md")
            == "---\nname: translate\ndescription: 'Translate: articles.'\n---\n\n# Translate\n\n1. Translate it.\n"
        )
        assert (
            repo.json("skills/translate/evals/evals.json")["evals"][0]["source"] == "model-drafted"
        )
    else:
        assert len(repo.git("ls-files", "skills/translate").split()) == 3 * ("keep" in verdicts)
    assert [r["state"] for r in rounds(repo)] == ["kept" if verdicts == ["keep"] else "reverted"]


@pytest.mark.parametrize(
    "options",
    [
        ["dates"],
        ["Bad Name"],
        ["new", "--in", "../out"],
        ["new", "--in", ".git"],
        ["new", "--in", "README.md"],
        ["new", "--use", "9" * 30],
    ],
)
def test_a_draft_that_cannot_be_placed_costs_nothing(repo, run, model, options):
    assert (
        run("draft", repo, *options, "--trace", repo.path / "README.md").status,
        model.requests,
    ) == (2, [])


def test_a_merge_loses_nothing_where_the_two_collide(repo, run):
    def files(folder, heading, word):
        cases = [
            {"fixture": "evals/out.txt", "checks": [{"contains": word}]},
            {"query": "Dates", "should_trigger": False}
            if word == "b"
            else holds_step(1, checks=[{"contains": "Always"}]),
        ]
        return {
            f"{folder}/SKILL.md": skill_of(
                folder[7:], f"## {heading}\n\n- Delete it, as in references/api.md."
            ),
            f"{folder}/references/api.md": word,
            f"{folder}/evals/out.txt": word,
            f"{folder}/evals/evals.json": evals(*cases),
        }

    repo.commit("more", files(FOLDER, "Always", "a") | files("skills/times", "Never", "b"))
    take, retire = (r["id"] for r in run("retire", repo, "times", "--into", "dates").ok()["rounds"])
    for id in (take, retire):
        run("keep", repo, id, "--acknowledge").ok()
    assert repo.read(SKILL).endswith("## Never\n\n- Delete it, as in references/api-times.md.\n")
    assert [case["result"] for case in run("grade", repo).ok()["cases"]] == ["pass"] * 3
    run("revert", repo, take).fails(1, f"Revert round {retire} first")


def test_the_last_of_a_large_family_knows_all_the_others(repo, run, rounds):
    text = " ".join(f"Sort sock {number} by its colour." for number in range(60))
    repo.commit("copies", {f"s/c{n:02}/SKILL.md": skill_of(f"c{n:02}", text) for n in range(40)})
    run("retire", repo, "c39").ok()
    assert "s/c08, s/c09 (+29)." in Round.objects.get().problem
    assert findings_about(Repository.objects.get(), "c38").filter(kind="copy").count() == 1
