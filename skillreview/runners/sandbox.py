"""Runs a skill's script on a copy of its folder, without network, secrets or the home folder."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, NamedTuple

from skillreview import limits
from skillreview.messages import Message, Refused, say

OUTPUT_FILE = "{output}"
INTERPRETERS = {".py": "python3", ".sh": "bash", ".js": "node", ".mjs": "node", ".rb": "ruby"}
_SYSTEM = (
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
)
_PYTHON = Path(sys.executable).resolve()
_MEMORY = f"ulimit -d {limits.SCRIPT_MEMORY_BYTES // 1024}; ulimit -c 0"
_FILE_SIZE = f"ulimit -f {limits.SCRIPT_FOLDER_BYTES // 512}"
_PROCESSES = "{ ulimit -u 2048 || ulimit -p 2048; } 2>/dev/null"  # bash's letter, then dash's
_OUT_OF_MEMORY = ("MemoryError", "cannot allocate", "Cannot allocate", "out of memory", "bad_alloc")
_SECONDS_BETWEEN_LOOKS = 0.02


class Finished(NamedTuple):
    status: int
    output: str
    errors: str


@cache
def missing() -> Message | None:
    """Why there is no sandbox, if there is none."""
    if shutil.which("bwrap") is None:
        return say("bubblewrap is not installed. On Debian or Ubuntu: apt install bubblewrap.")
    probe = subprocess.run([*_bubblewrap(), "true"], capture_output=True, env=_environment("/tmp"))
    cause = probe.stderr.decode(errors="replace").strip()[-300:]
    return (
        say("bubblewrap does not work here: %(cause)s", cause=cause) if probe.returncode else None
    )


def run(words: list[str], folder: Path, given: str = "", *, sandboxed: bool = True) -> Finished:
    """`given` is on standard input, and in the file that OUTPUT_FILE stands for.

    Raises Refused where the script could not start, or went past a limit.
    """
    name, words = " ".join(words).removesuffix(f" {OUTPUT_FILE}")[:200], _resolved(words, folder)
    with TemporaryDirectory() as scratch, TemporaryFile() as output, TemporaryFile() as errors:
        given_file = Path(scratch, "output.txt")
        given_file.write_bytes(given.encode())
        if sandboxed:
            mounts = [
                "--ro-bind",
                str(folder),
                "/source",
                "--ro-bind",
                str(given_file),
                "/output.txt",
            ]
            prefix, home, source, seen_as = _bubblewrap(*mounts), "/tmp", "/source", "/output.txt"
        else:
            prefix, home, source, seen_as = [], scratch, str(folder), str(given_file)
        setup = (
            f'cp -R "$0" "$HOME/skill" && cd "$HOME/skill" || exit 126; {_MEMORY}; {_FILE_SIZE}; '
            f'{_PROCESSES if sandboxed else ":"}; exec "$@"'
        )
        arguments = [seen_as if word == OUTPUT_FILE else word for word in words]
        try:
            with given_file.open("rb") as feed:
                process = subprocess.Popen(
                    [*prefix, "/bin/sh", "-c", setup, source, *arguments],
                    stdin=feed,
                    stdout=output,
                    stderr=errors,
                    env=_environment(home),
                    start_new_session=True,
                )
        except OSError as error:
            raise Refused(
                say(
                    "%(script)s could not start: %(cause)s", script=name, cause=error.strerror or ""
                )
            ) from None
        status = _wait(process, name, (output, errors))
        finished = Finished(status, _text(output), _text(errors).strip()[-500:])
    if status and any(words in finished.errors for words in _OUT_OF_MEMORY):
        raise Refused(
            say(
                "%(script)s needed more than %(limit)s MiB of memory.",
                script=name,
                limit=limits.SCRIPT_MEMORY_BYTES // limits.MIB,
            )
        )
    if status >= 126 or status < 0 or finished.errors.startswith("bwrap: "):
        raise Refused(
            say(
                "%(script)s could not run to its end (status %(status)s). %(cause)s",
                script=name,
                status=status,
                cause=finished.errors,
            )
        )
    return finished


def _resolved(words: list[str], folder: Path) -> list[str]:
    """A script needs neither the executable bit nor a first line that names its interpreter."""
    script = folder / words[0]  # Path.is_file would raise on a name that is too long
    if Path(words[0]).is_absolute() or ".." in Path(words[0]).parts or not os.path.isfile(script):  # noqa: PTH113
        return words
    with script.open("rb") as file:
        has_shebang = file.read(2) == b"#!"
    interpreter = None if has_shebang else INTERPRETERS.get(script.suffix.lower())
    return [*filter(None, [interpreter]), f"./{words[0]}", *words[1:]]


def _bubblewrap(*mounts: str) -> list[str]:
    # Our own Python comes too, for systems that have no other.
    visible = (*_SYSTEM, str(_PYTHON), str(Path(sys.base_prefix, "lib")))
    return [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
        *(word for path in visible for word in ("--ro-bind-try", path, path)),
        *("--symlink", str(_PYTHON), "/python/python3", "--symlink", "python3", "/python/python"),
        *("--proc", "/proc", "--dev", "/dev", "--remount-ro", "/dev"),
        *("--size", str(3 * limits.SCRIPT_FOLDER_BYTES), "--tmpfs", "/tmp"),
        *(*mounts, "--remount-ro", "/", "--"),
    ]


def _environment(home: str) -> dict[str, str]:
    path = "/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin:/python"
    return {"PATH": path, "HOME": home, "TMPDIR": home, "LC_ALL": "C.UTF-8", "TZ": "UTC"}


def _wait(process: subprocess.Popen[bytes], name: str, streams: tuple[IO[bytes], ...]) -> int:
    try:
        for _ in range(round(limits.SCRIPT_SECONDS / _SECONDS_BETWEEN_LOOKS)):
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_BETWEEN_LOOKS)
            if any(os.fstat(stream.fileno()).st_size > limits.OUTPUT_BYTES for stream in streams):
                raise Refused(
                    say(
                        "%(script)s printed more than %(limit)s MiB, and was stopped.",
                        script=name,
                        limit=limits.OUTPUT_BYTES // limits.MIB,
                    )
                )
            if process.returncode is not None:
                return process.returncode
        raise Refused(
            say(
                "%(script)s ran for more than %(limit)s s, and was stopped.",
                script=name,
                limit=limits.SCRIPT_SECONDS,
            )
        )
    finally:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(limits.OUTPUT_BYTES).decode(errors="replace").replace("\0", "")
