"""The other end of `patterns`: a check on each line in, and its result on each line out."""

import faulthandler
import json
import re
import sys
from typing import Any

lazy from jsonschema import exceptions, validators
lazy from referencing import Registry

_FENCED = re.compile(r"\s*```(?:json)?\s*\n(.*)\n```\s*", re.DOTALL | re.IGNORECASE)


def regex(pattern: str, text: str) -> tuple[bool, str]:
    found = re.search(pattern, text, re.MULTILINE)
    return bool(found), found[0] if found else ""


def schema(rules: Any, text: str) -> tuple[bool, str]:
    validator = validators.validator_for(rules)
    validator.check_schema(rules)
    try:
        data = json.loads(fenced[1] if (fenced := _FENCED.fullmatch(text)) else text)
    except ValueError as error:
        return False, f"JSON: {error}"
    # With a registry of its own, it fetches no reference from the network.
    fault = exceptions.best_match(validator(rules, registry=Registry()).iter_errors(data))
    return fault is None, f"{fault.json_path}: {fault.message}" if fault else ""


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        kind, pattern, text = json.loads(line)
        holds: bool | None
        if kind == "schema":
            schema({}, "0")  # so that the imports do not count against the pattern
        faulthandler.dump_traceback_later(float(sys.argv[1]), exit=True)
        try:
            holds, detail = (regex if kind == "regex" else schema)(pattern, text)
        except Exception as error:
            holds, detail = None, getattr(error, "message", str(error))
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps([holds, detail[:300]]), flush=True)
