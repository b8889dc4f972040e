"""A round stays with its skill when the folder is moved."""

from collections import defaultdict

from skillreview.jobs.sync.run import SyncRun, batches
from skillreview.models import Move, Origin


class Moves:
    """Where the chosen branch has moved a skill's folder since some point in its history."""

    def __init__(self, run: SyncRun) -> None:
        self._present = run.present
        self.by_folder: dict[str, list[Move]] = defaultdict(list)
        for move in run.repository.moves.order_by("position"):
            if move.commit not in run.side_commits:
                self.by_folder[move.old].append(move)

    def path_today(self, folder: str, position: int) -> str:
        followed = set()
        while moves := [m for m in self.by_folder.get(folder, ()) if m.pk not in followed]:
            later = [move for move in moves if move.position > position]
            # A commit merged in from a side branch can be newer than the move that it missed.
            if not later and folder in self._present:
                break
            move = later[0] if later else moves[-1]
            followed.add(move.pk)
            folder, position = move.new, move.position
        return folder


def follow(run: SyncRun) -> None:
    moves, paths = Moves(run), {id: path for path, id in run.skill_ids.items()}
    rounds = run.repository.rounds.exclude(origin=Origin.LOG)
    if not moves.by_folder and not run.links_may_differ:
        return
    misplaced = defaultdict(list)
    for id, skill, folder, position in rounds.values_list("id", "skill", "folder", "position"):
        if (path := moves.path_today(folder, position)) != paths[skill]:
            misplaced[run.skill_id(path)].append(id)
    for skill, ids in misplaced.items():
        run.touched_skills.add(skill)
        for batch in batches(ids):
            rounds.filter(id__in=batch).update(skill=skill)
