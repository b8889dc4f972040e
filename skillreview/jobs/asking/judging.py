"""Calls a round's judges, one vote at a time. The first call fills the cache for the rest."""

from functools import partial

from django.db import transaction

from skillreview.actions.asking import can_be_judged
from skillreview.formats.record import Panel, PanelVote, Quote
from skillreview.jobs.asking import gateway
from skillreview.library import team_rubric
from skillreview.llm.answers import Comparison
from skillreview.messages import Refused, say
from skillreview.method import panel
from skillreview.method.panel import Seat
from skillreview.method.quotes import line_of
from skillreview.models import Call, ModelSettings, Round, State, Task, Vote
from skillreview.models.locks import named_lock
from skillreview.reports.matchups import Matchup, matchup

MOST_QUOTES = 3


def run(task: Task) -> None:
    round, settings = Round.objects.get(pk=task.round_id or 0), ModelSettings.load()
    with task.repository.mirror.objects() as objects:
        versions = matchup(objects, round, settings.rule)
    with named_lock(f"subject-{versions.key[:3]}"):
        _publish(round, versions)
        while seat := panel.next_seat(versions.rule, versions.ballots(), task.least_judges):
            if not can_be_judged(Round.objects.get(pk=round.pk)):
                raise Refused(say("The round was decided or went stale, so the panel stopped."))
            model = _model_for(seat, task, settings, versions.key)
            question = versions.pairing.question(team_rubric.current(), seat.new_first)
            vote = Vote(panel=versions.key, backend=settings.backend, model=model, **seat._asdict())
            gateway.ask(task, model, question, partial(_store, round, versions, vote))


def _model_for(seat: Seat, task: Task, settings: ModelSettings, key: str) -> str:
    if task.model and seat.judge >= task.least_judges:
        return task.model
    first_order = Vote.objects.filter(panel=key, judge=seat.judge, backend=settings.backend).first()
    return first_order.model if first_order else settings.judge


def _store(round: Round, versions: Matchup, vote: Vote, answer: Comparison, call: Call) -> None:
    seat = Seat(vote.judge, vote.new_first)
    claimed = [quote for quote in dict.fromkeys(answer.quotes) if quote][:MOST_QUOTES]
    quotes = [found for quote in claimed if (found := _locate(versions, quote))]
    contradicted = _locate(versions, answer.contradicted_rule) if answer.contradicted_rule else None
    vote.call = call
    vote.data = PanelVote(
        judge=seat.judge,
        model=call.model,
        new_is="A" if seat.new_first else "B",
        choice=panel.choice_of(answer.winner.lower(), seat),
        margin=answer.margin,
        explanation=answer.explanation,
        quotes=quotes,
        contradicted_rule=contradicted,
        invented_quotes=len(claimed)
        - len(quotes)
        + bool(answer.contradicted_rule and not contradicted),
        usage=call.usage._asdict() if call.usage else None,
    ).model_dump()
    vote.save()
    _publish(round, versions)


def _locate(versions: Matchup, quote: str) -> Quote | None:
    for texts in (versions.new, versions.old):
        for file, text in texts.items():
            if line := line_of(quote, text):
                return Quote(
                    text=quote, file=file, side="new" if texts is versions.new else "old", line=line
                )
    return None


@transaction.atomic
def _publish(round: Round, versions: Matchup) -> None:
    """Copies the votes onto the round, where lists, pages and its record read them."""
    votes = [
        PanelVote(**data)
        for data in Vote.objects.filter(panel=versions.key).values_list("data", flat=True)
    ]
    # A round that was decided meanwhile keeps the evidence that it was decided on.
    latest = (
        Round.objects.filter(pk=round.pk, verdict=round.verdict)
        .exclude(state=State.LANDING)
        .first()
    )
    if votes and latest:
        latest.set_panel(Panel(key=versions.key, rule=versions.rule, votes=votes))
        latest.save(update_fields=["panel_data", "advice"])
        round.repository.announce_change()
