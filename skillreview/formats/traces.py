"""An agent's run as JSON lines: its answer, and the tools that it called."""

import json
from typing import Any, NamedTuple

from skillreview.formats.text import as_text, normalised
from skillreview.messages import Message

_CODEX_TOOLS = ("command_execution", "file_change", "mcp_tool_call", "web_search")


class Leg(NamedTuple):
    """What one step of a chain gave, or why the chain ended there."""

    skill: str
    text: str = ""
    failure: str = ""  # its class
    cause: Message | None = None


class Output(NamedTuple):
    text: str
    tools: list[str] | None = None  # None where the runner does not say
    legs: list[Leg] | None = None


def read(text: str) -> Output:
    """Claude Code's and Codex's events, or our own one line. Other text is the answer itself."""
    text = as_text(normalised(text))
    try:
        events = [json.loads(line) for line in text.split("\n") if line.strip()]
        return _from_events(events) or Output(text)
    except ValueError, RecursionError, LookupError, TypeError, AttributeError:
        return Output(text)


def write(output: Output) -> str:
    if output.tools is None:
        return output.text
    event = {"type": "result", "result": output.text, "tools": output.tools}
    return json.dumps(event, ensure_ascii=False) + "\n"


def _from_events(events: list[dict[str, Any]]) -> Output | None:
    last = events[-1]
    if last["type"] == "result" and "tools" in last:
        answer, tools = last["result"], last["tools"]
    elif last["type"] == "result" and len(events) > 1:
        said = (event["message"]["content"] for event in events if event["type"] == "assistant")
        answer = last["result"]
        tools = [
            block["name"] for blocks in said for block in blocks if block["type"] == "tool_use"
        ]
    elif last["type"] == "turn.completed":
        items = [event["item"] for event in events if event["type"] == "item.completed"]
        answer = [item["text"] for item in items if item["type"] == "agent_message"][-1]
        tools = [item.get("tool", item["type"]) for item in items if item["type"] in _CODEX_TOOLS]
    else:
        return None
    return Output(as_text(answer), list(map(as_text, tools)))
