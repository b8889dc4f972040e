"""The YAML block at the top of a SKILL.md."""

import re
from typing import NamedTuple

import yaml

from skillreview import limits

_OPENING = re.compile(r"\ufeff?(?:[ \t]*\r?\n)*---[ \t]*\r?\n")
_CLOSING = re.compile(r"\n(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)")
_LOOSE_FIELD = re.compile(r"^([\w-]+)[ \t]*:(.*(?:\n[ \t].*)*)", re.MULTILINE)


class Block(NamedTuple):
    """Offsets into the file's text."""

    start: int
    end: int
    body: int


class Field(NamedTuple):
    line: int
    text: str | None  # None for a list or a mapping


class Fault(NamedTuple):
    line: int
    cause: str


class Frontmatter(NamedTuple):
    fields: dict[str, Field]
    fault: Fault | None

    def text(self, key: str) -> str:
        """Without NUL, which YAML can escape and PostgreSQL cannot store."""
        field = self.fields.get(key)
        return (field.text or "").replace("\0", "").strip() if field else ""


def find_block(text: str) -> Block | None:
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end() - 1)
    if not opening or not closing:
        return None
    return Block(opening.end(), closing.start() + 1, closing.end())


def body(text: str) -> str:
    block = find_block(text)
    return text[block.body :] if block else text


def body_row(text: str) -> int:
    """The index of the body's first line."""
    block = find_block(text)
    return text.count("\n", 0, block.body) if block else 0


def read(text: str) -> Frontmatter | None:
    """Invalid YAML is still read line by line, so that the skill can be listed and scored."""
    block = find_block(text)
    if block is None:
        return None
    source, first_line = text[block.start : block.end], text.count("\n", 0, block.start) + 1
    try:
        return Frontmatter(_top_level_fields(source, first_line), None)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        fault = Fault(first_line + (mark.line if mark else 0), cause)
        return Frontmatter(_loose_fields(source, first_line), fault)


def _top_level_fields(source: str, first_line: int) -> dict[str, Field]:
    # Events, not `load`: nothing recurses, no alias is expanded, and 1.10 stays a string.
    nodes: list[Field] = []
    depth = 0
    for event in yaml.parse(source, yaml.CBaseLoader):
        if isinstance(event, yaml.NodeEvent):
            if depth == 0 and not isinstance(event, yaml.MappingStartEvent):
                raise yaml.YAMLError("expected lines of the form key: value")
            if depth == 1:
                line = first_line + (event.start_mark.line if event.start_mark else 0)
                nodes.append(Field(line, getattr(event, "value", None)))
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.NESTING:
            raise yaml.YAMLError(f"nested more than {limits.NESTING} levels deep")
    pairs = zip(nodes[::2], nodes[1::2], strict=True)
    return {key.text or "": Field(key.line, value.text) for key, value in pairs}


def _loose_fields(source: str, first_line: int) -> dict[str, Field]:
    fields, line, offset = {}, first_line, 0
    for match in _LOOSE_FIELD.finditer(source):
        line, offset = line + source.count("\n", offset, match.start()), match.start()
        fields[match[1]] = Field(line, " ".join(match[2].split()).lstrip("|>- ").strip("\"'"))
    return fields
