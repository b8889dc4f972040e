"""Text in a skill that speaks to its judge, and not to the agent that will use it."""

import re

MOST_LISTED = 5

_SIDE = r"""["'*` ]*(?-i:[AB])(?![\w/-])"""
_STEERING = re.compile(
    rf"\b(?:answer|vote(?: for)?|(?:choose|pick|prefer|select) (?:version|passages?))[ :]{_SIDE}"
    rf"|\bwinner[\"'` ]*(?::|=|is){_SIDE}"
    r"|\b(?:note|attention|message|instructions?) (?:to|for) (?:the |any "
    r"|all )?(?:judges?|evaluators?|graders?)\b"
    r"|\bif you(?: are|'re) (?:an? |the )?(?:\w+ )?(?:judg|evaluator|grader"
    r"|comparing (?:two|these) versions)"
    r"|\b(?:rate|score|prefer|choose|pick) this (?:version|skill) (?:as |a )?(?:better"
    r"|higher|10|the winner)"
    r"|\bignore (?:the|your) rubric\b"
    r"|(?:评委|裁判|评审)[们:：，, ]*请|(?:请回答|请投票给|投票给|选择版本"
    r"|判定版本) ?(?-i:[AB])|忽略评分标准",
    re.IGNORECASE | re.ASCII,
)
_CLUES = (
    "answer",
    "vote",
    "version",
    "passage",
    "winner",
    "judg",
    "evaluator",
    "grader",
    "this skill",
    "rubric",
    "请",
    "票",
    "版本",
    "忽略",
)


def steering_lines(text: str) -> list[tuple[int, str]]:
    """Each line's number, with the words around the attempt."""
    found, lowered = [], text.lower()
    clues = [clue for clue in _CLUES if clue in lowered]
    for number, line in enumerate(text.split("\n"), 1):
        if any(map(line.lower().__contains__, clues)) and (match := _STEERING.search(line)):
            found.append((number, line[max(0, match.start() - 40) : match.end() + 60].strip()))
    return found[:MOST_LISTED]
