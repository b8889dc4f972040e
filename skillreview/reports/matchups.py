"""A round's two versions, as its judges see them."""

from typing import NamedTuple

from skillreview.diff.lines import MOST_LINES
from skillreview.library import evidence
from skillreview.library.snapshot import digest
from skillreview.llm import questions
from skillreview.messages import Refused, say
from skillreview.method.panel import Ballots, Rule, Seat
from skillreview.method.steering import steering_lines
from skillreview.models import Round, Vote
from skillreview.reports import review
from skillreview.vcs.objects import Objects


class Steering(NamedTuple):
    file: str
    line: int
    text: str


class Matchup(NamedTuple):
    key: str
    rule: Rule
    old: dict[str, str]
    new: dict[str, str]
    pairing: questions.Pairing

    def ballots(self) -> Ballots:
        votes = Vote.objects.filter(panel=self.key).values_list("judge", "new_first", "data")
        return {Seat(judge, new_first): data["choice"] for judge, new_first, data in votes}

    @property
    def steering(self) -> list[Steering]:
        return [
            Steering(file, *found)
            for file, text in self.new.items()
            for found in steering_lines(text)
        ]


def matchup(objects: Objects, round: Round, rule: Rule) -> Matchup:
    """`rule` is for a new panel. One that has begun keeps its own."""
    rule = round.panel_data["rule"] if round.panel_data else rule
    versions = review.versions(objects, round)
    if versions is None:
        raise Refused(say("This round has no diff, so there is nothing to judge."))
    if not all(side.file_name for side in versions):
        raise Refused(say("A whole skill comes or goes, so there are no two versions to judge."))
    old, new = evidence.compared_texts(*versions)
    shown = [
        {name: evidence.as_shown(name, text) for name, text in side.items()} for side in (old, new)
    ]
    if shown[0] == shown[1]:
        raise Refused(say("Both versions have the same text, so there is nothing to judge."))
    if any(text.count("\n") > MOST_LINES for side in shown for text in side.values()):
        raise Refused(
            say("The text is too long: a file has more than %(limit)s lines.", limit=MOST_LINES)
        )
    files = {name for side in versions for name in evidence.listed_files(side)}
    pairing = questions.pairing(shown[0], shown[1], files)
    key = digest(rule, *(repr(sorted(side.items())) for side in shown))
    return Matchup(key, rule, old, new, pairing)
