"""Has a model draft a skill with its tests, as a round."""

import yaml

from skillreview.decisions.cases import with_goal_and_prompts
from skillreview.decisions.draft import Draft
from skillreview.formats import frontmatter, layout
from skillreview.jobs.asking import gateway
from skillreview.jobs.submit import propose_upkeep
from skillreview.library.snapshot import Snapshot
from skillreview.llm import run_questions
from skillreview.llm.answers import NewSkill
from skillreview.messages import Refused, say
from skillreview.models import Call, ModelSettings, Study, Task
from skillreview.vcs.objects import Objects

MOST_PROMPTS = 10
LONGEST_DESCRIPTION = 1_024


def draft(task: Task, objects: Objects, study: Study) -> dict[str, object]:
    repository, options = study.repository, study.options
    name, folder = options["name"], options["folder"]

    def store(answer: NewSkill, call: Call) -> None:
        options["answer"] = answer.model_dump()
        study.save(update_fields=["options"])

    if "answer" not in options:
        question = run_questions.drafting_skill(name, options["tasks"])
        gateway.ask(task, ModelSettings.load().proposer, question, store)
    answer = NewSkill.model_validate(options["answer"])
    prompts = [each.model_dump() for each in answer.prompts if each.prompt and each.expected]
    if (
        not prompts
        or not answer.body.strip()
        or not 0 < len(answer.description) <= LONGEST_DESCRIPTION
    ):
        raise Refused(say("The model's draft lacks a body, a test or a usable description."))
    tip = Draft(repository.mirror, objects, study.commit, writes=False)
    tests = with_goal_and_prompts(tip, folder, name, None, prompts[:MOST_PROMPTS])
    files = {layout.relative(path, folder): entry for path, entry in tests.items() if entry}
    files["SKILL.md"] = tip.blob(_text(name, answer).encode())
    skill = repository.skills.get_or_create(path=folder, defaults={"name": name})[0]
    hypothesis = {
        "proposed_change": f"Add the skill {name}",
        "problem": "No skill covers such tasks. A model drafted this one and its tests.",
    }
    round = propose_upkeep(skill, Snapshot(objects, folder, files, tip), hypothesis, [])
    repository.uses.filter(pk__in=options["uses"]).update(drafted=round)
    return {"rounds": [round.key]}


def _text(name: str, answer: NewSkill) -> str:
    """The frontmatter is ours, so a model cannot grant its draft any tool."""
    body = answer.body.strip() + "\n"
    block = frontmatter.find_block(body)
    fields = {"name": name, "description": " ".join(answer.description.split())}
    head = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=10_000)
    return f"---\n{head}---\n\n{body[block.body if block else 0 :].lstrip()}"
