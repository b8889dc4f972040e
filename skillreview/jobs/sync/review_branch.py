"""Where the chosen branch is protected, decisions land on a branch of ours.

Until the host merges it, it stands in for the chosen one, and takes in whatever that one gains.
"""

from typing import Any

from django.utils import timezone

from skillreview.decisions.merging import merge
from skillreview.formats import layout, record
from skillreview.messages import Message, Refused, say
from skillreview.models import Repository
from skillreview.vcs.mirror import Mirror
from skillreview.vcs.objects import Person
from skillreview.vcs.remote import Remote

MOST_LISTED = 200
MOST_COMMITS_TRIED = 200


def stand_in(
    repository: Repository, tips: dict[str, str], author: Person
) -> tuple[dict[str, str], dict[str, Any]]:
    """Returns the tips to index, and what waits to be merged."""
    tips, mirror, name = dict(tips), repository.own_mirror, repository.review_branch
    if not repository.is_remote or repository.branch not in tips:
        return tips, {}
    known = repository.review if repository.review.get("name") == name else {}
    base, on_host = tips[repository.branch], tips.pop(name, "")
    tip = on_host or (known["tip"] if known and not known["is_merged"] else "")
    settled = {"name": name, "tip": on_host, "is_merged": True}
    if tip and not mirror.has_all([tip]):
        repository.note(
            say("%(branch)s was deleted unmerged, and its decisions are lost.", branch=name), by=""
        )
        tip = ""
    if not tip or known == settled or _is_in(mirror, tip, base):
        return tips, settled
    merged, conflict = tip, _rewritten(repository, known.get("base"), base, tip)
    if not conflict and mirror.merge_base(base, tip) != base:
        try:
            message = f"Merge branch '{repository.branch}'\n"
            merged = merge(mirror, tip, base, message, author, timezone.localtime())
        except Refused as refusal:
            conflict = refusal.message
    if merged != on_host:  # also where it was deleted unmerged, which would lose the decisions
        Remote(repository.path).publish(mirror, name, on_host, merged)
    changed = [
        each.path for each in mirror.compare(mirror.merge_base(base, merged) or base, merged)
    ]
    decided = [
        layout.split(path)[1].removesuffix(".json")
        for path in changed
        if path.startswith(record.FOLDER)
    ]
    return tips | {repository.branch: merged}, {
        "name": name,
        "tip": merged,
        "base": known.get("base") if conflict else base,
        "is_merged": False,
        "count": len(decided),
        "rounds": decided[:MOST_LISTED],
        "issue_files": list(filter(layout.is_issue_file, changed))[:MOST_LISTED],
        "conflict": conflict,
    }


def _is_in(mirror: Mirror, tip: str, base: str) -> bool:
    """Merged; or squashed or rebased, so that one of the base's commits has all that it has."""
    if (fork := mirror.merge_base(base, tip)) in (tip, None):
        return fork == tip
    with mirror.objects() as objects:
        for commit in mirror.commits([base], [tip])[:MOST_COMMITS_TRIED]:
            if mirror.merge_base(commit, tip):
                merged = mirror.merge(commit, tip)
                if not merged.conflicts and merged.tree == objects.commit(commit).tree:
                    return True
    return False


def _rewritten(repository: Repository, was: str | None, base: str, tip: str) -> Message | None:
    mirror = repository.own_mirror
    if not was or mirror.merge_base(was, base) == was or mirror.merge_base(was, tip) != was:
        return None
    return say(
        "%(branch)s was rewritten, and merging would bring back the commits that it dropped. First "
        "run: git rebase --onto %(branch)s %(commit)s %(review)s",
        branch=repository.branch,
        commit=was[:12],
        review=repository.review_branch,
    )
