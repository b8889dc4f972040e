"""How one version of a skill does on its own cases, and how the versions before it did."""

from collections.abc import Sequence
from typing import NamedTuple

from skillreview.decisions.bookkeeping import meta_of, version_of
from skillreview.decisions.results import Measured
from skillreview.library.exam import Exam, Sitting, lift_pairs, sittings_of
from skillreview.library.snapshot import Revision, Snapshot
from skillreview.method import gate
from skillreview.method.lift import Lift
from skillreview.models import Origin, Repository, Round, Skill
from skillreview.reports.ledger import Ledger, Run
from skillreview.vcs.objects import Objects

VERSIONS_SHOWN = 5


class Column(NamedTuple):
    skill: Snapshot
    round: Round | None  # the one that led to it

    @property
    def version(self) -> str:
        """A round's own commit still names the version before it, so its record is asked."""
        if self.round is None:
            return str(version_of(self.skill) or "")
        record = self.round.stored_record
        kept = (each for each in record.decisions if each.verdict == "keep") if record else ()
        return next((each.version or "" for each in kept), "")


class LiftSoFar(NamedTuple):
    lift: Lift | None  # only once every case has both results
    runner: str
    done: int
    cases: int


def runs(ledger: Ledger, exam: Exam) -> list[Run]:
    sittings = exam.sittings(exam.skill)
    ledger.load(sittings)
    return [ledger.run(sitting) for sitting in sittings]


def alarming(found: Sequence[Run]) -> list[Run]:
    """The high-risk regression cases that do not pass."""
    failed = (run for run in found if run.standing.result in ("fail", "error"))
    return [
        run
        for run in failed
        if run.sitting.case.type == "regression" and gate.is_at_least(run.sitting.case.risk)
    ]


def measured(repository: Repository, exam: Exam) -> list[Measured]:
    return as_measured(repository, runs(Ledger(repository), exam))


def as_measured(repository: Repository, found: Sequence[Run]) -> list[Measured]:
    return [
        Measured(
            run.sitting.case.id,
            run.sitting.case.type,
            run.sitting.case.risk,
            run.standing.result,
            run.graders or "none",
            ". ".join(filter(None, [run.runner, str(run.cause(repository) or "")]))[:300],
        )
        for run in found
    ]


def suggested_maturity(skill: Snapshot, found: Sequence[Run]) -> str | None:
    results = [run.standing.result for run in found]
    return gate.suggested_maturity(meta_of(skill).maturity, results) if found else None


def columns(objects: Objects, skill: Skill) -> list[Column]:
    """Today's version and the latest different ones before it, newest first."""
    rounds = skill.rounds.filter(
        origin=Origin.COMMIT, is_current=True, branch=skill.repository.indexed_branch
    )
    recent = list(rounds.order_by("-position", "-id")[:VERSIONS_SHOWN])
    found = [Column(Revision(objects, skill.repository.tip).skill(skill.path), None)]
    found += [Column(Revision(objects, r.commit).skill(r.folder), r) for r in recent]
    found += [Column(Revision(objects, r.base).skill(r.folder_before), None) for r in recent[-1:]]
    distinct = {column.skill.digests.content: column for column in reversed(found)}
    order = dict.fromkeys(column.skill.digests.content for column in found)
    return [distinct[key] if index else found[0] for index, key in enumerate(order)][
        :VERSIONS_SHOWN
    ]


def earlier_sittings(exam: Exam, version: Snapshot) -> list[Sitting]:
    """Today's cases on an earlier version, except those whose fixture it did not have yet."""
    return [
        s for s in exam.sittings(version) if s.source != "fixture" or s.case.path in version.listing
    ]


def lift(ledger: Ledger, exam: Exam) -> LiftSoFar:
    pairs = lift_pairs(exam)
    ledger.load(sittings_of(pairs))
    done = [
        (without, loaded)
        for without, loaded in map(ledger.runs, pairs)
        if without and without.standing.is_measured and loaded.standing.is_measured
    ]
    passes = [sum(runs[side].standing.result == "pass" for runs in done) for side in (1, 0)]
    return LiftSoFar(
        Lift(len(done), *passes) if done and len(done) == len(pairs) else None,
        ", ".join(sorted({loaded.runner for _, loaded in done})),
        len(done),
        len(pairs),
    )
