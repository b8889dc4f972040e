"""Static totals of past versions. Run as a program, it scores a batch beside the server."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from skillreview.library import evidence, team_rubric
from skillreview.library.snapshot import Revision
from skillreview.vcs.cat_file import MissingObject
from skillreview.vcs.mirror import Mirror

Scored = tuple[float | None, str]  # the total, and the key of any model's score


def score(mirror: Mirror, versions: Sequence[Sequence[str]]) -> list[Scored]:
    """Each version is a commit and a folder."""
    rubric, found = team_rubric.current(), list[Scored]()
    with mirror.objects() as objects:
        for commit, folder in versions:
            try:
                skill = Revision(objects, commit).skill(folder)
                assessment = skill.assessment()
            except MissingObject:
                assessment = None
            found.append(
                (rubric.total(assessment.scores).points, evidence.score_key(skill))
                if assessment
                else (None, "")
            )
    return found


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    json.dump(score(Mirror(Path(sys.argv[1])), json.load(sys.stdin)), sys.stdout)
