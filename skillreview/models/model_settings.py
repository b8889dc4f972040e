import shutil
from hashlib import sha256
from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from skillreview.llm import environment, prices
from skillreview.messages import Message, say
from skillreview.method.panel import Rule
lazy from skillreview.llm import agent

MOST_AT_ONCE = 32

is_model_id = RegexValidator(rf"^{prices.MODEL_ID}\Z", _("That is not a model's id."))


def _between(low: int, high: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class Backend(models.TextChoices):
    API = "api", _("Messages API")
    CLAUDE = "claude", _("Claude Code")
    CODEX = "codex", _("Codex")
    COMMAND = "command", _("Another command")


class ModelSettings(models.Model):
    """One row, for all repositories. It never holds a key."""

    backend = models.CharField(_("Back end"), max_length=20, choices=Backend, default=Backend.API)
    command = models.CharField(_("Command"), max_length=2_000, blank=True)
    judge_model = models.CharField(_("Judge"), max_length=100, blank=True, validators=[is_model_id])
    scorer_model = models.CharField(
        _("Scorer"), max_length=100, blank=True, validators=[is_model_id]
    )
    runner_model = models.CharField(
        _("Eval runner"), max_length=100, blank=True, validators=[is_model_id]
    )
    grader_model = models.CharField(
        _("Eval grader"), max_length=100, blank=True, validators=[is_model_id]
    )
    proposer_model = models.CharField(
        _("Proposer and builder"), max_length=100, blank=True, validators=[is_model_id]
    )
    uses_darwins_rule = models.BooleanField(_("Use darwin-skill's rule"), default=False)
    judges_automatically = models.BooleanField(_("Judge new rounds automatically"), default=False)

    daily_dollars = models.FloatField(_("Dollars a day"), default=10, validators=_between(0, 10**6))
    daily_tokens = models.IntegerField(
        _("Tokens a day"), default=10_000_000, validators=_between(0, 2 * 10**9)
    )
    daily_calls = models.IntegerField(
        _("Command calls a day"), default=300, validators=_between(0, 10**6)
    )
    at_once = models.IntegerField(
        _("Calls at once"), default=8, validators=_between(1, MOST_AT_ONCE)
    )
    seconds = models.IntegerField(
        _("Seconds for a call"), default=300, validators=_between(1, 3_600)
    )
    input_tokens = models.IntegerField(
        _("Input tokens for a call"), default=180_000, validators=_between(100, 10**7)
    )
    output_tokens = models.IntegerField(
        _("Output tokens for a call"), default=8_000, validators=_between(16, 128_000)
    )
    more_prices = models.TextField(_("More prices"), max_length=10_000, blank=True)

    @classmethod
    def load(cls) -> Self:
        return cls.objects.first() or cls(pk=1)

    @property
    def uses_api(self) -> bool:
        return self.backend == Backend.API

    @property
    def rule(self) -> Rule:
        return "darwin" if self.uses_darwins_rule else "paired"

    @property
    def judge(self) -> str:
        return self._or_default(self.judge_model)

    @property
    def scorer(self) -> str:
        return self._or_default(self.scorer_model)

    @property
    def runner(self) -> str:
        return self._or_default(self.runner_model)

    @property
    def grader(self) -> str:
        return self._or_default(self.grader_model)

    @property
    def proposer(self) -> str:
        return self._or_default(self.proposer_model)

    def _or_default(self, model: str) -> str:
        """Empty leaves the choice to the agent."""
        return model or (prices.DEFAULT_MODEL if self.uses_api else "")

    def label(self, model: str) -> str:
        """What evidence names as its source."""
        if self.uses_api:
            return model
        program = "".join(self.command_line(model)[:1]).rpartition("/")[2]
        if self.backend == Backend.COMMAND:
            # Its arguments may choose the model, and may be secret: records get only their hash.
            program += f" #{sha256(self.command.encode()).hexdigest()[:4]}"
            model = model if agent.MODEL in self.command else ""
        return f"{program}: {model}" if model else program

    def command_line(self, model: str, runs_case: bool = False) -> list[str]:
        return agent.command_line(self.backend, self.command, model, runs_case)

    def price(self, model: str) -> prices.Price | None:
        return prices.table(self.more_prices).get(model) if self.uses_api else None

    @property
    def missing(self) -> Message | None:
        """What stands in the way of calling a model."""
        if self.uses_api:
            return (
                None
                if environment.key()
                else say(
                    "No model is set up. Set ANTHROPIC_API_KEY before you start "
                    "skillreview, or choose "
                    "your agent's command in the settings."
                )
            )
        program = "".join(self.command_line("")[:1])
        return (
            None
            if shutil.which(program)
            else say("The command %(program)s is not on the PATH.", program=program)
        )
