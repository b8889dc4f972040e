import re
import tomllib
from pathlib import Path
from typing import NamedTuple

from skillreview.messages import BadInput, say

DEFAULT_MODEL = "claude-sonnet-5-6"
MODEL_ID = r"[A-Za-z0-9][\w.:/@\[\]-]{0,99}"
CACHE_WRITE, CACHE_READ = 1.25, 0.1

_TABLE = tomllib.loads(Path(__file__).with_name("prices.toml").read_text("utf-8"))
_NUMBER = r"\$?(\d{1,6}(?:\.\d+)?)"
_LINE = re.compile(rf"({MODEL_ID})[\s,]+{_NUMBER}[\s,/]+{_NUMBER}")

AS_OF: str = _TABLE["as_of"]


class Usage(NamedTuple):
    input: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0


class Price(NamedTuple):
    input: float
    output: float

    def of(self, usage: Usage) -> float:
        read = usage.input + CACHE_WRITE * usage.cache_write + CACHE_READ * usage.cache_read
        return (read * self.input + usage.output * self.output) / 1_000_000


def table(additions: str = "") -> dict[str, Price]:
    """A model that is not in it has an unknown cost, which is not zero."""
    prices = {model: Price(*pair) for model, pair in _TABLE["models"].items()}
    for line in filter(None, map(str.strip, additions.split("\n"))):
        match = _LINE.fullmatch(line)
        if match is None:
            raise BadInput(
                say(
                    '"%(line)s" is not a model, an input price and an output price.', line=line[:80]
                )
            )
        prices[match[1]] = Price(float(match[2]), float(match[3]))
    return prices
