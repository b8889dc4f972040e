"""Calls a round's judges, one vote at a time. The first call fills the cache for the rest."""

from functools import partial

from django.db import transaction

from skillreview.formats.record import Panel, PanelVote, Quote
from skillreview.jobs.asking import gateway
from skillreview.library import team_rubric
from skillreview.llm.answers import Comparison
from skillreview.method import panel
from skillreview.method.panel import Rule, Seat
from skillreview.method.quotes import line_of
from skillreview.models import Call, ModelSettings, Round, Task, Vote
from skillreview.models.locks import named_lock
from skillreview.reports.matchups import Matchup, matchup

MOST_QUOTES = 3


def run(task: Task) -> None:
    round, settings = Round.objects.get(tasks=task), ModelSettings.load()
    with task.repository.mirror.objects() as objects:
        versions = matchup(objects, round, settings.rule)
    with named_lock(f"subject-{versions.key[:3]}"):
        _publish(round, versions.key, settings.rule)
        while seat := panel.next_seat(settings.rule, versions.ballots(), task.least_judges):
            model = _model_for(seat, task, settings, versions.key)
            question = versions.pairing.question(team_rubric.current(), seat.new_first)
            gateway.ask(
                task, model, question, partial(_store, round, versions, settings.rule, seat, model)
            )


def _model_for(seat: Seat, task: Task, settings: ModelSettings, key: str) -> str:
    if first_order := Vote.objects.filter(
        panel=key, judge=seat.judge, backend=settings.backend
    ).first():
        return first_order.model
    return task.model if seat.judge >= task.least_judges else settings.judge


def _store(
    round: Round,
    versions: Matchup,
    rule: Rule,
    seat: Seat,
    model: str,
    answer: Comparison,
    call: Call,
) -> None:
    claimed = [quote for quote in dict.fromkeys(answer.quotes) if quote][:MOST_QUOTES]
    quotes = [found for quote in claimed if (found := _locate(versions, quote))]
    contradicted = _locate(versions, answer.contradicted_rule) if answer.contradicted_rule else None
    vote = PanelVote(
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
    )
    Vote.objects.create(
        panel=versions.key,
        judge=seat.judge,
        new_first=seat.new_first,
        backend=ModelSettings.load().backend,
        model=model,
        data=vote.model_dump(),
        call=call,
    )
    _publish(round, versions.key, rule)


def _locate(versions: Matchup, quote: str) -> Quote | None:
    for texts in (versions.new, versions.old):
        for file, text in texts.items():
            if line := line_of(quote, text):
                return Quote(
                    text=quote, file=file, side="new" if texts is versions.new else "old", line=line
                )
    return None


@transaction.atomic
def _publish(round: Round, key: str, rule: Rule) -> None:
    """Copies the votes onto the round, where lists, pages and its record read them."""
    votes = [
        PanelVote(**data) for data in Vote.objects.filter(panel=key).values_list("data", flat=True)
    ]
    # A round that was decided meanwhile keeps the evidence that it was decided on.
    latest = (
        Round.objects.filter(pk=round.pk, verdict=round.verdict).exclude(state="landing").first()
    )
    if votes and latest:
        latest.set_panel(Panel(key=key, rule=rule, votes=votes))
        latest.save(update_fields=["panel_data", "advice"])
        round.repository.announce_change()
