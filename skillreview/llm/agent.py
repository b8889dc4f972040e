"""The operator's own agent command: a prompt on standard input, an answer on standard output."""

import atexit
import os
import re
import shlex
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO
from weakref import WeakSet

from skillreview import limits
from skillreview.llm import environment
from skillreview.llm.calls import CallFailed, Question, Reply, timed_out
from skillreview.messages import say

MODEL = "{model}"

# Non-interactive, with tools off and no session kept. docs/models.md explains each option.
PRESETS = {
    "claude": "claude --print --output-format text --no-session-persistence "
    '--strict-mcp-config --tools "" --disallowedTools "mcp__*"',
    "codex": "codex exec --sandbox read-only --skip-git-repo-check --ephemeral "
    "--ignore-user-config -c features.shell_tool=false -c web_search=disabled",
}

# To run a case they report their steps, and Claude Code may read the skill's folder.
_FOR_CASES = {
    "claude": PRESETS["claude"]
    .replace("text", "stream-json --verbose")
    .replace('""', "Read,Glob,Grep"),
    "codex": f"{PRESETS['codex']} --json",
}
# Agents read "@path" as a request to attach that file, even with their tools off.
_MENTION = re.compile(r"(?<![A-Za-z0-9])@")

_running: WeakSet[subprocess.Popen[bytes]] = WeakSet()


def command_line(backend: str, own_command: str, model: str, runs_case: bool = False) -> list[str]:
    if line := (_FOR_CASES if runs_case else PRESETS).get(backend):
        return shlex.split(line) + (["--model", model] if model else [])
    return [word.replace(MODEL, model) for word in shlex.split(own_command)]


def ask(question: Question, command: list[str], seconds: int) -> Reply:
    # With the key in sight, an agent would bill it and not the subscription.
    # The address that goes with it is not the agent's either.
    ours = (environment.KEY, environment.BASE_URL) if environment.key() else ()
    variables = {name: value for name, value in os.environ.items() if name not in ours}
    program = Path(shutil.which(command[0]) or command[0]).absolute()
    with TemporaryDirectory() as scratch, TemporaryFile() as output, TemporaryFile() as errors:
        if question.folder:
            shutil.copytree(question.folder, scratch, dirs_exist_ok=True)
        try:
            process = subprocess.Popen(
                [program, *command[1:]],
                cwd=scratch,
                env=variables | {"PWD": scratch},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
        except OSError as error:
            message = say(
                "%(command)s could not be started: %(cause)s.",
                command=command[0],
                cause=error.strerror or "",
            )
            raise CallFailed("no_command", message, stops_all=True) from None
        _running.add(process)
        with process:
            try:
                process.communicate(_MENTION.sub("＠", question.text).encode(), timeout=seconds)
            except subprocess.TimeoutExpired:
                _stop(process)
                raise timed_out(seconds) from None
        reply = Reply(_text(output))
        if os.fstat(output.fileno()).st_size > limits.OUTPUT_BYTES:
            message = say(
                "The answer is longer than %(limit)s MiB.", limit=limits.OUTPUT_BYTES // limits.MIB
            )
            raise CallFailed("cut_off", message)
        if process.returncode:
            cause = (_text(errors).strip() or reply.text.strip())[-300:]
            message = say(
                "%(command)s exited with %(status)s: %(cause)s",
                command=command[0],
                status=process.returncode,
                cause=cause,
            )
            raise CallFailed("command_failed", message, reply, stops_all=True)
    return reply


@atexit.register
def stop_all() -> None:
    """An agent left running would go on using the subscription, for an answer that nobody reads."""
    for process in list(_running):
        if process.poll() is None:
            _stop(process)


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(AttributeError, OSError):  # Windows has no process groups
        os.killpg(process.pid, signal.SIGKILL)
    process.kill()


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return environment.without_key(file.read(limits.TEXT_BYTES).decode(errors="replace"))
