"""Regular expressions and JSON Schemas. Either can run for ever, so another process tries them."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from skillreview import limits
from skillreview.messages import Refused, say

_PROGRAM = Path(__file__).with_name("pattern_process.py")


class Patterns:
    """One process serves many checks. Threads must not share it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def test(self, kind: str, pattern: object, text: str) -> tuple[bool, str]:
        """Whether it holds, with the match or the first objection."""
        self._process = process = self._process or subprocess.Popen(
            [sys.executable, "-I", _PROGRAM, str(limits.PATTERN_SECONDS)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert process.stdin and process.stdout
        process.stdin.write(json.dumps([kind, pattern, text]).encode() + b"\n")
        process.stdin.flush()
        name = (pattern if isinstance(pattern, str) else json.dumps(pattern))[:200]
        if not (line := process.stdout.readline()):
            self.close()
            raise Refused(
                say(
                    "%(pattern)s ran for more than %(limit)s s, and was stopped.",
                    pattern=name,
                    limit=limits.PATTERN_SECONDS,
                )
            )
        holds, detail = json.loads(line)
        if holds is None:
            raise Refused(say("%(pattern)s cannot be used: %(cause)s", pattern=name, cause=detail))
        return holds, detail

    def close(self) -> None:
        if self._process:
            self._process.kill()
            with suppress(OSError):
                self._process.communicate()
        self._process = None
