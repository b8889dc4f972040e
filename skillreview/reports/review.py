"""What a reviewer needs to know about one round."""

from typing import NamedTuple

from skillreview.formats import layout
from skillreview.formats.hypothesis import read as read_hypothesis
from skillreview.formats.text import decode
from skillreview.library import team_rubric
from skillreview.library.snapshot import Revision, Snapshot
from skillreview.messages import Message, Unreadable, say
from skillreview.method.rubric import NAMES, Total
from skillreview.method.static import Finding
from skillreview.models import Origin, Round
from skillreview.vcs.cat_file import MissingObject
from skillreview.vcs.objects import FOLDER, Objects

HYPOTHESIS_FIELDS = {
    "problem": say("Problem"),
    "proposed_change": say("Change"),
    "target_eval": say("Target eval"),
    "rollback_condition": say("Roll back if"),
    "reflection": say("Since the last try"),
}


class Versions(NamedTuple):
    before: Snapshot
    after: Snapshot


class ScoreChange(NamedTuple):
    dimension: int
    before: int | None
    after: int | None

    @property
    def delta(self) -> int | None:
        return None if self.before is None or self.after is None else self.after - self.before


class ScoreChanges(NamedTuple):
    rows: list[ScoreChange]
    before: Total | None
    after: Total | None
    new_ties: list[Finding]

    @property
    def measured(self) -> int | None:
        return next((total.measured for total in (self.after, self.before) if total), None)

    @property
    def delta(self) -> float | None:
        return (
            round(self.after.points - self.before.points, 1) if self.before and self.after else None
        )


def versions(objects: Objects, round: Round) -> Versions | None:
    """None for a log row, and for a commit that was rewritten before this clone was made."""
    if round.origin == Origin.LOG:
        return None
    sides = (round.base, round.folder_before), (round.commit, round.folder)
    try:
        before, after = (
            Revision(objects, commit).skill(folder).among(Revision(objects, round.among or commit))
            for commit, folder in sides
        )
    except MissingObject:
        return None
    return Versions(before, after)


def folder_in(tip: Revision, round: Round) -> str:
    # Only the chosen branch's moves are followed; another branch may not have had them.
    is_elsewhere = round.branch != round.repository.indexed_branch and tip.has_skill(round.folder)
    return round.folder if is_elsewhere else round.skill.path


def released(tip: Revision, round: Round) -> Snapshot:
    """What keeping the round releases: later commits are part of it."""
    if round.origin == Origin.SUBMIT:
        return Revision(tip.objects, round.commit).skill(round.folder)
    return tip.skill(folder_in(tip, round))


def score_changes(found: Versions) -> ScoreChanges:
    before, after = found.before.assessment(), found.after.assessment()
    rows = [
        ScoreChange(d, before.scores[d] if before else None, after.scores[d] if after else None)
        for d in NAMES
    ]
    new = after.runtime_ties if before and after and not before.runtime_ties else []
    totals = (
        team_rubric.current().total(side.scores) if side else None for side in (before, after)
    )
    return ScoreChanges(rows, next(totals), next(totals), new)


def hypothesis(round: Round, found: Versions) -> list[tuple[Message, str]]:
    """Its own, or that of a file that it wrote. An older file is another round's."""
    data, name = round.hypothesis, found.after.find(layout.HYPOTHESIS)
    if not data and name and found.before.listing.get(name) != found.after.listing[name]:
        try:
            data = read_hypothesis(decode(found.after.read(name)))
        except Unreadable as error:
            return [(say("Unreadable"), f"{name}: {error}")]
    shown = (None, round.problem, round.subject)
    return [
        (label, data[key]) for key, label in HYPOTHESIS_FIELDS.items() if data.get(key) not in shown
    ]


def changes_other_files(objects: Objects, round: Round) -> bool:
    """Whether its commit also changed something outside the skill, which a revert leaves alone."""
    if round.folder != round.folder_before or round.folder == layout.ROOT:
        return False
    old, new = (objects.commit(id).tree for id in (round.base, round.commit))
    for name in round.folder.split("/"):
        old_entries, new_entries = objects.tree(old), objects.tree(new)
        differing = {path for path, _ in old_entries.items() ^ new_entries.items()}
        if any(
            path not in (name, layout.OWN_FOLDER) and not layout.is_results_log(path)
            for path in differing
        ):
            return True
        if not all(
            name in side and side[name].mode == FOLDER for side in (old_entries, new_entries)
        ):
            return False
        old, new = old_entries[name].id, new_entries[name].id
    return False
