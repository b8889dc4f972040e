from collections.abc import Mapping, Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Q

from skillreview.actions.asking import cancel
from skillreview.actions.typed import checked
from skillreview.decisions.notes import summary
from skillreview.formats.log_cells import Tally
from skillreview.formats.meta import MATURITIES
from skillreview.formats.record import Verdict, Votes
from skillreview.formats.versions import Step
from skillreview.messages import BadInput, Message, Refused, say
from skillreview.models import Grading, Landing, Origin, Repository, Round, Source, State
from skillreview.models.round import Rounds

MOST_COMMENTS = 50

_CANNOT_DECIDE = {
    State.REVERTED: say(
        "This round has been reverted. To bring its edit back, commit or submit it again."
    ),
    State.HISTORY: say(
        "This round is history, which can only be reverted. Return it to the inbox to keep it."
    ),
    State.STALE: say(
        "This round is stale: its commit has left the branch, or the skill has changed since it "
        "was submitted. Review the newer round, or submit it again."
    ),
    State.CHECKING: say("Its run is still gathering evidence on this round."),
    State.DROPPED: say("This round was dropped. Return it to the inbox first."),
}


class NeedsReason(Refused):
    pass


@transaction.atomic
def decide(
    repository: Repository,
    keys: list[str],
    verdict: Verdict,
    *,
    seen_at: datetime,
    reason: str = "",
    step: Step = "patch",
    answers: Mapping[str, str] = {},
    acknowledged: Sequence[str] = (),
    maturity: str = "",
    lesson: str | None = None,
) -> Landing | None:
    """Asks for rounds of one skill to be decided together. None means that they already are.

    `seen_at` is when the reviewer last saw the rounds. A different decision since then is a rival,
    and wins: a revert that raced a keep must not undo it.
    """
    reason = checked("reason", reason)
    rounds = list(repository.rounds.filter(key__in=keys))
    if not rounds or len(rounds) != len(set(keys)):
        raise Refused(say("A round is no longer there. Reload the page."))
    if len({(round.skill_id, round.branch) for round in rounds}) > 1:
        raise Refused(say("Only rounds of one skill, on one branch, can be decided together."))
    recent = Landing.objects.filter(
        Q(status=Landing.Status.PENDING)
        | Q(status=Landing.Status.LANDED, finished_at__gte=seen_at),
        rounds__in=rounds,
    )
    if rival := recent.exclude(kind=verdict).first():
        raise Refused(_rival_message(rival))
    done = State.KEPT if verdict == "keep" else State.REVERTED
    undecided = [round for round in rounds if round.state not in (done, State.LANDING)]
    if not undecided:
        return recent.last()
    for round in undecided:
        check_allowed(round, verdict, undecided)
        # Keep is checked again as it lands, once its cases have run, and the gate speaks first.
        if verdict == "revert" or not (round.skill.case_count or round.is_blocked):
            check_reason(round, verdict, reason)
    landing = Landing.objects.create(
        repository=repository,
        kind=verdict,
        seen={round.key: [round.edit, round.verdict] for round in undecided},
        reviewer_name=repository.actor.name,
        reviewer_email=repository.actor.email,
        reason=reason,
        step=step,
        answers=dict(answers),
        acknowledged=list(acknowledged),
        details={
            "maturity": maturity * (maturity in MATURITIES),
            "lesson": lesson and checked("lesson", lesson),
        }
        if verdict == "keep"
        else {},
    )
    landing.rounds.set(undecided)
    cancel(repository, repository.tasks.filter(round__landings=landing))
    for state in {round.state for round in undecided}:
        Round.objects.filter(landings=landing).move(state, State.LANDING, landing.reviewer_name)
    repository.announce_change()
    return landing


def _check_nothing_follows(round: Round) -> None:
    if following := round.follower(State.KEPT, State.LANDING):
        raise Refused(
            say(
                "Revert round %(round)s first, or the retired skill's text would be in neither.",
                round=following.key,
            )
        )


def _rival_message(rival: Landing) -> Message:
    if rival.kind == Landing.Kind.KEEP:
        return say(
            "%(name)s was first, and kept this round. Nothing else was written.",
            name=rival.reviewer_name,
        )
    return say(
        "%(name)s was first, and reverted this round. Nothing else was written.",
        name=rival.reviewer_name,
    )


def check_allowed(round: Round, verdict: Verdict, together: Sequence[Round]) -> None:
    if round.origin == Origin.LOG:
        raise Refused(
            say("This round comes from a log row with no commit, so there is nothing to change.")
        )
    if round.state != State.REVIEW and not (
        verdict == "revert" and round.state in (State.KEPT, State.HISTORY)
    ):
        raise Refused(_CANNOT_DECIDE[State(round.state)])
    repository = round.repository
    if verdict == "keep" and repository.needs_second_person and round.is_by(repository.actor):
        raise Refused(say("You are this round's author, so someone else must keep it."))
    if verdict == "keep" and (first := round.waits_for):
        raise Refused(
            say("Keep round %(round)s first. It carries this skill's text over.", round=first.key)
        )
    if verdict == "revert" and round.source == Source.UPKEEP:
        _check_nothing_follows(round)
    if (below := round.stack[:-1]) and not set(below) <= set(together):
        raise Refused(
            say(
                "This round stands on round %(round)s. Decide that one first, or "
                "keep them together.",
                round=below[0].key,
            )
        )


def check_reason(round: Round, verdict: Verdict, reason: str) -> None:
    if round.advice not in ("", "unsure", verdict) and not reason:
        raise NeedsReason(
            say(
                "The advice on “%(title)s” is %(advice)s. Give a reason to go against it.",
                title=summary(round.subject),
                advice=say("to keep it") if round.advice == "keep" else say("to revert it"),
            )
        )


def comment(round: Round, text: str) -> None:
    """It goes into the record with the next decision."""
    if not (text := checked("comment", text)):
        raise BadInput(say("Write the comment first."))
    if round.comments.count() >= MOST_COMMENTS:
        raise Refused(say("A round takes at most %(limit)s comments.", limit=MOST_COMMENTS))
    last = round.comments.last()
    if last is None or last.text != text:
        round.comments.create(author=round.repository.actor.name, text=text)


@transaction.atomic
def dismiss(repository: Repository, rounds: Rounds) -> int:
    """Takes rounds out of the inbox, and writes no commit. A submitted round is dropped."""
    cancel(repository, repository.tasks.filter(round__in=rounds))
    count = rounds.dismissable().update(is_dismissed=True)
    _settle(repository)
    if count:
        repository.note(say("Dismissed rounds: %(count)s.", count=count))
    return count


@transaction.atomic
def supply_votes(round: Round, tally: Tally, by: str) -> None:
    """Another's judges. A later supply replaces an earlier one, and never a log's tally."""
    round.refresh_from_db()
    if round.state != State.REVIEW:
        raise Refused(say("Only a round that awaits review takes votes."))
    if round.votes and round.votes["source"] != "supplied":
        raise Refused(say("This round has votes from a results log already."))
    round.set_evidence(
        Votes(**tally._asdict(), source="supplied", mode="supplied", file=by), round.dimensions
    )
    round.save(update_fields=["votes", "advice"])
    round.repository.announce_change()


@transaction.atomic
def restore(repository: Repository, rounds: Rounds) -> int:
    count = rounds.filter(is_dismissed=True, state__in=[State.HISTORY, State.DROPPED]).update(
        is_dismissed=False, grading=Grading.DUE
    )
    _settle(repository)
    if count:
        repository.note(say("Returned rounds to the inbox: %(count)s.", count=count))
    return count


def _settle(repository: Repository) -> None:
    repository.rounds.follow_parents()
    repository.rounds.exclude(state=State.LANDING).settle(by=repository.actor.name)
    repository.announce_change()


@transaction.atomic
def merge_branch(repository: Repository, branch: str, tip: str) -> Landing:
    """Asks for a branch whose rounds are all decided to be merged, as it stood at `tip`."""
    repository.refresh_from_db()
    if repository.branches.get(branch) != tip or branch == repository.indexed_branch:
        raise Refused(say("%(branch)s has new commits. Review them before merging.", branch=branch))
    if repository.rounds.filter(branch=branch, state__in=[State.REVIEW, State.LANDING]).exists():
        raise Refused(say("%(branch)s still has rounds to decide.", branch=branch))
    dismissed = repository.rounds.filter(branch=branch, state=State.HISTORY, is_dismissed=True)
    if repository.needs_second_person and any(each.is_by(repository.actor) for each in dismissed):
        raise Refused(
            say(
                "%(branch)s has undecided rounds of yours, so someone else must merge it.",
                branch=branch,
            )
        )
    return Landing.objects.create(
        repository=repository,
        kind=Landing.Kind.MERGE,
        seen={branch: tip},
        reviewer_name=repository.actor.name,
        reviewer_email=repository.actor.email,
    )
