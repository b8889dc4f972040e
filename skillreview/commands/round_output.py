"""A round, as commands print it."""

from skillreview.commands.output import print_json, print_text
from skillreview.models import Round
from skillreview.reports.round_json import as_json


def as_line(round: Round) -> str:
    votes = round.tally
    tally = (
        f"  [{votes['better']} better, {votes['worse']} worse; {votes['source']}]" if votes else ""
    )
    commit = round.commit[:8] or "-"
    return (
        f"{round.key:<12}  {round.state:<8}  {commit:<8}  {round.skill.name}: "
        f"{round.subject}{tally}{'  [blocked]' * round.is_blocked}"
    )


def print_round(round: Round, sentence: str, as_object: bool, **more: object) -> None:
    if as_object:
        print_json(as_json(round) | more)
    else:
        print_text(f"{as_line(round)}\n{sentence}")
