"""Two versions of a skill, case by case. The gate's verdict comes from here and nowhere else."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from skillreview.formats import hypothesis, layout
from skillreview.formats.record import CaseResult, Evals
from skillreview.formats.text import decode, printable
from skillreview.library import crossings
from skillreview.library.exam import Exam, Pair, hand_off_pairs, pairs, sittings_of
from skillreview.library.snapshot import Revision, Snapshot, digest
from skillreview.messages import Message, Unreadable, say
from skillreview.method import gate
from skillreview.method.gate import Concern
from skillreview.method.marks import Standing
from skillreview.models import Origin, Repository, Round, State
from skillreview.reports import review
from skillreview.reports.ledger import Ledger, Run
from skillreview.reports.lookup import blocked_later, unkept
from skillreview.vcs.objects import Objects

EVERYTHING = "*"  # acknowledges whatever needs it


class Row(NamedTuple):
    result: CaseResult
    before: Run | None
    after: Run


class Comparison:
    """Results are read on first use, so run the cases before that."""

    def __init__(
        self,
        repository: Repository,
        before: Snapshot,
        after: Snapshot,
        target: str = "",
        callers: Sequence[str] | None = None,
    ) -> None:
        self.repository, self.target, self.ledger = repository, target, Ledger(repository)
        self.base, self.candidate = Exam(before), Exam(after)
        callers = repository.callers_of(before.folder) if callers is None else callers
        hand_offs = hand_off_pairs(before, after, callers)
        self.callers = sorted({pair.after.exam.skill.folder for pair in hand_offs})
        self.pairs = pairs(self.base, self.candidate) + hand_offs
        self.sittings = sittings_of(self.pairs)

    @cached_property
    def rows(self) -> list[Row]:
        """Broken cases first, and then fixed ones."""
        self.ledger.load(self.sittings)
        rows = [self._row(pair, *self.ledger.runs(pair)) for pair in self.pairs]
        return sorted(rows, key=lambda row: gate.rank(row.result))

    @cached_property
    def evals(self) -> Evals:
        cases = [row.result for row in self.rows]
        is_fixed = any(case.id == self.target and case.change == "fixed" for case in cases)
        return Evals(
            cases=cases,
            counts=dict(Counter(case.change for case in cases)),
            fixed_target=self.target if is_fixed else "",
        )

    @property
    def passing(self) -> set[str]:
        """The base's cases that hold."""
        return {c.id for c in self.evals.cases if c.change == "passing" and not c.is_own}

    @property
    def why_blocked(self) -> Message | None:
        return gate.why_blocked(self.evals.cases)

    @property
    def warning(self) -> Message | None:
        return gate.warning(self.evals.cases)

    def concerns(self, lines: int, dimensions: list[int | str]) -> list[Concern]:
        """The red lines that it crosses, and then what the evals could not settle."""
        found = crossings.crossed(self.base, self.candidate.skill, lines, dimensions)
        for problem in self.base.problems or self.candidate.problems:
            message = say("%(file)s cannot be read, so its cases were not run.", file=problem.place)
            found.append(Concern("unreadable", message))
        return found + gate.concerns(self.evals.cases)

    def _row(self, pair: Pair, before: Run | None, after: Run) -> Row:
        case = pair.after.case
        old, new = before.standing if before else Standing(), after.standing
        change = gate.change(old, new)
        if pair.before and None not in pair.before.members and None in pair.after.members:
            change = "broken"  # a chain that has lost a skill need not be run to know it
        result = CaseResult(
            id=case.id,
            type=case.type,
            risk=case.risk,
            before=old.result if before else None,
            after=new.result,
            # A checker that the round itself changed cannot vouch for a fix.
            change="passing" if pair.is_own and change == "fixed" else change,
            runner=after.runner or (before.runner if before else ""),
            is_own=pair.is_own,
            is_same_output=pair.before is not None
            and pair.before.output_key == pair.after.output_key,
            waits_for_scripts=after.waits_for_scripts(self.repository),
        )
        return Row(result, before, after)


def of_round(objects: Objects, round: Round) -> Comparison | None:
    found = review.versions(objects, round)
    return Comparison(round.repository, *found, _target(round, found.after)) if found else None


class Inheritance(NamedTuple):
    """From before an earlier commit that was not kept: to after a round, and to its release."""

    to_round: Comparison
    to_release: Comparison

    @property
    def unmended(self) -> list[CaseResult]:
        mended = self.to_release.passing
        return [case for case in self.to_round.evals.cases if case.id not in mended]


def beneath(
    objects: Objects, round: Round, together: Sequence[Round] = ()
) -> Iterator[Inheritance]:
    if not round.skill.case_count or round.origin == Origin.BRANCH:
        return
    for start in _starts(objects, round, together):
        if whole := through(objects, start, round):
            today = review.released(Revision(objects, round.branch_tip), round)
            if today.reviewed_files == whole.candidate.skill.reviewed_files:
                yield Inheritance(whole, whole)
            else:
                base, callers = whole.base.skill, whole.callers
                yield Inheritance(whole, Comparison(round.repository, base, today, callers=callers))


def earlier_breaks(objects: Objects, rounds: Sequence[Round]) -> list[str]:
    spans = (span for round in rounds for span in beneath(objects, round, rounds))
    return gate.broken(case for span in spans for case in span.unmended)


def later_breaks(objects: Objects, rounds: Sequence[Round]) -> dict[Round, list[str]]:
    """The later blocked rounds that no edit has mended, each with the cases that it broke."""
    if not (later := blocked_later(rounds[0], rounds)):
        return {}
    named = set(earlier_breaks(objects, rounds))
    today, found = review.released(Revision(objects, rounds[0].branch_tip), rounds[-1]), {}
    for other in later:
        if (sides := review.versions(objects, other)) and (evals := other.evals):
            settled = named | Comparison(other.repository, sides.before, today).passing
            if any(case.id not in settled for case in gate.blocking(evals.cases)):
                found[other] = [id for id in gate.broken(evals.cases) if id not in settled]
    return found


def released_breaks(objects: Objects, rounds: Sequence[Round]) -> list[str]:
    """The high-risk cases that keeping these rounds ships broken, by edits that were not kept."""
    later = (id for ids in later_breaks(objects, rounds).values() for id in ids)
    return list(dict.fromkeys([*earlier_breaks(objects, rounds), *later]))


def _starts(objects: Objects, round: Round, together: Sequence[Round]) -> list[Round]:
    """The first that waits may lack today's cases, so the first that has them is asked too."""

    def yardstick(each: Round) -> str | None:
        found = review.versions(objects, each)
        return found.before.digests.yardstick if found else None

    below = unkept(round).filter(position__lt=round.position)
    earlier = list(below.exclude(id__in=[each.pk for each in together]).in_order())
    waiting = [each for each in earlier if each.state == State.REVIEW]
    own = yardstick(round) if len(waiting) > 1 else None
    firsts = [
        *waiting[:1],
        next((each for each in waiting if own and yardstick(each) == own), None),
    ]
    return [each for each in earlier if each in firsts or each.is_blocked]


def through(objects: Objects, round: Round, last: Round) -> Comparison | None:
    """From before a round to after the last one that is kept together with it."""
    first, final = (review.versions(objects, each) for each in (round, last))
    return (
        Comparison(last.repository, first.before, final.after)
        if first and final and last != round
        else None
    )


def why_blocked(objects: Objects, round: Round, own: Comparison, last: Round) -> Message | None:
    """A case that one round breaks does not block where those kept with it make it pass again."""
    whole = through(objects, round, last) if own.why_blocked else None
    mended = whole.passing if whole else set()
    return gate.why_blocked(
        [case for case in own.evals.cases if case.is_own or case.id not in mended]
    )


def concerns_of(
    round: Round, comparison: Comparison, together: Sequence[Round] = ()
) -> dict[str, Concern]:
    """By a token that changes with the wording, so that a tick covers only what was shown.

    Of rounds that are kept together, the last has the one concern for what lies beneath any.
    """
    concerns = comparison.concerns((round.added or 0) + (round.removed or 0), round.dimensions)
    if round.measure and (code := _changed_code(comparison)):
        message = say(
            "It changes %(files)s, which the goal's command may itself run.",
            files=", ".join(code[:3]),
        )
        concerns.append(Concern("measure", message))
    if not together or round == together[-1]:
        own = gate.broken(comparison.evals.cases)
        earlier = earlier_breaks(comparison.base.skill.objects, together or [round])
        if ids := [id for id in earlier if id not in own]:
            concerns.append(gate.inherited(ids, _breakers(round, ids)))
    return {digest(round.key, str(concern.message))[:16]: concern for concern in concerns}


def _breakers(round: Round, ids: list[str]) -> list[tuple[str, str]]:
    blocked = unkept(round).filter(position__lt=round.position, is_blocked=True).in_order()
    return [
        (each.key, each.subject)
        for each in blocked
        if each.evals and not set(ids).isdisjoint(gate.broken(each.evals.cases))
    ]


def _changed_code(comparison: Comparison) -> list[str]:
    old, new = comparison.base.skill.reviewed_files, comparison.candidate.skill.reviewed_files
    changed = {path for path, _ in old.items() ^ new.items()}
    return sorted(printable(path) for path in changed if not path.lower().endswith(".md"))


def _target(round: Round, skill: Snapshot) -> str:
    if round.hypothesis or round.origin == Origin.SUBMIT:
        return str(round.hypothesis.get("target_eval", ""))
    with suppress(Unreadable):
        if name := skill.find(layout.HYPOTHESIS):
            return hypothesis.read(decode(skill.read(name))).get("target_eval", "")
    return ""
