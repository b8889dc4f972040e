"""Static scores of the skills in a folder, with a cache so that a second scan is quick."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple
lazy from concurrent.futures import ProcessPoolExecutor

from skillreview.formats import layout
from skillreview.home import data_folder
from skillreview.library import survey, team_rubric
from skillreview.library.disk import Folder
from skillreview.messages import Message, Problem, say
from skillreview.method.rubric import Rubric
from skillreview.method.static import Assessment, SkillText, assess

SKILLS_WORTH_MORE_PROCESSES = 200

Report = dict[str, Any]


class Scan(NamedTuple):
    skills: list[Report]  # weakest first
    problems: list[Problem]


def scan(
    root: Path, excludes: Sequence[str], progress: Callable[[Message, int, int], None]
) -> Scan:
    folder = Folder(root)
    root_name = None if (folder.root / ".git").exists() else folder.root.name
    problems = [*folder.problems, *survey.link_problems(folder.links)]
    paths = [*folder.files, *(link for link in folder.links if not layout.is_skill_file(link))]
    cache, rubric = _Cache(folder.root), team_rubric.current()
    keys: dict[str, str] = {}  # by folder
    missing: dict[str, None] = {}  # the keys to score, in order; copies share one

    def unscored() -> Iterator[SkillText]:
        for skill in survey.find_skills(paths).values():
            if layout.is_excluded(skill.folder, excludes):
                continue
            text, found = survey.read_skill(skill, folder.read, root_name)
            problems.extend(found)
            if text is not None:
                key = keys[skill.folder] = _key(text, rubric.version)
                if key not in cache.reports and key not in missing:
                    missing[key] = None
                    yield text

    with _scoring(unscored(), rubric) as reports:
        for done, (key, report) in enumerate(zip(missing, reports, strict=True)):
            cache.reports[key] = report
            progress(say("Scoring skills"), done, len(missing))
    if missing:
        cache.save(set(keys.values()))
    skills = [{"path": path, **cache.reports[key]} for path, key in keys.items()]
    for entry in skills:
        entry["name"] = entry["name"] or folder.root.name
    return Scan(
        sorted(skills, key=lambda report: report["total"]),
        [problem for problem in problems if not layout.is_excluded(problem.file, excludes)],
    )


def _key(skill: SkillText, rubric: str) -> str:
    parts = (skill.text, skill.readme, skill.folder_name or "", rubric, *skill.files)
    return sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()


@contextmanager
def _scoring(skills: Iterator[SkillText], rubric: Rubric) -> Iterator[Iterator[Report]]:
    """On entry every skill has been read. Other processes start on the first ones meanwhile."""
    score = partial(_static_report, rubric=rubric)
    first = list(islice(skills, SKILLS_WORTH_MORE_PROCESSES))
    if len(first) < SKILLS_WORTH_MORE_PROCESSES:
        yield map(score, first)
        return

    pool = ProcessPoolExecutor(min(8, os.process_cpu_count() or 1))
    try:
        yield pool.map(score, chain(first, skills), chunksize=50)
    finally:
        pool.shutdown(cancel_futures=True)


def _static_report(skill: SkillText, rubric: Rubric) -> Report:
    return report(assess(skill, rubric), "static", rubric)


def report(assessment: Assessment, source: str, rubric: Rubric | None = None) -> Report:
    rubric = rubric or team_rubric.current()
    total = rubric.total(assessment.scores)
    return {
        "name": assessment.name,
        "source": source,
        "scores": {str(dimension): score for dimension, score in assessment.scores.items()},
        "total": total.points,
        "measured": total.measured,
        "runtime_neutral": not assessment.runtime_ties,
        "gaps": [{"dimension": g.dimension, "gap": g.gap} for g in rubric.gaps(assessment.scores)],
        "findings": [
            finding._asdict() | {"message": str(finding.message), "fix": str(finding.fix)}
            for finding in assessment.findings
        ],
    }


class _Cache:
    """Reports by the hash of what they depend on. Losing it costs only time."""

    def __init__(self, root: Path) -> None:
        self.path = data_folder() / "scans" / f"{sha256(bytes(root)).hexdigest()[:16]}.json"
        self.reports: dict[str, Report] = {}
        with suppress(OSError, ValueError):
            self.reports = json.loads(self.path.read_bytes())

    def save(self, keys: set[str]) -> None:
        with suppress(OSError):
            data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.parent.mkdir(exist_ok=True)
            draft = self.path.with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps({key: self.reports[key] for key in keys}), "ascii")
            draft.replace(self.path)
