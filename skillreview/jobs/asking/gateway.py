"""The one way to a model: reserve, call, settle, and try again where that can help."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import count
from typing import Any

from django.db import transaction
from django.utils import timezone

from skillreview.formats.text import BYTES_PER_TOKEN, printable
from skillreview.llm import agent
from skillreview.llm.calls import CallFailed, Question, Reply
from skillreview.llm.prices import Usage
from skillreview.messages import Refused, Unreadable, say
from skillreview.method.optimising import STOPS
from skillreview.models import Call, ModelSettings, Task, Transcript
from skillreview.reports.spending import over_budget, over_run_budget
lazy from skillreview.llm import api

ATTEMPTS = 4
FAILURES_IN_A_ROW = 5  # then an outage must not go on to use up the budget
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 600
UNSEEN_TOKENS = 2_000  # the API adds the schema and its own framing to the input

Store = Callable[[Any, Call], object]


class Cancelled(Exception):
    pass


# The call went through, and only its answer is of no use.
_USELESS = ("bad_answer", "cut_off", "refusal", "stopped", "too_long")


def is_fatal(error: Refused) -> bool:
    return isinstance(error, CallFailed) and error.stops_all and error.code not in _USELESS


@contextmanager
def optional() -> Iterator[None]:
    """For work whose failure is stored or shown where it belongs, and need not stop the rest."""
    try:
        yield
    except Refused as error:
        if is_fatal(error):
            raise


def ask(task: Task, model: str, question: Question, store: Store) -> None:
    """`store` gets the answer in the transaction that settles its call, so neither is alone."""
    for attempt in count(1):
        settings = ModelSettings.load()
        _check(settings, question)
        call = _reserve(task, settings, model, question)
        try:
            reply = _send(settings, model, question)
            answer = _read(question, reply)
        except CallFailed as failure:
            _settle(call, settings, model, failure.reply, failure)
            if (
                failure.retry_after is None
                or attempt == ATTEMPTS
                or failure.retry_after > LONGEST_PAUSE_SECONDS
            ):
                # A server that stays busy, or asks for a long wait, would do so to every task.
                failure.stops_all |= failure.retry_after is not None or _keeps_failing(task)
                raise
            if failure.retry_after > 0:
                retry_at = timezone.now() + timedelta(seconds=failure.retry_after)
                Call.objects.filter(pk=call.pk).update(retry_at=retry_at)
            backoff = FIRST_PAUSE_SECONDS * 2 ** (attempt - 1) * random.uniform(1, 1.5)
            _pause(task, max(backoff, failure.retry_after))
            continue
        with transaction.atomic():
            _settle(call, settings, model, reply)
            store(answer, call)
        return


def _keeps_failing(task: Task) -> bool:
    latest = Call.objects.filter(batch=task.batch, open_until=None).order_by("-id")
    codes = list(latest.values_list("error_code", flat=True)[:FAILURES_IN_A_ROW])
    return len(codes) == FAILURES_IN_A_ROW and all(codes)


def _check(settings: ModelSettings, question: Question) -> None:
    if settings.missing:
        raise CallFailed("no_model", settings.missing, stops_all=True)
    if (tokens := round(question.size / BYTES_PER_TOKEN)) > settings.input_tokens:
        message = say(
            "The text is too long: about %(tokens)s tokens, against a limit of %(limit)s. "
            "Nothing was cut or sent.",
            tokens=f"{tokens:,}",
            limit=f"{settings.input_tokens:,}",
        )
        raise CallFailed("too_long", message)


def _reserve(task: Task, settings: ModelSettings, model: str, question: Question) -> Call:
    most = Usage(cache_write=question.size + UNSEEN_TOKENS, output=settings.output_tokens)
    price = settings.price(model)
    while True:
        call = Call(
            batch=task.batch,
            purpose=task.purpose,
            skill_name=task.skill.name if task.skill else "",
            repository_id=task.repository_id,
            skill_id=task.skill_id,
            round_id=task.round_id,
            run_id=task.run_id,
            run_tokens=sum(most)
            if settings.uses_api
            else round(question.size / BYTES_PER_TOKEN) + most.output,
            model=settings.label(model),
            is_command=not settings.uses_api,
            day=timezone.localdate(),
            open_until=timezone.now() + timedelta(seconds=settings.seconds + 30),
            charged_tokens=sum(most) if settings.uses_api else 0,
            charged_dollars=price.of(most) if price else 0,
        )
        with transaction.atomic():
            if not task.is_wanted():
                raise Cancelled
            must_wait = Call.objects.filter(batch=task.batch, retry_at__gt=timezone.now()).exists()
            if not must_wait and not over_budget(settings, call) and not over_run_budget(call):
                call.save()
                Transcript.objects.create(call=call, prompt=question.text)
                return call
            # Calls in flight hold more than they will use, so there may yet be room.
            if refusal := over_budget(settings, call, counting_open_calls=False):
                raise CallFailed("budget", refusal, stops_all=True)
            if code := over_run_budget(call, counting_open_calls=False):
                raise CallFailed(code, STOPS[code], stops_all=True)
        _pause(task, 0.2)


def _send(settings: ModelSettings, model: str, question: Question) -> Reply:
    if not settings.uses_api:
        return agent.ask(
            question, settings.command_line(model, question.answer is None), settings.seconds
        )
    return api.ask(question, model, settings.output_tokens, settings.seconds)


def _read(question: Question, reply: Reply) -> Any:
    if question.answer is None:
        return reply.text
    try:
        return question.answer.read(reply.text, "\n".join(question.parts))
    except Unreadable as error:
        raise CallFailed("bad_answer", error.message, reply) from None


@transaction.atomic
def _settle(
    call: Call, settings: ModelSettings, model: str, reply: Reply, failure: CallFailed | None = None
) -> None:
    call.open_until, call.model = None, reply.model or call.model
    if failure:
        call.error_code, call.error = failure.code, failure.message
    if (usage := reply.usage) is not None:
        call.input_tokens, call.cache_write_tokens, call.cache_read_tokens, call.output_tokens = (
            usage
        )
        price = settings.price(model)
        call.dollars = price.of(usage) if price else None if any(usage) else 0
        call.charged_tokens, call.charged_dollars = sum(usage), call.dollars or 0
        call.run_tokens = sum(usage)
    elif call.is_command:
        call.run_tokens += (
            round(len(reply.text.encode(errors="replace")) / BYTES_PER_TOKEN)
            - settings.output_tokens
        )
    call.save()
    Transcript.objects.filter(call=call).update(reply=printable(reply.text).replace("\0", ""))


def _pause(task: Task, seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        if not task.is_wanted():
            raise Cancelled
        time.sleep(min(left, 0.2))
