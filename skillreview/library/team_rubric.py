"""The rubric in use: the default, with the weights and phrases that a team has changed.

It is a file in the data folder, so that `scan` can read it without a database.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from uuid import uuid4

from skillreview.home import data_folder
from skillreview.messages import BadInput, say
from skillreview.method.rubric import DEFAULT, Rubric

FILE = "rubric.json"


def current() -> Rubric:
    try:
        return _parse((data_folder() / FILE).read_bytes())
    except FileNotFoundError, NotADirectoryError:
        return DEFAULT
    except ValueError, LookupError, TypeError, AttributeError:
        path = str(data_folder() / FILE)
        raise BadInput(
            say("%(path)s is damaged. Delete it to go back to the default rubric.", path=path)
        ) from None


def save(weights: Mapping[int, int], phrases: Mapping[str, list[str]]) -> None:
    """Only differences are stored, so that the other lists improve with each release."""
    changed = {name: listed for name, listed in phrases.items() if listed != DEFAULT.phrases[name]}
    data = json.dumps(
        {"weights": weights, "phrases": changed}, indent=2, ensure_ascii=False
    ).encode()
    _parse(data)
    store(data.decode())


def stored() -> str:
    with suppress(FileNotFoundError):
        return (data_folder() / FILE).read_bytes().decode(errors="replace")
    return ""


def store(text: str) -> None:
    draft = data_folder() / f"{FILE}.{uuid4()}"
    draft.write_bytes(text.encode())
    draft.replace(data_folder() / FILE)


@lru_cache(maxsize=2)
def _parse(data: bytes) -> Rubric:
    stored = json.loads(data)
    weights = {int(dimension): weight for dimension, weight in stored["weights"].items()}
    if weights == DEFAULT.weights and not stored["phrases"]:
        return DEFAULT
    version = f"{DEFAULT.version}+{sha256(data).hexdigest()[:8]}"
    return Rubric(version, weights, {**DEFAULT.phrases, **stored["phrases"]})
