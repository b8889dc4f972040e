"""What deciding some rounds would write."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import compress, groupby
from operator import attrgetter
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from skillreview.decisions.bookkeeping import meta_of
from skillreview.decisions.draft import Draft
from skillreview.decisions.entangled import entangled
from skillreview.decisions.intent import Intent, Subject
from skillreview.decisions.notes import summary
from skillreview.decisions.plan import Outcome, decide
from skillreview.decisions.survival import comes_back, is_lost
from skillreview.decisions.undo import Conflict
from skillreview.formats.record import Comment, Evals, Verdict, Votes
from skillreview.formats.versions import Step
from skillreview.library.exam import Exam
from skillreview.library.forecast import high_risk_breaks
from skillreview.library.snapshot import Revision, Snapshot
from skillreview.messages import Message, Refused, UserError, say
from skillreview.models import Landing, Origin, Repository, Round, State
from skillreview.reports import links, review
from skillreview.reports.comparison import of_round, released_breaks
from skillreview.reports.lookup import later_rounds
from skillreview.reports.standings import measured
from skillreview.vcs.objects import Objects

MOST_LOOKED_BACK = 10


class Preview(NamedTuple):
    verdict: Verdict
    draft: Draft
    outcome: Outcome | None
    refusal: UserError | None

    @property
    def conflict(self) -> Conflict | None:
        return self.refusal if isinstance(self.refusal, Conflict) else None


def to_measure(draft: Draft, rounds: list[Round], intent: Intent) -> Snapshot | None:
    """The version whose pass rates are recorded. A revert records them where its new version
    would otherwise show those of the last."""
    newest = rounds[-1]
    if intent.verdict == "keep":
        return review.released(draft, newest)
    folder = review.folder_in(draft, newest)
    if not newest.skill.case_count or not meta_of(draft.skill(folder)).has_rates:
        return None
    trial = Draft(draft.mirror, draft.objects, draft.commit, writes=False)
    outcome = plan(trial, newest.repository, rounds, intent, is_brief=True)
    return trial.skill(folder) if outcome.version != outcome.old_version else None


def plan(
    draft: Draft,
    repository: Repository,
    rounds: list[Round],
    intent: Intent,
    *,
    is_brief: bool = False,
) -> Outcome:
    """`is_brief` leaves out the evidence, which changes no version and no conflict."""
    newest = rounds[-1]
    if intent.verdict == "keep" and (lost := next(lost_among(draft, rounds), None)):
        raise Refused(nothing_to_keep(lost))
    if is_brief:
        return decide(
            draft,
            review.folder_in(draft, newest),
            newest.skill.name,
            list(map(_subject, rounds)),
            intent,
        )
    if version := to_measure(draft, rounds, intent):
        results = measured(repository, Exam(version))
        intent = replace(intent, results=results, other_logs=repository.taken_paths)
    graded = [(round, _evals(draft.objects, round)) for round in rounds]
    if intent.verdict == "keep":
        intent = _with_failures(draft, rounds, intent)
    else:
        intent = _with_breaks(draft, rounds, intent)
    edits = links.on_decision(graded, intent.verdict, intent.reason, intent.time.date())
    is_chosen = newest.branch == repository.indexed_branch
    intent = replace(
        intent, issue_edits=repository.without_uncommitted(edits) if is_chosen else edits
    )
    subjects = [
        _subject(round)._replace(
            votes=Votes.model_validate(round.votes) if round.votes else None,
            panel=round.panel,
            advice=round.advice or None,
            evals=evals,
            measure=round.measure,
            issues=[issue.key for issue in links.linked(round, evals)],
            comments=[Comment(**row) for row in round.comments.values("author", "text", "at")],
        )
        for round, evals in graded
    ]
    outcome = decide(draft, review.folder_in(draft, newest), newest.skill.name, subjects, intent)
    return outcome._replace(issue_edits=edits)


def nothing_to_keep(lost: Round) -> Message:
    return say(
        "A later revert or merge took out all that “%(title)s” changed, so there is "
        "nothing to keep. Dismiss it, or make the edit again.",
        title=summary(lost.subject),
    )


def lost_among(tip: Revision, rounds: list[Round]) -> Iterator[Round]:
    """Those whose commit is on the branch, though nothing is left of their edit."""
    rounds = [round for round in rounds if round.origin == Origin.COMMIT]
    if not rounds or not (today := review.released(tip, rounds[0])).file_name:
        return
    since_first = rounds[0].skill.rounds.filter(
        origin=Origin.COMMIT,
        is_current=True,
        branch=rounds[0].branch,
        position__gt=rounds[0].position,
    )
    candidates, living = since_first.in_order(), set[str]()  # read only if an edit does not show

    def after(round: Round) -> Iterator[review.Versions]:
        for each in candidates:
            if each.position > round.position and (found := review.versions(tip.objects, each)):
                yield found

    for round in reversed(rounds):
        if (found := review.versions(tip.objects, round)) is None:
            continue
        if is_lost(found, after(round), today, living):
            yield round
        else:
            living.add(found.after.fingerprint)


def taken_out(tip: Revision, reverted: Revision, rounds: list[Round]) -> list[Round]:
    lost = set(lost_among(reverted, rounds)) - set(lost_among(tip, rounds))
    return [round for round in rounds if round in lost]


def reverts_by_hand(repository: Repository) -> QuerySet[Landing]:
    return repository.landings.filter(kind=Landing.Kind.REVERT).exclude(answers={})


def overwritten(repository: Repository, rounds: QuerySet[Round]) -> set[int]:
    """Which of these a revert by hand has taken out. Git is asked only after one."""
    if not reverts_by_hand(repository).exists():
        return set()
    exposed = rounds.filter(
        state__in=[State.REVIEW, State.KEPT, State.HISTORY],
        is_current=True,
        skill__in=reverts_by_hand(repository).values("rounds__skill"),
    )
    lost: set[int] = set()
    ordered = exposed.select_related("skill").order_by("skill", "branch", "position")
    for _, group in groupby(ordered, attrgetter("skill_id", "branch")):
        with repository.mirror.objects() as objects:
            tip = Revision(objects, (own := list(group))[0].branch_tip)
            lost.update(round.pk for round in lost_among(tip, own))
    return lost


def reverted_in_name(repository: Repository, ids: list[int]) -> set[int]:
    reverted = repository.rounds.filter(id__in=ids, state=State.REVERTED, verdict="revert")
    rounds = reverted.only("state", "record_data", "repository")
    return {round.pk for round in rounds if round.is_reverted_in_name}


def restored_by_revert(tip: Revision, reverted: Revision, round: Round) -> list[Round]:
    """Earlier rounds that were reverted in name, since this one had already replaced their text."""
    earlier = round.skill.rounds.filter(
        state=State.REVERTED, verdict="revert", branch=round.branch, position__lt=round.position
    )
    folder = review.folder_in(tip, round)
    return [
        each
        for each in earlier.order_by("-position")[:MOST_LOOKED_BACK]
        if each.is_reverted_in_name
        and (found := review.versions(tip.objects, each))
        and comes_back(found, tip.skill(folder), reverted.skill(folder))
    ]


def breaks_of_revert(tip: Revision, reverted: Revision, round: Round) -> list[str]:
    if not round.skill.case_count:
        return []
    folder = review.folder_in(tip, round)
    return high_risk_breaks(tip.skill(folder), reverted.skill(folder))


def _with_failures(draft: Draft, rounds: list[Round], intent: Intent) -> Intent:
    """The cases that a keep is known to release failing, going by today's results."""
    passing = {each.id for each in intent.results if each.result == "pass"}
    breaks = [id for id in released_breaks(draft.objects, rounds) if id not in passing]
    failing = [
        each.id
        for each in intent.results
        if (each.result, each.type) == ("fail", "regression") and each.id not in breaks
    ]
    return replace(intent, breaks=breaks, failing=failing)


def _with_breaks(draft: Draft, rounds: list[Round], intent: Intent) -> Intent:
    """Tries a revert, to tell which cases it breaks."""
    if not rounds[0].skill.case_count:
        return intent
    trial = Draft(draft.mirror, draft.objects, draft.commit, writes=False)
    plan(trial, rounds[0].repository, rounds, intent, is_brief=True)
    return replace(intent, breaks=breaks_of_revert(draft, trial, rounds[0]))


def revert_with(objects: Objects, round: Round) -> list[Round]:
    """The later rounds that let this one be undone cleanly: those that build on it, or else all."""
    later, repository = later_rounds(round), round.repository
    own, *others = (review.versions(objects, each) for each in (round, *later))
    needed = later
    if own and all(others):
        scratch = Draft(repository.own_mirror, objects, round.branch_tip, writes=False)
        steps = list(filter(None, others))
        needed = list(
            compress(later, entangled(scratch, review.folder_in(scratch, round), own.before, steps))
        )
    for rounds in filter(None, [needed] if needed == later else [needed, later]):
        if preview(repository, objects, [round, *rounds], "revert", is_brief=True).outcome:
            return rounds
    return []


def _subject(round: Round) -> Subject:
    was_kept = round.verdict == "keep" or bool(round.covered_by)
    return Subject(
        round.as_record(), round.origin != Origin.SUBMIT, was_kept, round.verdict == "revert"
    )


def _evals(objects: Objects, round: Round) -> Evals | None:
    comparison = of_round(objects, round)
    return comparison.evals if comparison and comparison.rows else None


def preview(
    repository: Repository,
    objects: Objects,
    rounds: list[Round],
    verdict: Verdict,
    *,
    reason: str = "",
    step: Step = "patch",
    answers: Mapping[str, str] = {},
    lesson: str | None = None,
    is_brief: bool = False,
) -> Preview:
    draft = Draft(repository.own_mirror, objects, rounds[0].branch_tip, writes=False)
    intent = Intent(
        "preview",
        verdict,
        repository.actor,
        timezone.localtime(),
        reason,
        step,
        answers,
        lesson=lesson,
    )
    try:
        return Preview(
            verdict, draft, plan(draft, repository, rounds, intent, is_brief=is_brief), None
        )
    except UserError as refusal:
        return Preview(verdict, draft, None, refusal)
