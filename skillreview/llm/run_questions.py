"""The prompts of a run. Each role is a call of its own, and sees only what is passed here."""

from collections.abc import Mapping, Sequence

from skillreview.llm.answers import (
    Criteria,
    Edits,
    GoalMarks,
    NewSkill,
    Proposal,
    TestPrompts,
)
from skillreview.llm.calls import Question
from skillreview.llm.wording import numbered, prompt, question_about

Files = Mapping[str, str]


def proposing(files: Files, target: str, traces: str, rejections: str, lessons: str) -> Question:
    instructions = prompt("propose").substitute(rubric=prompt("rubric").template)
    return question_about(
        instructions,
        files,
        Proposal,
        lessons=lessons,
        traces=traces,
        rejected=rejections,
        target=target,
    )


def building(files: Files, change: str, *, is_rewrite: bool) -> Question:
    return question_about(
        prompt("rewrite" if is_rewrite else "build").template, files, Edits, change=change
    )


def drafting_prompts(files: Files) -> Question:
    return question_about(prompt("draft-prompts").template, files, TestPrompts)


def drafting_skill(name: str, tasks: str) -> Question:
    return question_about(prompt("draft-skill").template, {}, NewSkill, name=name, tasks=tasks)


def specifying(
    files: Files, goal: str, criteria: Sequence[str] = (), attempts: str = ""
) -> Question:
    return question_about(
        prompt("goal").template,
        files,
        Criteria,
        goal=goal,
        criteria=numbered(criteria),
        attempts=attempts,
    )


def marking(files: Files, criteria: Sequence[str], outputs: str, lessons: str) -> Question:
    return question_about(
        prompt("goal-judge").template,
        files,
        GoalMarks,
        lessons=lessons,
        outputs=outputs,
        criteria=numbered(criteria),
    )
