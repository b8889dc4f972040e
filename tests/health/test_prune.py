import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillreview.method import pruning
from tests.model_server import error, sensible
from tests.support import EVALS, FOLDER, SKILL, evals, skill_of

PADDING = "An introduction. " * 60
BODY = f"""{PADDING}

## Needed

Say: hello

## Harmful

Say: swear

## Idle

```
## Not a heading
```
Nothing here. See [the notes](references/notes.md). Go on.

## Safety

Say: grumble"""


def case(id, **check):
    return {"id": id, "prompt": f"Task {id}", "checks": [check]}


CASES = [
    case("greets", contains="hello"),
    case("polite", not_contains="swear"),
    case("kind", not_contains="hiss"),
]


@pytest.fixture
def skill(repo):
    def skill(body=BODY, cases=CASES, notes="Plain notes.\n"):
        repo.commit(
            "set up",
            {
                SKILL: skill_of("dates", body),
                EVALS: evals(*cases),
                f"{FOLDER}/references/notes.md": notes,
            },
        )

    return skill


def verdicts(found):
    return {unit["name"]: (unit["verdict"], unit.get("action")) for unit in found["units"]}


def test_a_harmful_section_is_pruned_and_a_needed_one_stays(repo, run, agent, skill):
    skill()
    head = repo.head
    assert (
        run("prune", repo, "dates", "--estimate").ok()["estimate"]["fewest_calls"],
        agent(),
    ) == (15, 0)
    found = run("prune", repo, "dates").ok()
    assert verdicts(found) == {
        "Harmful": ("harmful", "delete"),
        "Needed": ("needed", None),
        "Idle": ("untested", None),
        "Safety": ("protected", None),
        "references/notes.md": ("untested", None),
    }
    worst, idle = found["units"][:2]
    assert worst["interval"][0] < worst["contribution"] == pytest.approx(-1 / 3)
    assert idle["contribution"] is None
    assert (agent(), repo.head) == (3 * (4 + 1) + 3 * 2, head)  # n + 1 passes, then one re-test
    [round] = found["rounds"]
    assert ([each["id"] for each in run("prune", repo, "dates").ok()["rounds"]], agent()) == (
        [round["id"]],
        21,
    )
    run("keep", repo, round["id"]).ok()
    assert repo.read(SKILL) == skill_of("dates", BODY.replace("## Harmful\n\nSay: swear\n\n", ""))


def test_a_harmful_reference_goes_with_its_pointer_and_cuts_stack(repo, run, model, skill):
    skill(notes="Say: hiss\n")
    rounds = run("prune", repo, "dates").ok()["rounds"]
    assert rounds[1]["parent"] == rounds[0]["id"]
    for round in rounds:
        run("keep", repo, round["id"]).ok()
    assert "Nothing here. Go on.\n" in repo.read(SKILL)
    assert not (repo.path / FOLDER / "references/notes.md").exists()


def test_it_stops_at_a_tenth(repo, run, model, skill):
    skill(BODY.replace(PADDING, "").replace("swear", "swear " * 5), notes="Say: hiss\n")
    found = run("prune", repo, "dates").ok()
    assert (len(found["rounds"]), verdicts(found)["references/notes.md"]) == (
        1,
        ("harmful", "deferred"),
    )


def test_a_cut_that_breaks_a_case_gives_way_to_a_move(repo, run, model, skill):
    skill("## Both\n\nSay: hello swear hiss\n" + PADDING)
    assert verdicts(run("prune", repo, "dates").ok())["Both"] == ("harmful", "move")


def test_a_repeated_section_is_merged():
    text = "## One\n\na\nb\n\n## Two\n\na\nb\nc\n"
    one, two = pruning.units(text, {})
    assert dict(pruning.remedies(text, two, [one, two]))["merge"] == {
        "SKILL.md": "## One\n\na\nb\nc\n"
    }


def test_luck_that_the_retest_does_not_repeat_proposes_nothing(repo, run, model, skill):
    skill()
    model.answer = lambda prompt: (
        "silence" if len(model.prompts) > 15 and "swear" not in prompt else sensible(prompt)
    )
    assert "delete" not in verdicts(run("prune", repo, "dates").ok())["Harmful"]


def test_too_few_cases_propose_nothing(repo, run, agent, skill):
    skill(cases=CASES[1:])
    found = run("prune", repo, "dates").ok()
    assert ("too few cases" in found["note"], found["rounds"], agent()) == (True, [], 0)


def test_an_outage_is_no_verdict(repo, run, model, skill):
    skill()
    model.answer = lambda prompt: sensible(prompt) if "swear" in prompt else error(400)
    outcome = run("prune", repo, "dates")
    assert (outcome.status, outcome.data.get("rounds", [])) == (1, [])
    model.answer = sensible
    assert len(run("prune", repo, "dates").ok()["rounds"]) == 1


@given(
    st.lists(
        st.sampled_from(["## A", "## B", "### C", "# T", "text", "", "```", "中文"]), max_size=12
    ),
    st.sampled_from(["\n", "\r\n"]),
)
def test_leaving_a_unit_out_keeps_every_other_line(lines, end):
    text = end.join(["---", "name: a", "---", *lines, ""])
    for unit in pruning.units(text, {}):
        rest = [line for row, line in enumerate(text.split("\n")) if row not in unit.rows]
        assert pruning.without(text, unit)["SKILL.md"].rstrip() == "\n".join(rest).rstrip()


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("- See [a](references/a.md).", ""),
        ("Never delete data, see references/a.md for how.", "Never delete data.\n"),
        ("1. Read `references/a.md`, then run it.", "1. then run it.\n"),
        ("| Refund | Cap at 100 | references/a.md |", "| Refund | Cap at 100 ||\n"),
        ("See references/a.md and references/b.md.", "See  and references/b.md.\n"),
        ("不要删除数据，详见 references/a.md。", "不要删除数据。\n"),
    ],
)
def test_only_the_pointer_goes_with_a_reference(line, left):
    [unit] = pruning.units(text := f"Start\n{line}\n", {"references/a.md": ""})
    assert pruning.without(text, unit)["SKILL.md"] == f"Start\n{left}"


def test_a_marker_above_a_heading_protects_that_section():
    assert pruning.units("<!-- keep -->\n## Legal\nText\n", {})[0].is_protected
