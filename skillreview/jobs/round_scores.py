"""Gives each round its static totals, newest first. A sync would take too long with this in it."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from django.db import transaction
from django.db.models import QuerySet

import skillreview
from skillreview.home import data_folder
from skillreview.library import round_scores, team_rubric
from skillreview.models import Origin, Repository, Round
from skillreview.models.locks import named_lock
from skillreview.vcs.mirror import Mirror

BATCH = 400
WORTH_A_PROCESS = 40


def lock_name(repository: Repository) -> str:
    return f"round-scores-{repository.pk}"


def unscored(rounds: QuerySet[Round]) -> QuerySet[Round]:
    return rounds.filter(is_scored=False)


def score_all(repository: Repository) -> None:
    with named_lock(lock_name(repository)):
        while score_batch(repository, repository.rounds.all()):
            pass


def score_batch(repository: Repository, rounds: QuerySet[Round], processes: int = 1) -> int:
    """Returns how many it scored."""
    unscored(rounds).filter(origin=Origin.LOG).update(is_scored=True)
    rubric = team_rubric.current().version
    columns = ("skill", "position", "id", "base", "folder_before", "commit", "folder")
    # By skill, since one round's result is the next one's base, and is remembered.
    rows = sorted(unscored(rounds).order_by("-position").values_list(*columns)[:BATCH])
    versions = [version for row in rows for version in (row[3:5], row[5:7])]
    if len(rows) < WORTH_A_PROCESS:
        scores = round_scores.score(repository.mirror, versions) if rows else []
    else:
        mirror, size = repository.mirror, -(-len(versions) // processes)
        with ThreadPoolExecutor(processes) as pool:
            parts = pool.map(
                lambda start: _elsewhere(mirror, versions[start : start + size]),
                range(0, len(versions), size),
            )
            scores = [each for part in parts for each in part]
    with transaction.atomic():
        for row, (before, _), (after, key) in zip(rows, scores[::2], scores[1::2], strict=True):
            is_valid = team_rubric.current().version == rubric
            Round.objects.filter(pk=row[2]).update(
                static_before=before, static_after=after, score_key=key, is_scored=is_valid
            )
    return len(rows)


def _elsewhere(mirror: Mirror, versions: list[tuple[str, str]]) -> list[round_scores.Scored]:
    """In a thread of the server, this would slow every page for as long as it took."""
    done = subprocess.run(
        [sys.executable, "-m", round_scores.__name__, mirror.path.absolute()],
        input=json.dumps(versions).encode(),
        capture_output=True,
        check=True,
        cwd=Path(skillreview.__file__).parent.parent,
        env=os.environ | {"SKILLREVIEW_HOME": str(data_folder().absolute())},
    )
    return [(total, key) for total, key in json.loads(done.stdout)]
