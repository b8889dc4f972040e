"""What all prompts share: their files, and the blocks that mark text as data."""

from collections.abc import Iterable, Mapping
from functools import cache
from hashlib import sha256
from pathlib import Path
from string import Template

from skillreview.llm.answers import Answer
from skillreview.llm.calls import Question

# A prompt that ends in data invites a small model to carry the data on.
CLOSING = "That is all of the data. Now reply with the JSON object alone."


@cache
def prompt(name: str) -> Template:
    return Template((Path(__file__).with_name("prompts") / f"{name}.md").read_text("utf-8"))


def tag_for(*texts: str) -> str:
    """A text cannot hold its own hash, so it cannot close its block or forge a marker."""
    return sha256("\0".join(texts).encode()).hexdigest()[:12]


def block(name: str, tag: str, text: str) -> str:
    return f"<{name}-{tag}>\n{text.removesuffix(chr(10))}\n</{name}-{tag}>"


def file_block(tag: str, path: str, text: str, name: str = "file") -> str:
    return block(name, tag, f"{path}\n\n{text}")


def numbered(lines: Iterable[str]) -> str:
    return "\n".join(f"{number}. {' '.join(line.split())}" for number, line in enumerate(lines, 1))


def question_about(
    instructions: str, files: Mapping[str, str], answer: type[Answer], **texts: str
) -> Question:
    """The files, and then a block for each text that is not empty, named by its keyword."""
    tag = tag_for(*files.values(), *texts.values())
    blocks = [file_block(tag, path, text) for path, text in files.items()]
    blocks += [block(name, tag, text) for name, text in texts.items() if text]
    return Question(instructions, ["\n\n".join([*blocks, CLOSING])], answer)
