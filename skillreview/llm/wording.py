"""What all prompts share: their files, and the blocks that mark text as data."""

from functools import cache
from hashlib import sha256
from pathlib import Path
from string import Template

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
