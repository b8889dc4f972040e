import json
import re

from tests.model_server import part, sensible
from tests.support import EVALS, FOLDER, SKILL, evals, skill_of


def by_last_word(prompt):
    """Picks the first skill whose description has the request's last word."""
    word = part(prompt, "request").split()[-1]
    numbers = re.findall(rf"(?m)^(\d+)\. .*{word}", part(prompt, "skills"))
    return {"explanation": "By a word.", "skill": int(numbers[0]) if numbers else 0}


def triggers(**prompts):
    return json.dumps(
        [
            {"query": f"Help with {word}", "should_trigger": should}
            for word, should in prompts.items()
        ]
    )


def test_routing_shows_who_took_each_prompt_and_what_a_description_steals(repo, run, model):
    model.answer = by_last_word
    run("route", repo).fails(1, "no trigger prompts")
    repo.commit(
        "more",
        {
            f"{FOLDER}/evals/trigger-eval.json": triggers(dates=True, leap=True, weeks=False),
            "skills/weekly/SKILL.md": skill_of("weekly", "", "For weeks"),
            "skills/weekly/evals/trigger-eval.json": triggers(weeks=True),
        },
    )
    found = run("route", repo).ok()["prompts"]
    assert [(row["prompt"][10:], row["taken_by"], row["result"]) for row in found] == [
        ("leap", "", "fail"),
        ("dates", FOLDER, "pass"),
        ("weeks", "skills/weekly", "pass"),
        ("weeks", "skills/weekly", "pass"),
    ]
    commit = repo.commit(
        "wider", {SKILL: repo.read(SKILL).replace("dates differ", "leap dates or weeks differ")}
    )
    moved = [
        (row["prompt"][10:], row["change"])
        for row in run("route", repo, "--round", commit).ok()["prompts"]
    ]
    assert sorted(moved) == [
        ("dates", ""),
        ("leap", "wins"),
        ("weeks", "steals"),
        ("weeks", "steals"),
    ]
    assert len(model.requests) == 8
    run("route", repo, "--round", repo.round(1)).fails(1, "changes no name or description")


def test_a_choice_that_is_not_on_the_list_is_no_answer(repo, run, model):
    model.answer = {"explanation": "", "skill": 7}
    repo.commit("more", {f"{FOLDER}/evals/trigger-eval.json": triggers(weeks=False)})
    outcome = run("route", repo)
    assert (outcome.status, outcome.data["prompts"][0]["result"]) == (1, "error")


def test_transfer_reports_each_kind_apart(repo, run, model):
    def case(word, kind):
        return {"prompt": f"Task {word} {kind}", "category": kind, "checks": [{"contains": word}]}

    run("transfer", repo, "dates").fails(1, "too few cases")
    cases = [
        case("red", ""),
        case("green", ""),
        case("blue", ""),
        case("red", "shifted_context"),
        case("grey", "shortcut trap"),
    ]
    repo.commit("teach", {SKILL: skill_of("dates", "Say: red green blue"), EVALS: evals(*cases)})
    run("use", repo, "dates", "--task", "t", "--outcome", "success", "--note", "Say: green").ok()
    model.answer = lambda prompt: (
        "grey" if sum(each == prompt for each in model.prompts) == 3 else sensible(prompt)
    )
    found = run("transfer", repo, "dates").ok()
    table = {
        group["kind"]: [
            group["conditions"][name]["passed"]
            for name in ("skill", "none", "summaries", "best_of")
        ]
        for group in found["groups"]
        if group["cases"]
    }
    assert table == {
        "all": [4, 0, 1, 1],
        "learning": [3, 0, 1, 0],
        "shifted-context": [1, 0, 0, 0],
        "shortcut-trap": [0, 0, 0, 1],
    }
    lifts = [group["conditions"]["none"]["lift"] for group in found["groups"]]
    assert (lifts, found["sampled"]) == ([0.8, 1, None, None, None], "baseline")
