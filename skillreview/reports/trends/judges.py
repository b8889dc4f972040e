"""Judges against reviewers. A reviewer sees the advice first, so agreement is not accuracy."""

from collections import Counter, defaultdict

from django.utils.translation import gettext as _

from skillreview.method.lift import wilson
from skillreview.reports.trends.facts import Facts
from skillreview.reports.trends.parts import Column, Row, Section, reading, share, table

LEAST_DECISIONS = 10


def section(facts: Facts) -> Section:
    by_panel: dict[str, Counter[str]] = defaultdict(Counter)
    by_model: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for decision in facts.decisions:
        if decision.advice:
            kind = "agreed" if decision.advice == decision.verdict else decision.verdict
            by_panel[decision.advised_by]["unsure" if decision.advice == "unsure" else kind] += 1
        for model, counts in decision.votes.items():
            by_model[model] = [
                total + count for total, count in zip(by_model[model], counts, strict=True)
            ]
    panels = [
        Column("advised_by", _("Advice from"), "scorer"),
        Column("decisions", _("Decisions"), "count"),
        Column("agreed", _("Agreed"), "count"),
        Column("kept_against", _("Kept against it"), "count"),
        Column("reverted_against", _("Reverted against it"), "count"),
        Column("unsure", _("Unsure"), "count"),
        Column("agreement", _("Agreement"), "share"),
        Column("low", _("Low (95%)"), "share"),
        Column("high", _("High (95%)"), "share"),
        Column("too_few", _("Too few to tell"), "flag"),
    ]
    models = [
        Column("model", _("Model")),
        Column("votes", _("Votes"), "count"),
        Column("with_reviewer", _("With the reviewer"), "share"),
        Column("judges", _("Paired judges"), "count"),
        Column("order_dependent", _("Went by the order"), "count"),
        Column("order_share", _("Share"), "share"),
    ]
    votes = [
        (model, cast, share(agreed, cast), paired, swayed, share(swayed, paired))
        for model, (paired, swayed, cast, agreed) in sorted(by_model.items())
    ]
    note = _(
        "Reviewers see the advice before they decide, so agreement does not show that "
        "either is right. Sample votes are no judge's. The advice here is the judges' alone, so a "
        "revert that the gate forced can count against it."
    )
    tables = [
        table(
            "agreement",
            _("Advice and decisions"),
            panels,
            [_row(name, counts) for name, counts in sorted(by_panel.items())],
            note=note,
        ),
        table("votes", _("Votes by model"), models, votes),
    ]
    real = sum((counts for name, counts in by_panel.items() if name != "sample"), Counter[str]())
    empty = _(
        "No round with judges' advice has been decided, so there is no telling how far "
        "to trust them."
    )
    return Section("judges", _("Judges against reviewers"), _summary(real), tables, empty)


def _row(name: str, counts: Counter[str]) -> Row:
    agreed, firm = counts["agreed"], counts.total() - counts["unsure"]
    interval = [round(bound, 4) for bound in wilson(agreed, firm)] if firm else [None, None]
    return (
        name,
        counts.total(),
        agreed,
        counts["keep"],
        counts["revert"],
        counts["unsure"],
        share(agreed, firm),
        *interval,
        firm < LEAST_DECISIONS,
    )


def _summary(counts: Counter[str]) -> list[str]:
    *_counts, agreement, low, high, is_too_few = _row("", counts)
    values = {"agreed": counts["agreed"], "firm": counts.total() - counts["unsure"]}
    if agreement is None:
        return []
    if is_too_few:
        return [
            _(
                "Reviewers followed the judges in %(agreed)s of %(firm)s decisions, "
                "which is too few to tell."
            )
            % values
        ]
    bounds = {"low": reading("share", low), "high": reading("share", high)}
    return [
        _(
            "Reviewers followed the judges in %(agreed)s of %(firm)s decisions (%(low)s "
            "to %(high)s)."
        )
        % (values | bounds)
    ]
