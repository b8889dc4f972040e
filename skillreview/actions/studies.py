"""Asking for a study. It is prepared first, so that its estimate can be shown."""

import re
from collections import Counter
from collections.abc import Sequence

from django.db import transaction

from skillreview.actions.asking import ready
from skillreview.formats import layout
from skillreview.library.snapshot import Revision
from skillreview.messages import BadInput, say
from skillreview.models import Repository, Study, Task, Use
from skillreview.models.landing import new_key
from skillreview.vcs.objects import FOLDER, Objects

MOST_TRACE_CHARACTERS = 200_000
MOST_TASKS_DRAFTED_FROM = 50

_NAME = re.compile(r"[^\W_]+(?:-[^\W_]+)*")


def new_skill(
    objects: Objects,
    repository: Repository,
    name: str,
    parent: str,
    uses: Sequence[Use],
    trace: str,
) -> Study:
    if not _NAME.fullmatch(name) or name != name.lower() or len(name) > 64:
        raise BadInput(
            say("A skill's name has up to 64 lower-case letters, digits and inner hyphens.")
        )
    if not uses and not trace.strip():
        raise BadInput(say("Choose some uncovered tasks, or give a trace."))
    if len(trace) > MOST_TRACE_CHARACTERS or len(uses) > MOST_TASKS_DRAFTED_FROM:
        raise BadInput(
            say(
                "A draft takes at most %(tasks)s tasks, and a trace of %(limit)s characters.",
                tasks=MOST_TASKS_DRAFTED_FROM,
                limit=f"{MOST_TRACE_CHARACTERS:,}",
            )
        )
    parent = parent.replace("\\", "/").strip("/ ") or usual_folder(repository)
    folder = layout.join(parent, name)
    if (
        not folder.isprintable()
        or len(folder.encode()) > 240
        or {"", ".", "..", ".git", layout.OWN_FOLDER} & set(folder.lower().split("/"))
    ):
        raise BadInput(say("%(path)s is not a folder inside the repository.", path=parent[:200]))
    tip = Revision(objects, repository.tip)
    if any(
        (entry := tip.entry(above)) and entry.mode != FOLDER for above in layout.parents(folder)
    ):
        raise BadInput(say("%(path)s is not a folder inside the repository.", path=parent[:200]))
    is_taken = repository.skills.filter(is_present=True, name__iexact=name).exists()
    if is_taken or tip.entry(folder):
        raise BadInput(say("%(name)s is taken. Choose another name.", name=name))
    tasks = [f"Task: {use.task}\n{use.context}\n{use.note}".strip() for use in uses]
    options = {
        "name": name,
        "folder": folder,
        "uses": [use.pk for use in uses],
        "tasks": "\n\n".join([*tasks, trace]).strip(),
    }
    return Study(
        repository=repository, kind=Study.Kind.NEW_SKILL, commit=repository.tip, options=options
    )


def usual_folder(repository: Repository) -> str:
    paths = repository.skills.filter(is_present=True).exclude(path=layout.ROOT)
    folders = Counter(layout.split(path)[0] for path in paths.values_list("path", flat=True))
    return folders.most_common(1)[0][0] if folders else "skills"


@transaction.atomic
def start(study: Study, parts: Sequence[str], batch: str = "") -> Study:
    """Asking again for one that is under way gives that one. Pruning can do without a model."""
    if study.kind != Study.Kind.PRUNE:
        ready()
    same = study.repository.studies.filter(
        kind=study.kind, skill=study.skill, round=study.round, tasks__status=Task.Status.PENDING
    )
    for running in () if batch else same:
        if running.options.get("folder") == study.options.get("folder"):
            return running
    study.save()
    batch = batch or new_key()
    tasks = [task_for(study, batch, part) for part in dict.fromkeys(parts)]
    Task.objects.bulk_create(tasks or [task_for(study, batch, None)])
    study.repository.announce_change()
    return study


def task_for(study: Study, batch: str, part: str | None) -> Task:
    """With no part, it draws the conclusion."""
    return Task(
        repository=study.repository,
        study=study,
        batch=batch,
        purpose=study.kind,
        skill=study.skill,
        details={"part": part},
    )
