"""The evolution report. Pages and exports all show the sections that `report` computes."""

from skillreview.reports.trends import backlog, judges, movement, passing, ratchet, yields
from skillreview.reports.trends.facts import Facts
from skillreview.reports.trends.parts import Report


def report(facts: Facts) -> Report:
    sections = [
        ratchet.section(facts),
        passing.section(facts),
        movement.section(facts),
        yields.section(facts),
    ]
    if not facts.is_bare_log:
        sections += [judges.section(facts), backlog.section(facts)]
    return Report(facts.title, sections, facts.problems)
