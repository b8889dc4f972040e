"""Runtime neutrality: a gate beside the rubric, for wording that ties a skill to one agent."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from skillreview.messages import say
from skillreview.method.checks import Deduction
from skillreview.method.document import Document

MOST_LISTED = 10

_TIES_BEFORE = re.compile(
    r"(?:(?<![a-z])(?:in|inside|only for|only in|requires|built for|designed for"
    r"|skill for) |在 ?|仅限 ?|仅支持 ?|适用于 ?)$"
)
_TIES_AFTER = re.compile(r"[ -]?(?:skills?\b|only\b|中|里|专用|技能|用户)")
_SKILLS_FOLDER = re.compile(r"(?:~|\$home|\$\{home\})/\.([a-z]+)/skills/")
_ONE_AGENTS_FOLDER = re.compile(r"(?:~|\$home|\$\{home\})/\.(?!agents/)[a-z]+/skills/")
_TRIGGER_WORDS = re.compile(r"trigger|触发")
_MARKED_SPECIFIC = re.compile(r"runtime|specific|compatib|platform|专属|专用|特定|运行时|兼容|平台")
_ALSO_A_PLAIN_WORD = {"cursor", "codex", "copilot", "windsurf", "cline"}


def check(document: Document, skill_name: str) -> Iterator[Deduction]:
    runtimes, lowered = document.rubric.phrases["runtime"], document.whole.text
    spaced = _spaced(lowered) if "shields.io" in lowered else lowered
    present = [runtime for runtime in runtimes if runtime in spaced]
    if not present and "/skills/" not in lowered and "/plugin install" not in lowered:
        return
    name_parts = set(re.split(r"[\W_]+", skill_name.lower()))
    if name_parts & {_family(runtime) for runtime in runtimes}:
        return
    names = re.compile(
        "|".join(rf"(?<![a-z]){re.escape(r)}(?![a-z])" for r in present) or "$^", re.I
    )
    rows = document.whole.rows_with([*present, "/skills/", "/plugin install", "shields.io"])
    lines = list(_instructions(document, names, rows))
    badges = {
        _family(m[0])
        for _, line in lines
        if "shields.io" in line
        for m in names.finditer(_spaced(line))
    }
    folders = set(_SKILLS_FOLDER.findall(lowered)) if "/skills/" in lowered else ()
    found = (_tie(row, line, names, len(badges), len(folders)) for row, line in lines)
    yield from [deduction for deduction in found if deduction][:MOST_LISTED]


def _family(runtime: str) -> str:
    return runtime.lower().replace("-", " ").partition(" ")[0]


def _spaced(badge: str) -> str:
    return badge.replace("%20", " ").replace("_", " ")


def _instructions(
    document: Document, names: re.Pattern[str], rows: list[int]
) -> Iterator[tuple[int, str]]:
    """These rows, less trigger words and sections that are marked as for one runtime."""
    exempt: set[int] = set()
    for row, end, level in document.headings.values():
        if level > 1 and row not in exempt and bisect_left(rows, row) < bisect_left(rows, end):
            title = document.prose[row]
            if any(each.search(title) for each in (_MARKED_SPECIFIC, _TRIGGER_WORDS, names)):
                exempt.update(range(row, end))
    for row in rows:
        line = document.source_lines[row]
        if row in exempt or line.startswith("compatibility:"):
            continue
        if row < document.first_row:
            line = re.sub(r"""["“「][^"”」]{1,60}["”」]""", "", line)
        trigger = _TRIGGER_WORDS.search(line.lower())
        yield row, line[: trigger.start()] if trigger else line


def _tie(
    row: int, line: str, names: re.Pattern[str], badges: int, folders: int
) -> Deduction | None:
    lowered = line.lower()
    if "/plugin install" in lowered and folders < 2:
        return Deduction(
            "runtime-install-command",
            row,
            0,
            say('"/plugin install" works in one agent only.'),
            say("Also give a way that works anywhere, such as copying the skill's folder."),
        )
    if "/skills/" in lowered and folders == 1 and (folder := _ONE_AGENTS_FOLDER.search(lowered)):
        return Deduction(
            "runtime-path",
            row,
            0,
            say("%(path)s is one agent's folder.", path=folder[0]),
            say("Use a path relative to the skill's own folder."),
        )
    if "shields.io" in lowered:
        if badges != 1 or not (badge := names.search(_spaced(line))):
            return None
        return Deduction(
            "runtime-badge",
            row,
            0,
            say("This badge names %(runtime)s alone.", runtime=badge[0]),
            say('Use an "Agent Skills" badge.'),
        )
    mentions = list(names.finditer(line))
    if len({_family(mention[0]) for mention in mentions}) != 1:
        return None  # a line that lists several agents is neutral
    for mention in mentions:
        if mention[0] in _ALSO_A_PLAIN_WORD:
            continue
        before = _TIES_BEFORE.search(line[max(0, mention.start() - 16) : mention.start()].lower())
        after = _TIES_AFTER.match(line[mention.end() : mention.end() + 16].lower())
        if before or after:
            phrase = (before[0] if before else "") + mention[0] + (after[0] if after else "")
            return Deduction(
                "runtime-wording",
                row,
                0,
                say('"%(phrase)s" ties the skill to one agent.', phrase=phrase),
                say(
                    'Write "your agent" or "an Agent Skill", or move this under a '
                    "heading that names the agent."
                ),
            )
    return None
