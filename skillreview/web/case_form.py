"""The form that adds a case, or gives one a fixture and checks."""

import re
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_http_methods

from skillreview import limits
from skillreview.actions import evals
from skillreview.decisions import cases
from skillreview.decisions.cases import CaseEdit
from skillreview.decisions.draft import Draft
from skillreview.formats import traces
from skillreview.formats.cases import Case
from skillreview.formats.log_cells import risk
from skillreview.formats.text import as_text
from skillreview.library.exam import Exam
from skillreview.messages import BadInput, UserError, verbatim
from skillreview.method import marks
from skillreview.models import Issue, ModelSettings, Origin, Repository, Skill, State
from skillreview.reports import changes
from skillreview.web.case_scope import Scope
from skillreview.web.deciding import follow
from skillreview.web.filters import translated
from skillreview.web.forms import lines_in, remembered, words_of_command
from skillreview.web.pages import in_repository, number_in, show

_LINE_CHECKS = ("contains", "not_contains", "regex", "heading")


def _lines(label: Any, rows: int = 2) -> forms.CharField:
    return forms.CharField(
        label=label, required=False, max_length=20_000, widget=forms.Textarea({"rows": rows})
    )


class CaseForm(forms.Form):
    prompt = _lines(gettext_lazy("Prompt"))
    expectations = _lines(gettext_lazy("Expectations in words, for a model or a person to grade"))
    type = forms.ChoiceField(
        label=gettext_lazy("Type"),
        required=False,
        choices=[
            ("regression", gettext_lazy("Regression: must hold")),
            ("capability", gettext_lazy("Capability: a goal")),
        ],
    )
    risk = forms.ChoiceField(
        label=gettext_lazy("Risk"),
        required=False,
        choices=[
            ("high", gettext_lazy("High: breaking it blocks keep")),
            ("medium", gettext_lazy("Medium: breaking it warns")),
            ("low", gettext_lazy("Low")),
        ],
    )
    source = forms.ChoiceField(
        required=False,
        widget=forms.RadioSelect,
        choices=[
            ("target", gettext_lazy("A file of the skill")),
            ("fixture", gettext_lazy("A stored output")),
            ("command", gettext_lazy("A script of the skill")),
            ("model", gettext_lazy("A model")),
        ],
    )
    fixture = forms.CharField(
        label=gettext_lazy("Output"),
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 8}),
    )
    target = forms.CharField(
        label=gettext_lazy("File"),
        required=False,
        max_length=500,
        widget=forms.TextInput({"list": "files"}),
    )
    command = forms.CharField(label=gettext_lazy("Command"), required=False, max_length=2_000)
    contains = _lines(gettext_lazy("Contains"))
    not_contains = _lines(gettext_lazy("Does not contain"))
    regex = _lines(gettext_lazy("Matches the regular expression"))
    heading = _lines(gettext_lazy("Has the heading"))
    script = forms.CharField(
        label=gettext_lazy("Checker script"),
        required=False,
        max_length=500,
        widget=forms.TextInput({"list": "files"}),
    )

    def __init__(
        self, request: HttpRequest, old: Case | None, issue: Issue | None, initial: dict[str, str]
    ) -> None:
        super().__init__(request.POST or None, initial=initial)
        self.old, self.issue = old, issue
        if issue:  # what a case with no check gets
            expected = as_text(issue.fields.get("expected"))
            self.fields["expectations"].widget.attrs["placeholder"] = expected
            self.fields["prompt"].widget.attrs["placeholder"] = _(
                "The request that went wrong. Only a model needs one."
            )
        remembered(self, request.get_full_path())

    def clean_regex(self) -> str:
        for pattern in lines_in(self.cleaned_data["regex"]):
            try:
                re.compile(pattern)
            except (re.error, RecursionError, OverflowError) as error:
                raise forms.ValidationError(f"{pattern}: {error}") from None
        return str(self.cleaned_data["regex"])

    def clean_command(self) -> list[str]:
        return words_of_command(self.cleaned_data["command"])

    def edit(self, skill: Skill) -> CaseEdit:
        """Raises BadInput with the first thing that is wrong."""
        if not self.is_valid():
            raise BadInput(
                verbatim(
                    " ".join(str(error) for errors in self.errors.values() for error in errors)
                )
            )
        values = {
            k: v.replace("\r\n", "\n") if isinstance(v, str) else v
            for k, v in self.cleaned_data.items()
        }
        source, old = values["source"] or "model", self.old
        if source != "model" and not "".join(values[source]).strip():
            raise BadInput(
                verbatim(_("Fill in “%(field)s”.") % {"field": self.fields[source].label})
            )
        if self.issue and not old and not values["prompt"]:
            if source == "model":  # a symptom says what went wrong, and not what was asked
                raise BadInput(verbatim(_("Under Prompt, type the request that went wrong.")))
            if source != "command":  # so it is only a title
                values["prompt"] = self.issue.symptom
        checks = [
            {kind: line} for kind in (*_LINE_CHECKS, "script") for line in lines_in(values[kind])
        ]
        fields = (
            {}
            if old
            else {"prompt": values["prompt"], "expectations": lines_in(values["expectations"])}
        )
        fields |= {
            k: values[k] for k in ("type", "risk") if not old or values[k] != self.initial[k]
        }
        fields |= {source: values[source]} if source in ("target", "command") else {}
        if self.issue and not old:
            expected = as_text(self.issue.fields.get("expected"))
            is_bare = expected and not checks and not fields["expectations"]
            if is_bare and source == "target":  # the issue is about an output, and not this file
                hint = _(
                    "Under Contains, type words that %(file)s will have once this is fixed. "
                    "To grade an output against the issue instead, choose “A model”."
                )
                raise BadInput(verbatim(hint % {"file": values["target"]}))
            fields |= {"expectations": [expected]} if is_bare else {"expected_output": expected}
            fields["issue"] = self.issue.key
        if not (old or checks or fields["expectations"]):
            raise BadInput(
                verbatim(_("Add a check or an expectation, or the case could not fail."))
            )
        fixture = values["fixture"] if source == "fixture" else None
        limits.check_size(len((fixture or "").encode()), limits.OUTPUT_BYTES)
        fields = {key: value for key, value in (fields | {"checks": checks}).items() if value}
        return CaseEdit(skill.path, skill.name, fields, fixture, old.digest if old else "")


@require_http_methods(["GET", "POST"])
@in_repository()
def edit(request: HttpRequest, repository: Repository, skill_id: int) -> HttpResponse:
    skill = get_object_or_404(repository.skills, pk=skill_id, is_present=True)
    with repository.mirror.objects() as objects:
        draft = Draft(repository.mirror, objects, repository.tip, writes=False)
        exam = Exam(draft.skill(skill.path))
        old = exam.cases.get(request.GET.get("id", ""))
        if "id" in request.GET and old is None:
            raise Http404
        issue = skill.issues.filter(pk=number_in(request.GET, "issue")).first()
        form = CaseForm(
            request,
            old,
            issue,
            _initial(request, repository, old) | (_from_issue(request, issue) if issue else {}),
        )
        if request.POST.get("action") == "preview":
            return show(
                request, repository, "parts/case_preview.html", **_preview(draft, skill, form)
            )
        if request.method == "POST":
            wanted = form.edit(skill)
            cases.save(draft, wanted)
            return follow(request, repository, evals.save_case(repository, wanted, issue), "")
    return show(
        request,
        repository,
        "case_form.html",
        scope=Scope(skill, None),
        form=form,
        case=old,
        issue=issue,
        line_checks=[form[name] for name in _LINE_CHECKS],
        files=sorted(exam.skill.reviewed_files)[:300],
        goes_stale=skill.rounds.filter(state=State.REVIEW, origin=Origin.SUBMIT).count(),
    )


def _initial(request: HttpRequest, repository: Repository, old: Case | None) -> dict[str, str]:
    trial = repository.trials.filter(pk=number_in(request.GET, "output")).first()
    return {
        "type": old.type if old else "regression",
        "risk": (old and old.risk) or "high",
        "source": "fixture" if trial else "model" if old else "target",
        "target": "SKILL.md",
        "fixture": traces.write(trial.output) if trial else "",
    }


def _from_issue(request: HttpRequest, issue: Issue) -> dict[str, str]:
    drafts = issue.repository.tasks.filter(pk=number_in(request.GET, "draft"))
    drafted = (drafts.values_list("details", flat=True).first() or {}).get("answer", {})
    return {
        "prompt": as_text(issue.fields.get("prompt")),
        "risk": risk(issue.severity) or "high",
        "source": "target" if ModelSettings.load().missing else "model",
    } | {
        name: "\n".join(value) if isinstance(value, list) else value
        for name, value in drafted.items()
    }


def _preview(draft: Draft, skill: Skill, form: CaseForm) -> dict[str, Any]:
    try:
        wanted = form.edit(skill)
        case, changed = cases.save(draft, wanted)
        files = {
            path: (draft.entry(path), entry)
            for path, entry in changed.items()
            if entry != draft.entry(path)
        }
        text, version = wanted.fixture, draft.skill(skill.path)
        if text is None and version.spelling_of(case.path) in version.listing:
            text = version.read(version.spelling_of(case.path)).decode(errors="replace")
    except UserError as error:
        return {"refusal": translated(error.message)}
    tried = (
        [marks.by_rule(check, traces.read(text)) for check in case.checks]
        if text is not None
        else []
    )
    return {
        "files": changes.diffs(draft.objects, files),
        "marks": tried,
        "is_only_words": not case.checks,
    }
