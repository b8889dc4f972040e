"""Issues, as commands print them."""

from typing import Any

from django.db.models import F, QuerySet

from skillreview.models import Issue, Repository, Stage
from skillreview.models.issue import UNDATED
from skillreview.reports import links

_COLUMNS = ("symptom", "severity", "status", "stage", "recurrence", "source", "file")


def as_json(repository: Repository, found: QuerySet[Issue]) -> list[dict[str, Any]]:
    in_review = links.in_review(repository)
    return [
        {
            "id": row["key"],
            "skill": row["path"] or row["skill_name"],
            **{name: row[name] for name in _COLUMNS},
            **({"stage": Stage.IN_REVIEW.value} if row["id"] in in_review else {}),
            "date": None if row["day"] == UNDATED else row["day"],
            "line": row["line"] or None,
        }
        for row in found.values(
            "id", "key", "skill_name", "day", "line", *_COLUMNS, path=F("skill__path")
        )
    ]


def as_line(issue: dict[str, Any]) -> str:
    recurs = f" (×{issue['recurrence']})" * (issue["recurrence"] > 1)
    stage = issue["stage"] if issue["stage"] != Stage.OPEN else issue["status"]
    text = " ".join(f"{issue['skill']}: {issue['symptom']}".split())
    return f"{issue['id']:<10}  {issue['severity'] or '-':<8}  {stage:<9}  {text}{recurs}"
