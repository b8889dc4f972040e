"""The Messages API. Importing this is slow, so it waits for the first call."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from threading import Timer
from typing import Any

import anthropic
import httpx2
from anthropic.lib.streaming import MessageStream
from anthropic.types import Message, TextBlockParam

from skillreview.llm import environment
from skillreview.llm.calls import CallFailed, Question, Reply, timed_out
from skillreview.llm.prices import Usage
from skillreview.messages import say

_FREE = Reply(usage=Usage())  # a request that is turned away is not billed


def ask(question: Question, model: str, max_tokens: int, seconds: int) -> Reply:
    if not environment.key().isascii() or not environment.key().isprintable():
        raise CallFailed(
            "bad_key",
            say("ANTHROPIC_API_KEY holds characters that no key has."),
            _FREE,
            stops_all=True,
        )
    deadline = time.monotonic() + seconds
    try:
        client = _client(environment.key(), environment.base_url())
    except httpx2.InvalidURL as error:
        raise _unreachable(error, never_sent=True) from None
    request = client.messages.stream(
        model=model,
        max_tokens=max_tokens,
        system=[
            _block(question.instructions, question.is_repeated or question.shares_instructions)
        ],
        messages=[
            {"role": "user", "content": [_block(p, question.is_repeated) for p in question.parts]}
        ],
        output_config={"format": {"type": "json_schema", "schema": _schema(question.answer)}}
        if question.answer
        else anthropic.omit,
        timeout=seconds,
    )
    try:
        with request as stream:
            return _read(stream, deadline, seconds)
    except anthropic.APIStatusError as error:
        raise _turned_away(error, model) from None
    except anthropic.APITimeoutError:
        raise timed_out(seconds) from None
    except anthropic.APIConnectionError as error:
        never_sent = isinstance(error.__cause__, httpx2.ConnectError | httpx2.UnsupportedProtocol)
        raise _unreachable(error.__cause__ or error, never_sent=never_sent) from None


@cache
def _client(key: str, base_url: str) -> anthropic.Anthropic:
    # The gateway retries, so that it can be cancelled. Skill text follows no redirect.
    http = anthropic.DefaultHttpxClient(follow_redirects=False)
    return anthropic.Anthropic(api_key=key, base_url=base_url, max_retries=0, http_client=http)


@cache
def _schema(answer: Any) -> dict[str, Any]:
    return anthropic.transform_schema(answer)


def _block(text: str, is_cached: bool) -> TextBlockParam:
    block: TextBlockParam = {"type": "text", "text": text}
    if is_cached:
        block["cache_control"] = {"type": "ephemeral"}
    return block


def _read(stream: MessageStream[None], deadline: float, seconds: int) -> Reply:
    if "event-stream" not in stream.response.headers.get("content-type", ""):
        raise _not_the_api()
    # The SDK's own time-out is for each read, and pings would keep a dead call open for ever.
    alarm = Timer(deadline - time.monotonic(), stream.close)
    alarm.daemon = True
    alarm.start()
    message: Message | None = None
    cause = "it ended early"
    try:
        for _ in stream:
            message = stream.current_message_snapshot
    except Exception as error:  # the SDK passes on whatever its transport or its parser raised
        cause = _cause(error)
    finally:
        alarm.cancel()
    reply = _reply(message)
    if message and message.stop_reason:
        return _finished(reply, message.stop_reason)
    # Part of the output may be billed, and its count never came.
    reply = reply._replace(usage=None)
    if time.monotonic() >= deadline:
        raise timed_out(seconds, reply)
    raise CallFailed(
        "broken_stream", say("The answer broke off in mid-stream: %(cause)s", cause=cause), reply
    )


def _reply(message: Message | None) -> Reply:
    if message is None:
        return Reply()
    text = "".join(block.text for block in message.content if block.type == "text")
    used = message.usage
    counts = used and (
        used.input_tokens,
        used.cache_creation_input_tokens,
        used.cache_read_input_tokens,
        used.output_tokens,
    )
    usage = Usage(*(count or 0 for count in counts)) if counts and any(counts) else None
    return Reply(environment.without_key(text), usage, str(message.model or "")[:100])


def _finished(reply: Reply, stop_reason: str) -> Reply:
    if stop_reason == "end_turn":
        return reply
    if stop_reason == "refusal":
        raise CallFailed("refusal", say("The model refused to answer."), reply)
    if stop_reason == "max_tokens":
        message = say(
            "The answer was cut off at the output limit. Raise that limit in the settings."
        )
        raise CallFailed("cut_off", message, reply)
    if stop_reason == "model_context_window_exceeded":
        raise _too_long(reply)
    raise CallFailed(
        "stopped", say("The model stopped without an answer: %(cause)s.", cause=stop_reason), reply
    )


def _turned_away(error: anthropic.APIStatusError, model: str) -> CallFailed:
    status, cause = error.status_code, _cause(error)
    if status in (408, 409, 429) or status >= 500:
        code = {429: "rate_limited", 529: "overloaded"}.get(status, "server_error")
        message = {
            429: say("The rate limit was reached (429): %(cause)s", cause=cause),
            529: say("The API is overloaded (529): %(cause)s", cause=cause),
        }.get(status, say("The server failed (%(status)s): %(cause)s", status=status, cause=cause))
        return CallFailed(code, message, _FREE, retry_after=_retry_after(error.response.headers))
    if status == 413 or any(
        words in cause for words in ("too long", "context size", "context window")
    ):
        return _too_long(_FREE)
    if status in (401, 403):
        message = say(
            "The key was refused (%(status)s): %(cause)s Check ANTHROPIC_API_KEY.",
            status=status,
            cause=cause,
        )
        return CallFailed("bad_key", message, _FREE, stops_all=True)
    if not isinstance(error.body, dict):
        return _not_the_api()
    message = say(
        "The request for %(model)s was rejected (%(status)s): %(cause)s",
        model=model,
        status=status,
        cause=cause,
    )
    return CallFailed("rejected", message, _FREE, stops_all=status in (402, 404))


def _cause(error: Exception) -> str:
    body = getattr(error, "body", None)
    detail = body.get("error") if isinstance(body, dict) else None
    text = detail.get("message") if isinstance(detail, dict) else None
    return " ".join(environment.without_key(str(text or error)).split())[:300].rstrip(".") + "."


def _retry_after(headers: httpx2.Headers) -> float:
    with suppress(ValueError):
        return float(headers.get("retry-after-ms", "")) / 1000
    with suppress(ValueError):
        return float(headers.get("retry-after", ""))
    with suppress(ValueError):
        return parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    return 0


def _unreachable(error: BaseException, *, never_sent: bool) -> CallFailed:
    message = say(
        "%(host)s could not be reached: %(cause)s",
        host=environment.host(),
        cause=environment.without_key(str(error)),
    )
    reply = _FREE if never_sent else Reply()
    return CallFailed("unreachable", message, reply, retry_after=0, stops_all=never_sent)


def _not_the_api() -> CallFailed:
    message = say(
        "%(host)s answered with something other than the Messages API, such as a login page. "
        "Check ANTHROPIC_BASE_URL, and any proxy.",
        host=environment.host(),
    )
    return CallFailed("not_the_api", message, _FREE, stops_all=True)


def _too_long(reply: Reply) -> CallFailed:
    return CallFailed(
        "too_long",
        say("The text is too long for this model. Nothing was cut: choose a larger model."),
        reply,
    )
