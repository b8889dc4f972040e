"""Settings that hold for every repository: models, limits and the rubric."""

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_http_methods

from skillreview import celery
from skillreview.actions import asking
from skillreview.library import team_rubric
from skillreview.llm import agent, environment, prices
from skillreview.messages import BadInput, say
from skillreview.method.rubric import DEFAULT, NAMES
from skillreview.models import ModelSettings, Purpose, Repository, Role, Task, TeamRubric
from skillreview.models.model_settings import Backend
from skillreview.models.repository import setting_changed
from skillreview.web.filters import translated
from skillreview.web.forms import words_of_command
from skillreview.web.pages import go, in_repository, show

MOST_PHRASES = 1_000
LONGEST_PHRASE = 100

LIMITS = (
    *("daily_dollars", "daily_tokens", "daily_calls"),
    *("at_once", "seconds", "input_tokens", "output_tokens"),
)
PHRASE_LISTS = {
    "hedge": gettext_lazy("Hedges"),
    "filler": gettext_lazy("Filler"),
    "runtime": gettext_lazy("Names of runtimes"),
    "risky": gettext_lazy("Risky steps"),
    "confirmation": gettext_lazy("Stops for a person"),
    "failure": gettext_lazy("Failures"),
    "prohibition": gettext_lazy("Prohibitions"),
    "reason": gettext_lazy("Reasons"),
    "input": gettext_lazy("Inputs"),
    "output": gettext_lazy("Outputs"),
    "example": gettext_lazy("Examples"),
    "format": gettext_lazy("Formats"),
    "workflow_heading": gettext_lazy("Headings of workflows"),
    "failure_heading": gettext_lazy("Headings of failure handling"),
    "blacklist_heading": gettext_lazy("Headings of blacklists"),
}


class ModelsForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = ModelSettings
        fields = [field.name for field in ModelSettings._meta.fields if not field.primary_key]
        widgets = {
            "backend": forms.RadioSelect,
            "more_prices": forms.Textarea({"rows": 2, "placeholder": "my-model 3 15"}),
            **{
                f"{role}_model": forms.TextInput({"list": "known-models"})
                for role in ("judge", "scorer", "runner", "grader", "proposer")
            },
        }

    def clean(self) -> None:
        values = self.cleaned_data
        for name, value in list(values.items()):
            if isinstance(value, str) and (
                "sk-ant-" in value or environment.without_key(value) != value
            ):
                self.data = self.data.copy()  # type: ignore[attr-defined]
                self.data[name] = ""
                self.add_error(
                    name, _("Keys are never stored. Set ANTHROPIC_API_KEY in the environment.")
                )
        try:
            prices.table(values.get("more_prices", ""))
        except BadInput as error:
            self.add_error("more_prices", translated(error.message))
        try:
            words = words_of_command(values.get("command", ""))
            if not words and values.get("backend") == Backend.COMMAND:
                self.add_error("command", _("Give the command to run."))
        except forms.ValidationError as error:
            self.add_error("command", error)


@require_http_methods(["GET", "POST"])
@in_repository(role=Role.ADMINISTRATOR)
def models(request: HttpRequest, repository: Repository) -> HttpResponse:
    form = ModelsForm(request.POST or None, instance=ModelSettings.load())
    if form.is_valid():
        asking.save_settings(form.save(commit=False), repository)
        return go(request, request.path, _("Saved."))
    saved = ModelSettings.load()
    return show(
        request,
        repository,
        "model_settings.html",
        form=form,
        limits=[form[name] for name in LIMITS],
        model_settings=saved,
        has_key=bool(environment.key()),
        host=environment.host(),
        presets=agent.PRESETS,
        default_model=prices.DEFAULT_MODEL,
        prices=prices.table(saved.more_prices),
        prices_as_of=prices.AS_OF,
    )


@require_http_methods(["GET", "POST"])
@in_repository(role=Role.ADMINISTRATOR)
def check(request: HttpRequest, repository: Repository) -> HttpResponse:
    if request.method == "POST":
        asking.check_connection(repository)
        celery.request("ask")
    checks = repository.tasks.filter(purpose=Purpose.CHECK)
    tasks = list(checks.filter(batch__in=checks.order_by("-id").values("batch")[:1]))
    is_running = any(task.status == Task.Status.PENDING for task in tasks)
    return show(request, repository, "parts/check.html", tasks=tasks, is_running=is_running)


@require_http_methods(["GET", "POST"])
@in_repository(role=Role.ADMINISTRATOR)
def rubric(request: HttpRequest, repository: Repository) -> HttpResponse:
    refusal, current = "", team_rubric.current()
    if request.method == "POST":
        try:
            _save_rubric(request.POST)
        except BadInput as error:
            refusal = translated(error.message)
        else:
            TeamRubric.share()
            Repository.objects.update(checked_at=None)
            repository.note(setting_changed("rubric", team_rubric.current().version))
            return go(request, request.path, _("Saved. Skills are being scored again."))
    typed = request.POST.get
    return show(
        request,
        repository,
        "rubric_settings.html",
        refusal=refusal,
        version=current.version,
        is_default=current is DEFAULT,
        weights=[(d, typed(f"weight-{d}", current.weights[d])) for d in NAMES],
        phrases=[
            (name, label, typed(name, "\n".join(current.phrases[name])))
            for name, label in PHRASE_LISTS.items()
        ],
    )


def _save_rubric(form: QueryDict) -> None:
    if form.get("action") == "reset":
        team_rubric.save(DEFAULT.weights, DEFAULT.phrases)
        return
    typed = {dimension: form.get(f"weight-{dimension}", "").strip() for dimension in NAMES}
    if not all(weight.isdecimal() and len(weight) <= 3 for weight in typed.values()):
        raise BadInput(say("Each weight must be a whole number from 0 to 100."))
    phrases = {}
    for name in PHRASE_LISTS:
        lines = (line.strip().lower() for line in form.get(name, "").split("\n"))
        phrases[name] = list(dict.fromkeys(line for line in lines if line.strip("*")))
        if len(phrases[name]) > MOST_PHRASES or any(len(p) > LONGEST_PHRASE for p in phrases[name]):
            raise BadInput(
                say(
                    "A list holds at most %(count)s phrases of %(length)s characters, "
                    "one on each line.",
                    count=MOST_PHRASES,
                    length=LONGEST_PHRASE,
                )
            )
    team_rubric.save({dimension: int(weight) for dimension, weight in typed.items()}, phrases)
