"""`audit` reads the chosen branch's tip alone, so it need not wait for history to be indexed."""

from argparse import ArgumentParser, Namespace
from typing import Any

from skillreview.actions.repositories import register_any
from skillreview.commands.output import print_json, print_text, top_of
from skillreview.commands.score_output import few_problems, problems_as_json
from skillreview.library.audit import audit
from skillreview.models import Repository
from skillreview.models.repository import default_branch
from skillreview.vcs.mirror import Mirror
from skillreview.vcs.remote import Remote


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO")


def run(options: Namespace) -> int:
    repository = register_any(options.repo)
    store, tip = _tip(repository)
    with store.objects() as objects:
        found = audit(objects, store.files(tip), repository.excludes)
    report: dict[str, Any] = {
        "overlaps": [
            {
                "skills": [found.members[each.first].path, found.members[each.second].path],
                "similarity": each.similarity,
                "kind": "copy" if each.is_copy else "competes",
                "descriptions": each.descriptions,
                "bodies": each.bodies,
            }
            for each in found.overlaps
        ],
        "duplicate_names": [
            {"name": name, "skills": paths} for name, paths in found.same_names.items()
        ],
        "missing_skills": [reference._asdict() for reference in found.missing],
        "context": found.context,
    }
    if options.json:
        print_json(report | {"problems": problems_as_json(found.problems)})
    else:
        print_text("\n".join([*few_problems(found.problems), *_describe(report)]))
    return 0


def _tip(repository: Repository) -> tuple[Mirror, str]:
    source = repository.source
    branches = source.branches()
    store = repository.own_mirror if isinstance(source, Remote) else Mirror(source.git_folder)
    if isinstance(source, Remote):
        branches = store.update(source.url, branches)
    return store, branches.get(repository.branch) or branches[
        default_branch(branches, source.current_branch())
    ]


def _describe(report: dict[str, Any]) -> list[str]:
    kinds = {"copy": "near copies", "competes": "competing descriptions"}
    sections = {
        "Duplicate names": [
            f"{e['name']}: {', '.join(e['skills'])}" for e in report["duplicate_names"]
        ],
        "References to missing skills": [
            f"{e['skill']}, line {e['line']}: {e['name']}" for e in report["missing_skills"]
        ],
        "Overlaps": [
            f"{e['similarity']:4.0%}  {' and '.join(e['skills'])}: {kinds[e['kind']]}"
            for e in report["overlaps"]
        ],
    }
    lines = []
    referring = len({each["skill"] for each in report["missing_skills"]})
    units = ["", f", in {referring} of the skills", " (pairs; Health lists a family as one)"]
    for (title, rows), unit in zip(sections.items(), units, strict=True):
        shown, rest = top_of(rows)
        lines += [
            f"{title}: {f'{len(rows)}{unit}' if rows else 'none'}",
            *(f"  {row}" for row in (*shown, *rest)),
        ]
    context = report["context"]
    return [
        *lines,
        f"Skills that could be read: {context['skills']:,}. Their names and descriptions "
        f"take about {context['tokens']:,} tokens.",
    ]
