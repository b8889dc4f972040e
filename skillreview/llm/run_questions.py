"""The prompts of a run. Each role is a call of its own, and sees only what is passed here."""

from collections.abc import Mapping, Sequence

from skillreview.llm.answers import (
    Answer,
    Criteria,
    Edits,
    GoalMarks,
    NewSkill,
    Proposal,
    TestPrompts,
)
from skillreview.llm.calls import Question
from skillreview.llm.wording import CLOSING, block, prompt, tag_for

Files = Mapping[str, str]


def proposing(files: Files, target: str, traces: str, rejections: str, lessons: str) -> Question:
    instructions = prompt("propose").substitute(rubric=prompt("rubric").template)
    return _question(
        instructions,
        files,
        Proposal,
        lessons=lessons,
        traces=traces,
        rejected=rejections,
        target=target,
    )


def building(files: Files, change: str, *, is_rewrite: bool) -> Question:
    return _question(
        prompt("rewrite" if is_rewrite else "build").template, files, Edits, change=change
    )


def drafting_prompts(files: Files) -> Question:
    return _question(prompt("draft-prompts").template, files, TestPrompts)


def drafting_skill(name: str, tasks: str) -> Question:
    return _question(prompt("draft-skill").template, {}, NewSkill, name=name, tasks=tasks)


def specifying(
    files: Files, goal: str, criteria: Sequence[str] = (), attempts: str = ""
) -> Question:
    return _question(
        prompt("goal").template,
        files,
        Criteria,
        goal=goal,
        criteria=_numbered(criteria),
        attempts=attempts,
    )


def marking(files: Files, criteria: Sequence[str], outputs: str, lessons: str) -> Question:
    return _question(
        prompt("goal-judge").template,
        files,
        GoalMarks,
        lessons=lessons,
        outputs=outputs,
        criteria=_numbered(criteria),
    )


def _numbered(lines: Sequence[str]) -> str:
    return "\n".join(f"{number}. {' '.join(line.split())}" for number, line in enumerate(lines, 1))


def _question(instructions: str, files: Files, answer: type[Answer], **texts: str) -> Question:
    tag = tag_for(*files.values(), *texts.values())
    blocks = [block("file", tag, f"{path}\n\n{text}") for path, text in files.items()]
    blocks += [block(name, tag, text) for name, text in texts.items() if text]
    return Question(instructions, ["\n\n".join([*blocks, CLOSING])], answer)
