import re
import shutil
from itertools import count
from pathlib import Path

from django.db import transaction
from django.utils.text import slugify

from skillreview.formats.text import printable
from skillreview.messages import BadInput, Refused, say
from skillreview.models import Repository, Round, Skill
from skillreview.models.locks import Taken
from skillreview.models.repository import TRUNKS, acting, base_branch, default_branch
from skillreview.vcs import remote
from skillreview.vcs.user_repository import UserRepository

MOST_EXCLUDES = 200


def register(path: Path, side_branch: str | None = None, *, for_review: bool = True) -> Repository:
    """The repository that holds this folder. A new one does not choose `side_branch` to review."""
    source = UserRepository.find(path)
    if printable(str(source.path)) != str(source.path):
        raise BadInput(say("The path %(path)s is not UTF-8. Rename it.", path=printable(str(path))))
    if known := Repository.objects.filter(path=str(source.path)).first():
        if for_review and not known.is_listed:
            known.update(is_listed=True)
        return known
    checked_out = source.current_branch()
    # Where only the gate is run, the checkout is on the change's own branch, or on none.
    branches = source.branches() if for_review else source.git.branches() or {TRUNKS[0]: ""}
    branch = default_branch(
        branches, checked_out if for_review and checked_out != side_branch else ""
    )
    name = source.path.name.removesuffix(".git") or source.path.parent.name
    return _add(str(source.path), name, branch, is_listed=for_review)


def register_remote(url: str) -> Repository:
    source = remote.Remote(url := remote.checked(url))
    if known := Repository.objects.filter(path=url).first():
        return known
    name = re.split("[/:]", url.removesuffix(".git").rstrip("/"))[-1]
    return _add(url, name, default_branch(source.branches(), source.default_branch()))


def register_any(text: str, side_branch: str | None = None) -> Repository:
    """A URL, a folder, or the short name of a repository that has been added."""
    if remote.is_url(text):
        return register_remote(text)
    known = (
        None
        if Path(text).expanduser().exists()
        else Repository.objects.filter(slug=printable(text)).first()
    )
    return known or register(Path(text), side_branch)


@transaction.atomic
def _add(path: str, name: str, branch: str, *, is_listed: bool = True) -> Repository:
    stem = slugify(name, allow_unicode=True)[:70] or "repository"
    taken = set(Repository.objects.values_list("slug", flat=True))
    slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    defaults = {"name": name, "slug": next(s for s in slugs if s not in taken), "branch": branch}
    repository, is_new = Repository.objects.get_or_create(
        path=path, defaults={**defaults, "is_listed": is_listed}
    )
    if is_new:
        repository.note(say("Added %(path)s.", path=path), by=None if acting.get() else "")
    return repository


def choose_branch(repository: Repository, branch: str) -> None:
    _check_branch(repository, branch)
    if branch != repository.branch:
        opened = [name for name in repository.opened_branches if name != branch]
        repository.change(branch=branch, opened_branches=opened)


@transaction.atomic
def open_branch(repository: Repository, branch: str) -> None:
    """Has a branch read against its merge base from the next sync on."""
    _check_branch(repository, branch)
    if base_branch(branch, repository.indexed_branch, repository.branches) is None:
        raise BadInput(
            say("%(branch)s is the branch that others are compared with.", branch=branch)
        )
    repository.refresh_from_db()
    repository.change(opened_branches=sorted({*repository.opened_branches, branch}))


@transaction.atomic
def close_branch(repository: Repository, branch: str) -> None:
    repository.refresh_from_db()
    repository.change(
        opened_branches=[name for name in repository.opened_branches if name != branch]
    )


def _check_branch(repository: Repository, branch: str) -> None:
    if repository.is_remote and branch not in repository.branches:
        raise BadInput(say("There is no branch %(branch)s.", branch=branch))
    if not repository.is_remote and branch not in repository.user_repository.branches():
        raise BadInput(
            say(
                "There is no local branch %(branch)s. For a remote's, first run `git "
                "branch NAME origin/NAME`.",
                branch=branch,
            )
        )


def set_excludes(repository: Repository, patterns: list[str]) -> None:
    if len(patterns) > MOST_EXCLUDES:
        raise BadInput(say("There can be at most %(limit)s patterns.", limit=MOST_EXCLUDES))
    repository.change(excludes=patterns)


def pin_baseline(skill: Skill, round: Round | None) -> None:
    """Makes the skill as a round left it the baseline. None goes back to before its first round."""
    commit, folder = (round.commit, round.folder) if round else ("", "")
    Skill.objects.filter(pk=skill.pk).update(pinned_commit=commit, pinned_folder=folder)


def remove(repository: Repository) -> None:
    """Forgets the index, the dismissals and any submitted rounds. Decisions stay in git."""
    try:
        with repository.lock(wait=False):
            mirror = repository.own_mirror.path
            repository.note(say("Removed %(path)s.", path=repository.path))
            Repository.objects.filter(pk=repository.pk).delete()
            shutil.rmtree(mirror, ignore_errors=True)
    except Taken:
        raise Refused(
            say("The repository is being read. Try again when that has finished.")
        ) from None
