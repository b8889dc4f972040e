"""What has been spent, and what may be."""

from datetime import date, timedelta
from typing import Any, NamedTuple

from django.db.models import Count, F, Q, QuerySet, Sum
from django.db.models.functions import Now
from django.utils import timezone

from skillreview.messages import Message, say
from skillreview.models import Call, ModelSettings, Purpose, Repository, Run, Task

DAYS_REPORTED = 30
MOST_SKILLS_LISTED = 50


class Charged(NamedTuple):
    dollars: float
    tokens: int
    command_calls: int


def charged_today(*, counting_open_calls: bool = True) -> Charged:
    calls = Call.objects.filter(day=timezone.localdate())
    if not counting_open_calls:
        calls = calls.exclude(open_until__gt=timezone.now(), is_command=False)
    return Charged(
        **calls.aggregate(
            dollars=Sum("charged_dollars", default=0),
            tokens=Sum("charged_tokens", default=0),
            command_calls=Count("id", filter=Q(is_command=True)),
        )
    )


def over_budget(
    settings: ModelSettings, call: Call, *, counting_open_calls: bool = True
) -> Message | None:
    """Which of today's limits this call could break, if it used all that it may."""
    charged = charged_today(counting_open_calls=counting_open_calls)
    if call.is_command:
        if charged.command_calls < settings.daily_calls:
            return None
        return say(
            "Today's budget of %(limit)s calls is used up. Raise it in the settings, or "
            "go on tomorrow.",
            limit=settings.daily_calls,
        )
    # A limit of zero must stop an unpriced model too.
    if (
        charged.dollars + call.charged_dollars > settings.daily_dollars
        or not settings.daily_dollars
    ):
        limit = f"${settings.daily_dollars:.2f}"
    elif charged.tokens + call.charged_tokens > settings.daily_tokens:
        limit = f"{settings.daily_tokens:,} tokens"
    else:
        return None
    return say(
        "The next call could overrun today's budget of %(limit)s. Raise it in the "
        "settings, or go on tomorrow.",
        limit=limit,
    )


def over_run_budget(call: Call, *, counting_open_calls: bool = True) -> str | None:
    """The same for its run's limits. It gives the code of the stop."""
    if call.run_id is None:
        return None
    run = Run.objects.get(pk=call.run_id)
    tokens, dollars = run.spent(counting_open_calls=counting_open_calls)
    if tokens + call.run_tokens > run.most_tokens:
        return "token_limit"
    is_over = run.most_dollars is not None and dollars + call.charged_dollars > run.most_dollars
    return "money_limit" if is_over else None


_TOTALS = {
    "calls": Count("id"),
    "failed": Count("id", filter=~Q(error_code="")),
    "tokens_in": Sum(F("input_tokens") + F("cache_write_tokens") + F("cache_read_tokens")),
    "tokens_cached": Sum("cache_read_tokens"),
    "tokens_out": Sum("output_tokens"),
    "cost": Sum("dollars"),
    "unpriced": Count("id", filter=Q(dollars=None) & ~Q(open_until__gt=Now())),
}


def totals(calls: QuerySet[Call]) -> dict[str, Any]:
    return calls.aggregate(**_TOTALS)


def usage_by(field: str, calls: QuerySet[Call]) -> list[dict[str, Any]]:
    rows: QuerySet[Call, Any] = calls.values(group=F(field)).annotate(**_TOTALS)
    return list(
        rows.order_by(
            *(["-group"] if field == "day" else [F("cost").desc(nulls_last=True), "-calls"])
        )[:MOST_SKILLS_LISTED]
    )


def first_day_reported() -> date:
    return timezone.localdate() - timedelta(days=DAYS_REPORTED - 1)


class Work(NamedTuple):
    done: int
    total: int
    spent: dict[str, Any]


def work_in_progress(repository: Repository) -> Work | None:
    pending = repository.tasks.filter(status=Task.Status.PENDING).order_by()
    batches = list(pending.values_list("batch", flat=True).distinct())
    if not batches:
        return None
    counts = Task.objects.filter(batch__in=batches).aggregate(
        done=Count("id", filter=~Q(status=Task.Status.PENDING)), total=Count("id")
    )
    return Work(**counts, spent=totals(Call.objects.filter(batch__in=batches)))


class Failure(NamedTuple):
    failed: int
    total: int
    cause: Message


def last_failure(repository: Repository, purpose: Purpose) -> Failure | None:
    """Work in the background must not fail unseen. It shows for a day, or until the next."""
    tasks = repository.tasks.filter(purpose=purpose)
    newest = tasks.last()
    if newest is None or newest.created_at < timezone.now() - timedelta(days=1):
        return None
    batch = tasks.filter(batch=newest.batch)
    failed = batch.filter(status=Task.Status.FAILED)
    cause = task.failure if (task := failed.last()) else None
    return Failure(failed.count(), batch.count(), cause) if cause else None
