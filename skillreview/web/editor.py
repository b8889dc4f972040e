"""Writing a round in the browser: its hypothesis, and its edits to any file of the skill."""

from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods
from django_htmx.http import trigger_client_event

from skillreview.actions.writes import request_write
from skillreview.decisions import editing
from skillreview.decisions.draft import Draft
from skillreview.decisions.editing import EditedFile
from skillreview.formats.hypothesis import FIELDS
from skillreview.formats.text import as_text, printable
from skillreview.library.exam import Exam
from skillreview.library.snapshot import Snapshot
from skillreview.messages import BadInput, Refused, Unreadable, say
from skillreview.models import Landing, Repository, Sketch, Skill
from skillreview.models.landing import new_key
from skillreview.reports import sketches
from skillreview.reports.sketches import Start
from skillreview.vcs.objects import FILE, Entry
from skillreview.vcs.process import object_id
from skillreview.web.deciding import follow
from skillreview.web.pages import (
    go_after_saving,
    in_repository,
    number_in,
    show,
    signed_in,
    text_in,
)

_ORIGIN = ("issue", "case", "amends", "gap", "finding", "line")
MOST_FILES_LISTED = 500


@require_http_methods(["GET", "POST"])
@in_repository()
def editor(request: HttpRequest, repository: Repository, skill_id: int) -> HttpResponse:
    skill = get_object_or_404(repository.skills, pk=skill_id, is_present=True)
    origin = urlencode({name: value for name in _ORIGIN if (value := text_in(request.GET, name))})
    author = signed_in(request).email
    own = skill.sketches.filter(author=author, origin=origin)
    with repository.mirror.objects() as objects:
        draft = Draft(repository.mirror, objects, repository.tip, writes=False)
        current = draft.skill(skill.path)
        start = _start(request.GET, skill, current)
        sketch = own.first() or Sketch(
            skill=skill,
            author=author,
            origin=origin,
            hypothesis=start.hypothesis,
            files=start.files,
        )
        if request.method == "GET":
            path = editing.checked_path(
                current, request.GET.get("file") or start.file or current.file_name or ""
            )
            return show(request, repository, "editor.html", **_page(sketch, current, path))
        action, url = request.POST.get("action"), f"{request.path}?{origin}"
        if action == "discard":
            own.delete()
            back = reverse("skill", args=[repository.slug, skill.pk])
            return go_after_saving(request, back, _("The draft is discarded."))
        _save(request.POST, sketch, current, start)
        if action in ("open", "delete", "restore"):
            path = editing.checked_path(
                current, request.POST.get("new_file") or request.POST.get("other_file", "")
            )
            path = path if action == "open" else request.POST.get("file", "")
            return go_after_saving(request, f"{url}&{urlencode({'file': path})}")
        outlook = sketches.outlook(draft, current, sketch.files, sketch.hypothesis)
    if action == "submit":
        return follow(request, repository, _submit(request.POST, sketch, outlook), "")
    response = show(
        request,
        repository,
        "parts/outlook.html",
        outlook=outlook,
        skill=skill,
        open_file=request.POST.get("file"),
        overrides=request.POST.getlist("overrides"),
    )
    return trigger_client_event(response, "saved")


def _start(query: QueryDict, skill: Skill, current: Snapshot) -> Start:
    if "issue" in query:
        return sketches.from_issue(get_object_or_404(skill.issues, pk=number_in(query, "issue")))
    if "case" in query:
        return sketches.from_case(skill, text_in(query, "case"))
    if "amends" in query:
        return sketches.from_round(
            get_object_or_404(skill.rounds, key=text_in(query, "amends")), current
        )
    return sketches.from_finding(
        skill, current, number_in(query, "gap"), text_in(query, "finding"), number_in(query, "line")
    )


def _page(sketch: Sketch, current: Snapshot, path: str) -> dict[str, Any]:
    entry, edit = current.listing.get(path), sketch.files.get(path)
    text, fault = "", None
    try:
        text = edit.get("text") or "" if edit else editing.editable(current.objects, entry)
    except Unreadable as error:
        fault = error.message
    listed = [name for name in current.reviewed_files if printable(name) == name][
        :MOST_FILES_LISTED
    ]
    return {
        "skill": sketch.skill,
        "sketch": sketch,
        "tab": new_key(),
        "issue": sketch.skill.issues.filter(key=sketch.hypothesis.get("issue")).first(),
        "path": path,
        "text": text,
        "base": edit["base"] if edit else entry.id if entry else "",
        "fault": fault,
        "is_removed": edit is not None and edit.get("text") is None,
        "is_skill_file": path == current.file_name,
        "files": [
            (name, name in sketch.files)
            for name in sorted(
                {*listed, *sketch.files, path}, key=lambda n: (n != current.file_name, n)
            )
        ],
        "cases": list(Exam(current).cases.values())[:MOST_FILES_LISTED],
        "dimensions": sketches.dimension_choices(),
        "attempts": sketches.earlier_attempts(sketch.skill),
    }


def _save(form: QueryDict, sketch: Sketch, current: Snapshot, start: Start) -> None:
    """Merely opening the editor leaves no draft behind."""
    if "file" not in form:
        raise Http404
    path, base, action = (
        editing.checked_path(current, form.get("file", "")),
        form.get("base", ""),
        form.get("action"),
    )
    typed = {
        key: as_text(form.get(key, "")).replace("\r\n", "\n").strip()
        for key in (*FIELDS, "dimension")
    }
    stored = {key: text for key, text in sketch.hypothesis.items() if text}, sketch.files
    sketch.hypothesis = {key: text for key, text in (sketch.hypothesis | typed).items() if text}
    files = sketch.files = dict(sketch.files)
    opened = Entry(FILE, object_id(base)) if base else None
    if action == "delete" and opened and path != current.file_name:
        files[path] = EditedFile(base=base, text=None)
    elif action in ("delete", "restore"):
        files.pop(path, None)
    elif "text" in form:
        files[path] = EditedFile(base=base, text=as_text(form["text"]).replace("\r\n", "\n"))
        if files[path]["text"] == editing.editable(current.objects, opened):
            del files[path]
    if (sketch.hypothesis, files) == stored:
        return
    tab = text_in(form, "tab")
    if sketch.pk and tab != sketch.tab and number_in(form, "saves") != sketch.saves:
        raise Refused(
            say(
                "This draft was changed in another tab. Reload to go on from there; what "
                "you typed here is kept."
            )
        )
    same: dict[str, Any] = {"skill": sketch.skill, "author": sketch.author, "origin": sketch.origin}
    if (sketch.hypothesis, files) == (
        {key: text for key, text in start.hypothesis.items() if text},
        start.files,
    ):
        Sketch.objects.filter(**same).delete()
    else:
        values = {
            "hypothesis": sketch.hypothesis,
            "files": files,
            "tab": tab,
            "saves": sketch.saves + 1,
        }
        sketch.pk = Sketch.objects.update_or_create(**same, defaults=values)[0].pk


def _submit(form: QueryDict, sketch: Sketch, outlook: sketches.Outlook) -> Landing:
    hypothesis = {key: text for key, text in sketch.hypothesis.items() if key != "dimension"}
    if not hypothesis.get("problem"):
        raise BadInput(say("Say what the problem is."))
    has_aim = not hypothesis.keys().isdisjoint(("issue", "target_eval", "amends"))
    if not (dimensions := sketches.dimensions_of(sketch.hypothesis)) and not has_aim:
        raise BadInput(say("Under “Dimension”, choose the one that this round works on."))
    if not outlook.diffs:
        raise BadInput(say("No file is changed yet."))
    overrides = form.getlist("overrides")
    for token in outlook.conflicts.keys() - set(overrides):
        raise Refused(
            say(
                "%(file)s has changed in git at the same place. Look at the diff again.",
                file=outlook.conflicts[token],
            )
        )
    details = {
        "skill": sketch.skill_id,
        "sketch": sketch.pk,
        "files": sketch.files,
        "overrides": overrides,
        "hypothesis": hypothesis,
        "dimensions": dimensions,
    }
    return request_write(sketch.skill.repository, Landing.Kind.SUBMIT, details)
