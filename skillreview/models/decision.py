"""Each decision in the records, in the few columns that trends need."""

from collections import defaultdict
from typing import Self

from django.db import models

from skillreview.formats.log_cells import Tally, is_dry_run
from skillreview.method import panel
from skillreview.models.repository import Repository
from skillreview.models.round import Round
lazy from skillreview.formats.record import Decision, Record
lazy from skillreview.method.advice import from_imported


class DecisionRow(models.Model):
    """A round's first decision. A later revert is hindsight, and not an answer to the advice."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="decisions")
    round = models.OneToOneField(
        Round, models.CASCADE, primary_key=True, related_name="first_decision"
    )
    verdict = models.TextField()
    at = models.DateTimeField()
    advice = models.TextField()
    advised_by = models.TextField()
    hours_waited = models.FloatField(null=True)
    votes = models.JSONField()

    @classmethod
    def of(cls, round: Round, record: Record) -> Self:
        decision = record.decisions[0]
        hours = (decision.decided_at - record.created_at).total_seconds() / 3600
        row = cls(
            repository_id=round.repository_id,
            round=round,
            verdict=decision.verdict,
            at=decision.decided_at,
            votes={},
        )
        row.hours_waited, advice = hours if hours >= 0 else None, None
        if decision.panel and decision.panel.votes:
            ballots = {panel.Seat(v.judge, v.new_is == "A"): v.choice for v in decision.panel.votes}
            advice, row.votes = (
                panel.advise(decision.panel.rule, ballots),
                _by_model(decision, ballots),
            )
            row.advised_by = ", ".join(sorted(row.votes))
        elif votes := decision.votes:
            advice = from_imported(
                Tally(votes.better, votes.worse, votes.tie), is_dry_run(votes.mode)
            )
            row.advised_by = votes.source
        row.advice = advice.verdict if advice else ""
        return row


def _by_model(decision: Decision, ballots: panel.Ballots) -> dict[str, list[int]]:
    """Paired judges, those that went by the order, votes, and those on the reviewer's side."""
    counts: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for vote in decision.panel.votes if decision.panel else ():
        is_second = vote.new_is == "A" and panel.Seat(vote.judge, False) in ballots
        agrees = vote.choice == ("better" if decision.verdict == "keep" else "worse")
        found = (is_second, is_second and panel.is_order_dependent(vote.judge, ballots), 1, agrees)
        counts[vote.model] = [
            total + each for total, each in zip(counts[vote.model], found, strict=True)
        ]
    return dict(counts)
