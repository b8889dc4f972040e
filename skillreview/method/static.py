"""Static scoring: a rough guide to eight of the nine dimensions, from the text alone."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from skillreview.formats.frontmatter import read as read_frontmatter
from skillreview.messages import Message
from skillreview.method.checks import (
    Deduction,
    architecture,
    blacklist,
    checkpoints,
    failures,
    frontmatter,
    resources,
    runtime,
    specificity,
    workflow,
)
from skillreview.method.document import Document
from skillreview.method.rubric import DEFAULT, NAMES, Rubric


class SkillText(NamedTuple):
    """Everything that a static score depends on."""

    text: str
    files: Collection[str]  # every path below the skill's folder
    folder_name: str | None  # None at a repository's root, which each clone names as it likes
    file_name: str = "SKILL.md"
    readme: str = ""
    readme_name: str = "README.md"


class Finding(NamedTuple):
    rule: str
    dimension: int | None  # None for runtime neutrality, which costs no points
    file: str
    line: int | None  # None where a model names no line
    points: int
    message: Message
    fix: Message


class Assessment(NamedTuple):
    name: str
    description: str
    scores: dict[int, int | None]
    findings: list[Finding]

    @property
    def runtime_ties(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.dimension is None]


def assess(skill: SkillText, rubric: Rubric = DEFAULT) -> Assessment:
    document = Document(skill.text, rubric)
    fields = read_frontmatter(document.source)
    steps = workflow.steps(document)
    steps_row = workflow.first_row(document, steps)
    deductions = {
        1: frontmatter.check(fields, skill.folder_name),
        2: workflow.check(document, steps),
        3: failures.check(document, steps_row),
        4: checkpoints.check(document, steps, steps_row),
        5: specificity.check(document, steps),
        6: resources.check(document, skill.files),
        7: architecture.check(document),
        9: blacklist.check(document),
    }
    scores: dict[int, int | None] = dict.fromkeys(NAMES)
    findings = []
    for dimension, found in deductions.items():
        located = _findings(found, dimension, skill.file_name, document)
        scores[dimension] = max(1, 10 - sum(finding.points for finding in located))
        findings += located
    name = (fields.text("name") if fields else "") or skill.folder_name or ""
    findings += _findings(runtime.check(document, name), None, skill.file_name, document)
    if skill.readme:
        readme = Document(skill.readme, rubric)
        findings += _findings(runtime.check(readme, name), None, skill.readme_name, readme)
    return Assessment(name, fields.text("description") if fields else "", scores, findings)


def _findings(
    deductions: Iterable[Deduction], dimension: int | None, file: str, document: Document
) -> list[Finding]:
    last_row = len(document.source_lines) - 1 - document.source.endswith("\n")
    return [
        Finding(rule, dimension, file, min(row, last_row) + 1, points, message, fix)
        for rule, row, points, message, fix in deductions
    ]
