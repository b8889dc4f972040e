"""Builds prompts. They hold content alone: no hypothesis, version, changelog or eval."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from skillreview.diff import lines
from skillreview.llm.answers import Comparison, Greeting, Marks
from skillreview.llm.calls import Question
from skillreview.llm.wording import CLOSING, block, file_block, prompt, tag_for
from skillreview.method.rubric import Rubric

MOST_FILES_LISTED = 300


class Pairing(NamedTuple):
    """Two versions, as the text that they share and the passages where they differ."""

    tag: str
    shared: str
    old: list[str]
    new: list[str]

    def question(self, rubric: Rubric, new_first: bool) -> Question:
        first, second = (self.new, self.old) if new_first else (self.old, self.new)
        weights = ", ".join(str(rubric.weights[d]) for d in sorted(rubric.weights))
        instructions = prompt("judge").substitute(rubric=prompt("rubric").template, weights=weights)
        passages = f"{self._passages('A', first)}\n\n{self._passages('B', second)}\n\n{CLOSING}"
        return Question(instructions, [self.shared, passages], Comparison, is_repeated=True)

    def _passages(self, version: str, passages: list[str]) -> str:
        listed = (
            _marker(self.tag, number) + (passage or "(nothing)").removesuffix("\n") + "\n"
            for number, passage in enumerate(passages, 1)
        )
        return block(f"version-{version}", self.tag, "".join(listed))


def pairing(old: Mapping[str, str], new: Mapping[str, str], all_files: Iterable[str]) -> Pairing:
    """The shared text is the same in either order, so that a panel's calls share its cache."""
    tag = tag_for(*sorted([*old.values(), *new.values()]))
    found = Pairing(tag, "", [], [])
    blocks = [_file_list(tag, all_files)]
    for path in sorted({*old, *new}, key=lambda path: (path != "SKILL.md", path)):
        pieces = []
        for shared, removed, added in _pieces(old.get(path), new.get(path)):
            if removed != added:
                found.old.append(removed)
                found.new.append(added)
            pieces.append(shared or _marker(tag, len(found.old)))
        blocks.append(file_block(tag, path, "".join(pieces)))
    return found._replace(shared="\n\n".join(blocks))


def _pieces(old: str | None, new: str | None) -> Iterable[tuple[str, str, str]]:
    if old is None or new is None:
        absent = "(this version has no such file)"
        yield "", absent if old is None else old, absent if new is None else new
        return
    old_lines, new_lines = lines.split(old), lines.split(new)
    for changed, olds, news in lines.blocks(old_lines, new_lines):
        removed = "".join(old_lines[olds.start : olds.stop])
        added = "".join(new_lines[news.start : news.stop])
        yield ("", removed, added) if changed else (removed, "", "")


def scoring(text: str, files: Iterable[str]) -> Question:
    tag = tag_for(text)
    parts = [f"{_file_list(tag, files)}\n\n{file_block(tag, 'SKILL.md', text)}", CLOSING]
    return Question(scoring_instructions(), parts, Marks)


def scoring_instructions() -> str:
    return prompt("score").substitute(rubric=prompt("rubric").template)


def connection_check() -> Question:
    request = (
        'Reply with one JSON object and nothing else. Its one key, "greeting", holds one word.'
    )
    return Question("This is a connection check.", [request], Greeting)


def _marker(tag: str, number: int) -> str:
    return f"[[{tag} #{number}]]\n"


def _file_list(tag: str, files: Iterable[str]) -> str:
    names = sorted(files)
    more = (
        [f"(and {len(names) - MOST_FILES_LISTED} more)"] if len(names) > MOST_FILES_LISTED else []
    )
    return block("file-list", tag, "\n".join([*names[:MOST_FILES_LISTED], *more]))
