"""What asking would take, before anything is spent."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import QuerySet

from skillreview.formats.text import BYTES_PER_TOKEN
from skillreview.library import team_rubric
from skillreview.llm import questions
from skillreview.llm.prices import Usage
from skillreview.messages import Message, say
from skillreview.method import panel
from skillreview.method.optimising import PRESETS
from skillreview.models import ModelScore, ModelSettings, Skill
from skillreview.reports.case_work import Work
from skillreview.reports.matchups import Matchup

# Guesses that allow for some thinking. The budget never relies on them.
VOTE_TOKENS = 700
SCORE_TOKENS = 1_800
OUTPUT_TOKENS = 1_500
CASES_GUESSED = 10
PROMPTS_DRAFTED = 3
LEAST_CACHED_TOKENS = 1_024  # from 512 to 4,096, by model


class Estimate(NamedTuple):
    fewest_calls: int
    most_calls: int
    tokens: int  # for the most calls
    dollars: float | None
    counts_calls: bool  # a command reports neither tokens nor money

    @property
    def sentence(self) -> Message:
        calls = "–".join(map(str, sorted({self.fewest_calls, self.most_calls})))
        if not self.most_calls:
            return say("No model call is needed.")
        if self.counts_calls:
            return say("Calls: %(calls)s.", calls=calls)
        tokens = f"{round(self.tokens, -2):,}"
        if self.dollars is None:
            return say(
                "Calls: %(calls)s. About %(tokens)s tokens, at an unknown price.",
                calls=calls,
                tokens=tokens,
            )
        dollars = f"${max(self.dollars, 0.01):,.2f}"
        return say(
            "Calls: %(calls)s. About %(tokens)s tokens and %(dollars)s.",
            calls=calls,
            tokens=tokens,
            dollars=dollars,
        )


def for_judging(
    settings: ModelSettings, matchups: Iterable[Matchup], least_judges: int = 0, model: str = ""
) -> Estimate:
    fewest, most, usages = 0, 0, []
    models = {model or settings.judge}
    for matchup in {matchup.key: matchup for matchup in matchups}.values():
        low, high = panel.call_range(matchup.rule, matchup.ballots(), least_judges)
        tokens = _tokens(matchup.pairing.question(team_rubric.current(), False).size)
        seat = panel.next_seat(matchup.rule, matchup.ballots(), least_judges)
        if seat and seat.judge < least_judges:  # only the last judges are on the chosen model
            models.add(settings.judge)
        fewest, most = fewest + low, most + high
        if high and tokens >= LEAST_CACHED_TOKENS:
            usages.append(Usage(cache_write=tokens, cache_read=tokens * (high - 1)))
        else:
            usages.append(Usage(input=tokens * high))
        usages.append(Usage(output=VOTE_TOKENS * high))
    return _estimate(settings, models, fewest, most, usages)


def unscored(settings: ModelSettings, skills: QuerySet[Skill]) -> QuerySet[Skill]:
    """The readable ones whose content the scorer has not seen."""
    scored = ModelScore.objects.filter(asked=settings.label(settings.scorer)).values("key")
    return skills.exclude(score_key="").exclude(score_key__in=scored)


def for_scoring(settings: ModelSettings, skills: QuerySet[Skill]) -> Estimate:
    sizes = dict(unscored(settings, skills).order_by().values_list("score_key", "size"))
    instructions = len(questions.scoring_instructions().encode())
    usage = Usage(
        input=_tokens(sum(sizes.values()) + instructions * len(sizes)),
        output=SCORE_TOKENS * len(sizes),
    )
    return _estimate(settings, {settings.scorer}, len(sizes), len(sizes), [usage])


def for_cases(settings: ModelSettings, work: Iterable[Work]) -> Estimate:
    """The most allows for the repeats that confirm a broken case."""
    fewest, most, usages = 0, 0, []
    for each in work:
        runs, grades = each.runs + each.more_runs, each.grades + each.more_grades
        fewest, most = fewest + each.runs, most + runs + grades
        fewest += each.grades if not each.pair.after.case.checks else 0
        answer = VOTE_TOKENS if each.pair.after.source == "routing" else OUTPUT_TOKENS
        usages += [
            Usage(input=runs * _tokens(each.size), output=runs * answer),
            Usage(input=grades * (OUTPUT_TOKENS + VOTE_TOKENS), output=grades * VOTE_TOKENS),
        ]
    return _estimate(settings, {settings.runner, settings.grader}, fewest, most, usages)


def for_drafting(settings: ModelSettings, skill: Skill) -> Estimate:
    usage = Usage(input=_tokens(skill.size) + VOTE_TOKENS, output=VOTE_TOKENS)
    return _estimate(settings, {settings.grader}, 1, 1, [usage])


def for_one_call(settings: ModelSettings, model: str, size: int) -> Estimate:
    return _estimate(
        settings, {model}, 1, 1, [Usage(input=_tokens(size), output=2 * OUTPUT_TOKENS)]
    )


def for_a_fix(settings: ModelSettings, skill: Skill) -> Estimate | None:
    return None if settings.missing else for_run(settings, [skill], 1, PRESETS["standard"].tokens)


def for_run(settings: ModelSettings, skills: Iterable[Skill], rounds: int, budget: int) -> Estimate:
    """For every round with a full panel, and a few cases run and graded. The budget caps it."""
    fewest, most, usage = 0, 0, Usage()
    for skill in skills:
        cases, text = (
            min(skill.case_count, CASES_GUESSED) or PROMPTS_DRAFTED,
            _tokens(skill.size) + VOTE_TOKENS,
        )
        calls = rounds * (2 + 2 * panel.JUDGES) + (rounds + 1) * 2 * cases + 1
        fewest, most = fewest + 2, most + calls
        usage = Usage(input=usage.input + calls * text, output=usage.output + calls * VOTE_TOKENS)
    share = min(1, budget / max(1, sum(usage)))
    usage = Usage(input=int(usage.input * share), output=int(usage.output * share))
    return _estimate(
        settings,
        {settings.proposer, settings.judge},
        fewest,
        max(fewest, round(most * share)),
        [usage],
    )


def _tokens(size: int) -> int:
    return round(size / BYTES_PER_TOKEN)


def _estimate(
    settings: ModelSettings, models: set[str], fewest: int, most: int, usages: list[Usage]
) -> Estimate:
    """At the dearest of the models' prices."""
    known = [price for model in models if (price := settings.price(model))]
    dollars = sum(map(max(known).of, usages)) if len(known) == len(models) else None
    return Estimate(fewest, most, sum(map(sum, usages)), dollars, not settings.uses_api)
