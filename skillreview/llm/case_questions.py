"""Prompts that run a case, and that grade its output. A runner never sees the checks."""

from collections.abc import Mapping, Sequence

from skillreview.formats.cases import Case
from skillreview.llm.answers import Choice, DraftedCase, Grades
from skillreview.llm.calls import Question
from skillreview.llm.wording import (
    CLOSING,
    block,
    file_block,
    numbered,
    prompt,
    question_about,
    tag_for,
)

_PLAIN = "Carry out the user's request."
_WITH_SKILL = f"{_PLAIN} You have loaded the skill below. Follow it where it applies."


def running(request: str, skill: Mapping[str, str], inputs: Mapping[str, str]) -> Question:
    tag = tag_for(*skill.values())
    loaded = [file_block(tag, path, text) for path, text in skill.items()]
    tag = tag_for(*inputs.values())
    attached = [file_block(tag, path, text, "attached") for path, text in inputs.items()]
    instructions = "\n\n".join([_WITH_SKILL if skill else _PLAIN, *loaded])
    return Question(
        instructions, ["\n\n".join([*attached, request])], None, shares_instructions=True
    )


def routing(request: str, skills: Sequence[tuple[str, str]]) -> Question:
    listed = numbered(f"{name}: {about}" for name, about in skills)
    instructions = f"{prompt('route').template}\n{block('skills', tag_for(listed), listed)}"
    part = f"{block('request', tag_for(request), request)}\n\n{CLOSING}"
    return Question(instructions, [part], Choice, shares_instructions=True)


def drafting(skill: str, issue: str) -> Question:
    return question_about(prompt("draft-case").template, {}, DraftedCase, skill=skill, issue=issue)


def grading(case: Case, output: str) -> Question:
    return question_about(
        prompt("grade").template,
        {},
        Grades,
        request=case.prompt,
        background=case.context,
        output=output or "(nothing)",
        expectations=numbered(
            f"MUST NOT: {text}" if is_forbidden else text
            for text, is_forbidden in case.expectations
        ),
    )
