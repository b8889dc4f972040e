"""Prompts that run a case, and that grade its output. A runner never sees the checks."""

from collections.abc import Mapping, Sequence

from skillreview.formats.cases import Case
from skillreview.llm.answers import Choice, DraftedCase, Grades
from skillreview.llm.calls import Question
from skillreview.llm.wording import CLOSING, block, prompt, tag_for

_PLAIN = "Carry out the user's request."
_WITH_SKILL = f"{_PLAIN} You have loaded the skill below. Follow it where it applies."


def running(request: str, skill: Mapping[str, str], inputs: Mapping[str, str]) -> Question:
    tag = tag_for(*skill.values())
    loaded = [block("file", tag, f"{path}\n\n{text}") for path, text in skill.items()]
    tag = tag_for(*inputs.values())
    attached = [block("attached", tag, f"{path}\n\n{text}") for path, text in inputs.items()]
    instructions = "\n\n".join([_WITH_SKILL if skill else _PLAIN, *loaded])
    return Question(
        instructions, ["\n\n".join([*attached, request])], None, shares_instructions=True
    )


def routing(request: str, skills: Sequence[tuple[str, str]]) -> Question:
    lines = (
        f"{n}. {' '.join(f'{name}: {about}'.split())}" for n, (name, about) in enumerate(skills, 1)
    )
    listed = "\n".join(lines)
    instructions = f"{prompt('route').template}\n{block('skills', tag_for(listed), listed)}"
    part = f"{block('request', tag_for(request), request)}\n\n{CLOSING}"
    return Question(instructions, [part], Choice, shares_instructions=True)


def drafting(skill: str, issue: str) -> Question:
    tag = tag_for(skill, issue)
    part = "\n\n".join([block("skill", tag, skill), block("issue", tag, issue), CLOSING])
    return Question(prompt("draft-case").template, [part], DraftedCase)


def grading(case: Case, output: str) -> Question:
    listed = "\n".join(
        f"{number}. {'MUST NOT: ' * is_forbidden}{' '.join(text.split())}"
        for number, (text, is_forbidden) in enumerate(case.expectations, 1)
    )
    texts = {
        "request": case.prompt,
        "background": case.context,
        "output": output or "(nothing)",
        "expectations": listed,
    }
    tag = tag_for(*texts.values())
    blocks = [block(name, tag, text) for name, text in texts.items() if text]
    return Question(prompt("grade").template, ["\n\n".join([*blocks, CLOSING])], Grades)
