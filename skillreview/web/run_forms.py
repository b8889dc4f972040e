"""Starting a run, and proposing a single fix."""

import shlex
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_http_methods, require_POST

from skillreview import celery
from skillreview.actions import runs as actions
from skillreview.formats import goal as goals
from skillreview.formats.goal import Goal
from skillreview.messages import BadInput, UserError, verbatim
from skillreview.method.optimising import FRONTIER, PRESETS
from skillreview.models import Feedback, ModelSettings, Repository
from skillreview.reports import estimates, runs, spending
from skillreview.reports.lookup import find_skill
from skillreview.runners import sandbox
from skillreview.web.filters import translated
from skillreview.web.forms import lines_in, remembered, words_of_command
from skillreview.web.pages import go, go_after_saving, in_repository, number_in, show, text_in


class GoalForm(forms.Form):
    description = forms.CharField(
        label=gettext_lazy("In words"),
        required=False,
        max_length=4_000,
        widget=forms.Textarea({"rows": 2}),
    )
    criteria = forms.CharField(
        label=gettext_lazy("Criteria for a judge, one on each line"),
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 3}),
    )
    pass_mark = forms.FloatField(
        label=gettext_lazy("Pass mark, of 100"), required=False, min_value=1, max_value=100
    )
    command = forms.CharField(
        label=gettext_lazy("A script of the skill that prints a number"),
        required=False,
        max_length=2_000,
    )
    at_least = forms.FloatField(label=gettext_lazy("At least"), required=False)
    at_most = forms.FloatField(label=gettext_lazy("Or at most"), required=False)

    @staticmethod
    def initial_for(goal: Goal) -> dict[str, Any]:
        return goal.model_dump() | {
            "criteria": "\n".join(goal.criteria),
            "command": shlex.join(goal.command),
        }

    def clean_command(self) -> list[str]:
        return words_of_command(self.cleaned_data["command"])

    def goal(self, target: int) -> dict[str, Any]:
        values = _cleaned(self)
        bounds, criteria = (values["at_least"], values["at_most"]), lines_in(values["criteria"])
        goal = goals.as_asked(values["description"], values["command"], *bounds, criteria, target)
        return goal | {"pass_mark": values["pass_mark"]} if goal and values["pass_mark"] else goal


class RunForm(forms.Form):
    skills = forms.CharField(
        label=gettext_lazy("Skills, one on each line"),
        max_length=100_000,
        widget=forms.Textarea({"rows": 5}),
    )
    preset = forms.ChoiceField(
        label=gettext_lazy("Budget preset"),
        choices=lambda: [(key, translated(preset.name)) for key, preset in PRESETS.items()],
    )
    rounds = forms.IntegerField(label=gettext_lazy("Rounds for each skill"), required=False)
    tokens = forms.IntegerField(label=gettext_lazy("Tokens for the run"), required=False)
    dollars = forms.FloatField(label=gettext_lazy("Dollars for the run"), required=False)
    feedback = forms.ChoiceField(label=gettext_lazy("The proposer sees"), choices=Feedback.choices)
    rivals = forms.TypedChoiceField(
        label=gettext_lazy("Rivals at each step"),
        coerce=int,
        choices=[(n, n) for n in range(1, FRONTIER + 1)],
    )
    own_branch = forms.BooleanField(required=False)

    def request(self, repository: Repository, goal: GoalForm) -> actions.Request:
        values = _cleaned(self)
        names = lines_in(values.pop("skills"))[: actions.MOST_SKILLS + 1]
        skills = dict.fromkeys(find_skill(repository, name).pk for name in names)
        return actions.Request(list(skills), goal.goal(PRESETS[values["preset"]].target), **values)


def _cleaned(form: forms.Form) -> dict[str, Any]:
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise BadInput(verbatim(f"{form[name].label}: {errors[0]}"))
    return dict(form.cleaned_data)


@require_http_methods(["GET", "POST"])
@in_repository()
def new(request: HttpRequest, repository: Repository) -> HttpResponse:
    settings = ModelSettings.load()
    if request.method == "GET":
        weakest = "\n".join(skill.path for skill in runs.weakest(repository, actions.WEAKEST))
        form = RunForm(initial={"skills": text_in(request.GET, "skill", 1_000) or weakest})
        key = request.get_full_path()
        return show(
            request,
            repository,
            "new_run.html",
            form=remembered(form, key),
            goal=remembered(GoalForm(), key),
            model_settings=settings,
            no_sandbox=sandbox.missing(),
        )
    try:
        asked = RunForm(request.POST).request(repository, GoalForm(request.POST))
    except UserError as error:
        return show(request, repository, "parts/refusal.html", refusal=translated(error.message))
    if request.POST.get("action") != "start":
        estimate = estimates.for_run(
            settings,
            repository.skills.filter(pk__in=asked.skills),
            asked.most_rounds,
            asked.most_tokens,
        )
        context = {
            "estimate": estimate,
            "asked": asked,
            "preset": PRESETS[asked.preset],
            "charged": spending.charged_today(),
        }
        return show(
            request, repository, "parts/run_estimate.html", 200, model_settings=settings, **context
        )
    run = actions.start(repository, asked)
    celery.request("ask")
    return go_after_saving(request, reverse("run", args=[repository.slug, run.pk]))


@require_POST
@in_repository()
def propose_fix(request: HttpRequest, repository: Repository, skill_id: int) -> HttpResponse:
    skill = get_object_or_404(repository.skills, pk=skill_id, is_present=True)
    target = {name: number_in(request.GET, name) for name in ("issue", "gap", "line")}
    run = actions.propose_fix(skill, target | {"finding": text_in(request.GET, "finding")})
    celery.request("ask")
    return go(
        request,
        reverse("run", args=[repository.slug, run.pk]),
        _("A model is working on one round."),
    )
