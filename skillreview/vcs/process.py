"""Runs git with a clean environment, no prompts, no hooks and a time limit."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from typing import NamedTuple

import git

from skillreview.messages import BadInput, Refused, say

TIME_LIMIT_SECONDS = 600
NO_HOOKS = f"core.hooksPath={os.devnull}"
# GitPython refuses these options unless told. With our own values, they only keep hooks out.
NO_TEMPLATE = "--template="
RECEIVE_WITHOUT_HOOKS = f"--receive-pack=git -c {shlex.quote(NO_HOOKS)} receive-pack"

_SETTINGS = (
    NO_HOOKS,
    "core.fsmonitor=false",
    "core.quotePath=false",
    "maintenance.auto=false",
    "gc.auto=0",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
)
_INHERITED = re.compile(
    r"PATH|PATHEXT|HOME|HOMEDRIVE|HOMEPATH|USER|LOGNAME|USERPROFILE|SYSTEMROOT|COMSPEC|TMP|TEMP|TMPDIR"
    r"|XDG_CONFIG_HOME|DEVELOPER_DIR|SUDO_UID|LD_LIBRARY_PATH|TZ"
    r"|SSH_AUTH_SOCK|DBUS_SESSION_BUS_ADDRESS|SSL_CERT_(?:FILE|DIR)|(?:HTTPS?|ALL|NO)_PROXY"
    r"|GIT_(?:SSH|SSH_COMMAND|SSH_VARIANT|ASKPASS|SSL_CAINFO)"
    r"|GIT_(?:CONFIG_(?:GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+)|EXEC_PATH|AUTHOR_(?:NAME|EMAIL))",
    re.IGNORECASE,
)
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")

# GitPython always passes on the whole environment, and can only overwrite a variable, not drop it.
# An empty GIT_DIR or GIT_INDEX_FILE still misleads git, so these leave our own environment.
for _name in [name for name in os.environ if name.startswith("GIT_")]:
    if not _INHERITED.fullmatch(_name):
        del os.environ[_name]


class Result(NamedTuple):
    command: str
    status: int
    output: bytes
    errors: str

    @property
    def text(self) -> str:
        return to_text(self.output).removesuffix("\n")

    def failure(self) -> Refused:
        cause = self.errors[-600:]
        return Refused(say("git %(command)s failed: %(cause)s", command=self.command, cause=cause))

    @property
    def fields(self) -> list[str]:
        """The output of a command that was given -z."""
        return to_text(self.output).split("\0")[:-1]


class Git:
    def __init__(self, *location: str, environment: Mapping[str, str] = {}) -> None:
        settings = [part for setting in _SETTINGS for part in ("-c", setting)]
        self._command = ["git", "--no-replace-objects", *location, *settings]
        self._environment = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", **environment}

    def start(self, *arguments: str) -> git.Git.AutoInterrupt:
        blanked = {name: "" for name in os.environ if not _INHERITED.fullmatch(name)}
        return git.Git().execute(
            [*self._command, *arguments],
            as_process=True,
            allow_unsafe_options=NO_TEMPLATE in arguments or RECEIVE_WITHOUT_HOOKS in arguments,
            istream=subprocess.PIPE,
            env=blanked | {"LC_ALL": "C"} | self._environment,
            # Ctrl-C must not stop git halfway through updating a checkout.
            start_new_session=True,
        )

    def attempt(
        self, *arguments: str, feed: bytes = b"", seconds: int = TIME_LIMIT_SECONDS
    ) -> Result:
        command = next(word for word in arguments if re.fullmatch(r"[a-z][a-z-]+", word))
        process = self.start(*arguments)
        try:
            output, errors = process.communicate(feed, timeout=seconds)
        except subprocess.TimeoutExpired:
            raise Refused(say("git %(command)s took too long.", command=command)) from None
        except KeyboardInterrupt:
            process.wait()
            raise
        said = _CREDENTIALS.sub("", errors.decode(errors="replace").strip())
        return Result(command, process.returncode, output, said)

    def run(self, *arguments: str, feed: bytes = b"") -> Result:
        result = self.attempt(*arguments, feed=feed)
        if result.status:
            raise result.failure()
        return result

    def branches(self) -> dict[str, str]:
        listing = self.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads/")
        lines = (line.partition(" refs/heads/") for line in listing.text.split("\n"))
        return {name: tip for tip, _, name in lines if name and name.isprintable()}


def object_id(text: str) -> str:
    """Ids can come from files in the repository, so none reaches git unchecked."""
    if not _OBJECT_ID.fullmatch(text):
        raise BadInput(say("%(text)s is not a commit hash.", text=text[:80]))
    return text


def to_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
