"""Where the chosen branch is protected, decisions land on a branch of ours.

Until the host merges it, it stands in for the chosen one, and takes in whatever that one gains.
"""

from typing import Any

from django.utils import timezone

from skillreview.decisions.merging import merge
from skillreview.formats import layout, record
from skillreview.messages import Refused
from skillreview.models import Repository
from skillreview.vcs.objects import Person
from skillreview.vcs.remote import Remote

MOST_LISTED = 200


def stand_in(
    repository: Repository, tips: dict[str, str], author: Person
) -> tuple[dict[str, str], dict[str, Any]]:
    """Returns the tips to index, and what waits to be merged."""
    tips, mirror, name = dict(tips), repository.own_mirror, repository.review_branch
    if not repository.is_remote or repository.branch not in tips or name not in tips:
        return tips, {}
    base, tip = tips[repository.branch], tips.pop(name)
    settled = {"tip": tip, "is_merged": True}
    if repository.review == settled or mirror.merge_base(base, tip) == tip:
        return tips, settled
    conflict = None
    try:
        merged = (
            merge(
                mirror,
                tip,
                base,
                f"Merge branch '{repository.branch}'\n",
                author,
                timezone.localtime(),
            )
            if mirror.merge_base(base, tip) != base
            else tip
        )
    except Refused as refusal:
        merged, conflict = tip, refusal.message
    changed = [
        change.path for change in mirror.compare(mirror.merge_base(base, merged) or base, merged)
    ]
    if not changed:  # it was squashed or rebased onto the chosen branch
        return tips, settled
    if merged != tip:
        Remote(repository.path).publish(mirror, name, tip, merged)
    decided = [
        layout.split(path)[1].removesuffix(".json")
        for path in changed
        if path.startswith(record.FOLDER)
    ]
    return tips | {repository.branch: merged}, {
        "tip": merged,
        "is_merged": False,
        "count": len(decided),
        "rounds": decided[:MOST_LISTED],
        "issue_files": list(filter(layout.is_issue_file, changed))[:MOST_LISTED],
        "conflict": conflict,
    }
