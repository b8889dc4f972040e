"""A skill's cases, and the putting of one of them to one version."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import count
from typing import NamedTuple

from skillreview.formats import cases, layout
from skillreview.formats.cases import Case, Source
from skillreview.formats.layout import FileClass
from skillreview.formats.text import decode, printable
from skillreview.library.snapshot import Snapshot, digest
from skillreview.messages import Problem, Unreadable
from skillreview.vcs.objects import Entry

Catalogue = tuple[tuple[str, str, str], ...]  # each skill's path, name and description

_read = lru_cache(maxsize=32)(cases.read)


class Exam:
    """The cases and checkers of one version. Any version can sit it."""

    def __init__(self, skill: Snapshot) -> None:
        self.skill = skill
        self.files = layout.case_files(skill.own_files)
        self.cases: dict[str, Case] = {}
        self.problems: list[Problem] = []
        self._laid_out: dict[Snapshot, tuple[dict[str, Entry], str]] = {}
        for file in self.files:
            try:
                self._add(_read(decode(skill.read(file)), file))
            except Unreadable as error:
                self.problems.append(error.problem(printable(layout.join(skill.folder, file))))

    def _add(self, found: list[Case]) -> None:
        """A repeated id gets a suffix, and one that another file has gets its file's name."""
        elsewhere, repeats = set(self.cases), {case.id: count(2) for case in found}
        for case in found:
            name = layout.split(case.file)[1].removesuffix(".json")
            stem = id = f"{printable(name)}:{case.id}" if case.id in elsewhere else case.id
            while id in self.cases:
                id = f"{stem}#{next(repeats[case.id])}"
            self.cases[id] = case if id == case.id else replace(case, id=id)

    @property
    def main_file(self) -> str:
        """Where a new case goes. It may not exist yet."""
        named = (file for file in self.files if layout.split(file)[1].lower() == "evals.json")
        return next(named, layout.EVALS)

    @cached_property
    def checkers(self) -> set[str]:
        return {path for case in self.cases.values() for path in case.checkers}

    @cached_property
    def fixtures(self) -> set[str]:
        return {case.path for case in self.cases.values() if case.source == "fixture"}

    @cached_property
    def chained(self) -> set[str]:
        """Every folder that a step of its chains could mean."""
        steps = (step for case in self.cases.values() for step in case.chain)
        return {folder for step in steps for folder in _places(self.skill.folder, step.skill)}

    def is_yardstick(self, path: str) -> bool:
        """Also a checker or a fixture that is kept among the skill's own files."""
        is_named = path in self.checkers or path in self.fixtures
        return layout.classify(path) is FileClass.YARDSTICK or (
            is_named and not layout.is_skill_file(path)
        )

    def sittings(self, version: Snapshot) -> list[Sitting]:
        return [Sitting(self, case, version, case.source) for case in self.cases.values()]

    def lay_out(self, version: Snapshot) -> tuple[dict[str, Entry], str]:
        """The folder that scripts see, with its digest: the version's work, and this yardstick."""
        if version not in self._laid_out:
            programs = {cases.program_of(c.command) for c in self.cases.values() if c.command}
            work = self.fixtures | {p for p in programs if layout.classify(p) is FileClass.CONTENT}
            files = {
                path: entry
                for owner, is_exam in ((version, False), (self.skill, True))
                for path, entry in owner.reviewed_files.items()
                if (self.is_yardstick(path) and path not in work) == is_exam
            }
            ids = {path: entry.id for path, entry in files.items() if path not in self.files}
            ids[version.file_name or ""] = version.digests.content  # a release changes nothing
            self._laid_out[version] = files, digest(json.dumps(ids, sort_keys=True))
        return self._laid_out[version]


@dataclass(frozen=True)
class Sitting:
    """One case, put to one version."""

    exam: Exam
    case: Case
    version: Snapshot
    source: Source
    with_skill: bool = True
    catalogue: Catalogue = ()  # what a trigger prompt chooses among; empty for the skill alone

    @cached_property
    def members(self) -> list[Snapshot | None]:
        """The skill of each step of a chain. `version` stands in for the one at its folder."""

        def find(folder: str) -> Snapshot | None:
            version = self.version
            if folder != version.folder:
                is_there = version.library and version.library.has_skill(folder)
                return version.library.skill(folder) if version.library and is_there else None
            return version if version.file_name else None

        home = self.exam.skill.folder
        return [
            next(filter(None, map(find, _places(home, step.skill))), None)
            for step in self.case.chain
        ]

    @property
    def is_free(self) -> bool:
        if self.source == "chain":
            return not any(step.asks_model for step in self.case.chain)
        return self.source not in ("model", "routing") or self.case.fault is not None

    @property
    def checked_in(self) -> Snapshot:
        """Whose files its scripts see. A caller's checker runs in the caller's own folder."""
        is_callers = self.case.chain and self.version.folder != self.exam.skill.folder
        return self.exam.skill if is_callers else self.version

    @cached_property
    def output_key(self) -> str:
        """The same for as long as the same output would do."""
        case, version = self.case, self.version
        if self.source in ("fixture", "target"):
            return digest(self.source, case.path, _id(version, case.path))
        if self.source == "command":
            return digest(self.source, self.exam.lay_out(version)[1], case.prompt, *case.command)
        if self.source == "chain":
            members = (member.digests.key if member else "" for member in self.members)
            return digest(self.source, case.prompt, json.dumps(case.chain), *members)
        if self.catalogue:
            return digest(
                self.source, case.prompt, version.folder, catalogue_facts(self.catalogue)[0]
            )
        if self.source == "routing":
            return digest(self.source, case.prompt, *version.introduction)
        inputs = (f"{path} {_id(self.exam.skill, path)}" for path in case.inputs)
        return digest(self.source, case.prompt, version.digests.content * self.with_skill, *inputs)

    @cached_property
    def key(self) -> str:
        """The same for as long as the objective checks would say the same, too."""
        case = self.case
        has_script = any(check.kind == "script" for check in case.checks)
        checkers = [_id(self.exam.skill, path) for path in case.checkers]
        folder = self.exam.lay_out(self.checked_in)[1] if has_script else ""
        return digest(self.output_key, json.dumps([case.checks, case.fault]), folder, *checkers)


class Pair(NamedTuple):
    """A case before and after a round. A new case has no before."""

    before: Sitting | None
    after: Sitting
    is_own: bool = False


def pairs(base: Exam, candidate: Exam) -> list[Pair]:
    """By the base's cases and checkers, and where the round changed those, by its own as well."""
    if not candidate.skill.file_name:  # a retired skill's cases go with it
        return []
    old = {sitting.case.id: sitting for sitting in base.sittings(base.skill)}
    found = {
        s.case.id: Pair(old[s.case.id], _following_rename(s, candidate))
        for s in base.sittings(candidate.skill)
    }
    by_text = {pair.after.case.digest: pair for pair in found.values()}
    own = []
    for sitting in candidate.sittings(candidate.skill):
        if (same := by_text.get(sitting.case.digest)) is None:
            own.append(Pair(None, sitting, is_own=True))
        elif same.after.key != sitting.key:
            own.append(Pair(same.before, sitting, is_own=True))
    return [*found.values(), *own]


def hand_off_pairs(before: Snapshot, after: Snapshot, callers: Iterable[str]) -> list[Pair]:
    """Other skills' chains that pass through this one, as they stood before the round."""
    found = []
    for folder in sorted(set(callers) - {before.folder}) if before.library else ():
        assert before.library is not None
        exam = Exam(before.library.skill(folder))
        for case in (case for case in exam.cases.values() if case.chain):
            case = replace(case, id=f"{printable(folder)}: {case.id}")
            old, new = (Sitting(exam, case, side, "chain") for side in (before, after))
            if before in old.members:
                found.append(Pair(old, new))
    return found


def _places(home: str, name: str) -> list[str]:
    """A step names a skill beside the case's own, or by its path in the repository."""
    return list(dict.fromkeys([layout.join(layout.split(home)[0], name), name]))


def _following_rename(sitting: Sitting, candidate: Exam) -> Sitting:
    case, own = sitting.case, candidate.cases.get(sitting.case.id)
    if own and case.source == own.source == "fixture" and case.path not in candidate.skill.listing:
        return replace(sitting, case=replace(case, path=own.path))
    return sitting


def lift_pairs(exam: Exam) -> list[Pair]:
    """Each prompt without the skill and with it, where no person or tool report is needed."""
    return [
        Pair(
            Sitting(exam, case, exam.skill, "model", False),
            Sitting(exam, case, exam.skill, "model"),
        )
        for case in exam.cases.values()
        if case.source in ("model", "fixture")
        and case.prompt.strip()
        and (case.asks_model or not case.needs_opinion)
        and not any(check.kind.endswith("tools") for check in case.checks)
    ]


def sittings_of(found: Iterable[Pair]) -> list[Sitting]:
    return [sitting for pair in found for sitting in (pair.before, pair.after) if sitting]


@lru_cache(maxsize=2)  # thousands of prompts share one, or a round's two
def catalogue_facts(catalogue: Catalogue) -> tuple[str, int]:
    """Its digest, and the bytes that a model is sent."""
    sent = "".join(f"{name}{about}" for _, name, about in catalogue)
    return digest(json.dumps(catalogue)), len(sent.encode())


def opinion_key(case: Case, output_digest: str) -> str:
    """A model's or a person's grade holds wherever the same case gets the same output."""
    return digest(output_digest, case.prompt, case.context, json.dumps(case.expectations))


def _id(skill: Snapshot, path: str) -> str:
    return entry.id if (entry := skill.listing.get(skill.spelling_of(path))) else ""
