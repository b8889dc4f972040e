"""What the steps of one sync share."""

from collections.abc import Callable, Iterator, Sequence

from skillreview.formats import layout
from skillreview.formats.text import printable
from skillreview.jobs.sync.observation import Observation
from skillreview.library import team_rubric
from skillreview.library.snapshot import digest
from skillreview.messages import Message, Problem
from skillreview.models import Repository, Skill, StoredProblem
from skillreview.models.inserts import ROWS_IN_AN_INSERT
from skillreview.models.repository import OPTIMISER_BRANCHES, default_branch
from skillreview.models.round import BATCH
from skillreview.vcs.objects import Objects

Progress = Callable[[Message, int, int], None]


def round_key(*identity: str) -> str:
    """The same in every clone. The letter keeps it from being taken for a commit hash."""
    return "r" + digest(*identity)[:11]


def batches[T](items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Databases limit how many values one query can hold."""
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


class SyncRun:
    def __init__(
        self,
        repository: Repository,
        objects: Objects,
        seen: Observation,
        all_tips: dict[str, str],
        progress: Progress,
        starts_over: bool,
    ) -> None:
        self.repository, self.objects, self.seen = repository, objects, seen
        self.mirror, self.all_tips, self.progress = repository.mirror, all_tips, progress
        self.rubric = team_rubric.current()
        self.branch = repository.branch
        if self.branch not in all_tips:
            self.branch = default_branch(all_tips, seen.checked_out)
        self.tip = all_tips[self.branch]
        self.tips = {self.branch: self.tip}
        self.side_commits: dict[str, str] = {}  # those not on the chosen branch, with their branch
        for name, tip in all_tips.items():
            if name.startswith(OPTIMISER_BRANCHES) and (
                ahead := self.mirror.commits([tip], [self.tip])
            ):
                self.tips[name] = tip
                # Names are dates, and a night that builds on another holds its commits too.
                self.side_commits |= dict.fromkeys(ahead, name)
        self.opened = {
            name: all_tips[name] for name in repository.opened_branches if name in all_tips
        }
        self.files = self.mirror.files(self.tip)
        self.starts_over = starts_over
        self.last_position = repository.last_position
        self.skill_ids: dict[str, int] = dict(repository.skills.values_list("path", "id"))
        self.lifts = {stored.digest: stored for stored in repository.lifts.all()}
        self.present: set[str] = set()
        self.touched_skills: set[int] = set()  # those with a new round or a changed record
        self.new_commits: set[str] = set()
        self.gone_commits: set[str] = set()
        self.skills_differ = False  # one came, went or has another name
        self.links_may_differ = False  # log rows may now belong to other rounds or skills

    def skill_id(self, path: str) -> int:
        if path not in self.skill_ids:
            name = self.repository.name if path == layout.ROOT else layout.split(path)[1]
            self.skill_ids[path] = Skill.objects.create(
                repository=self.repository, path=path, name=name
            ).pk
        return self.skill_ids[path]

    def replace_problems(self, found: dict[str, list[Problem]]) -> None:
        for scopes in batches(list(found)):
            self.repository.problems.filter(scope__in=scopes).delete()
        StoredProblem.objects.bulk_create(
            (
                StoredProblem(
                    repository=self.repository,
                    scope=scope,
                    file=printable(file),
                    line=line,
                    message=message,
                )
                for scope, problems in found.items()
                for file, line, message in problems
            ),
            batch_size=ROWS_IN_AN_INSERT,
        )
