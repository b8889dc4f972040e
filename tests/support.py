"""Real git repositories and real processes, for tests to work on."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

FOLDER = "skills/dates"
SKILL = f"{FOLDER}/SKILL.md"
CHANGELOG = f"{FOLDER}/CHANGELOG.md"
META = f"{FOLDER}/.skill-meta.json"
EVALS = f"{FOLDER}/evals/evals.json"
ISSUES = f"{FOLDER}/skill-issues.jsonl"
LOG_HEADER = "timestamp commit skill old_score new_score status dimension note eval_mode"
COMMAND = [sys.executable, str(Path(__file__).parent.parent / "manage.py")]


def skill_text(name="dates", version="1.0.0"):
    steps = "".join(f"Step {number} does its part.\n" for number in range(1, 21))
    version_line = f"version: {version}\n" if version else ""
    return f"---\nname: {name}\n{version_line}description: Use when dates differ.\n---\n\n{steps}"


def evals(*cases):
    return json.dumps({"skill_name": "dates", "evals": cases}, indent=2, ensure_ascii=False) + "\n"


def issue(symptom, **more):
    fields = {
        "date": "2026-06-20",
        "skill": "dates",
        "symptom": symptom,
        "severity": "medium",
        "status": "open",
    }
    return json.dumps(fields | more, ensure_ascii=False) + "\n"


def holds_step(number, **more):
    """A case that passes for as long as that step is unedited."""
    return {
        "id": f"step-{number}",
        "target": "SKILL.md",
        "checks": [{"contains": f"Step {number} does"}],
    } | more


def wants_step(number, **more):
    """A case that fails until that step is improved."""
    return holds_step(number, checks=[{"contains": f"Step {number} is improved"}], **more)


def log_row(commit, score="3-0 better", skill="dates", status="keep", note="n", mode="paired"):
    return f"2026-06-01T10:00\t{commit}\t{skill}\t-\t{score}\t{status}\tdim3\t{note}\t{mode}\n"


def log(*rows):
    return LOG_HEADER.replace(" ", "\t") + "\n" + "".join(rows)


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class Outcome(NamedTuple):
    status: int
    data: dict
    text: str

    def ok(self):
        assert self.status == 0, self.text
        return self.data

    def fails(self, status, *words):
        assert self.status == status, self.text
        for word in words:
            assert word in self.data["error"]


def git_with(folder, command, when, snippet):
    """A PATH whose git runs a shell snippet, once, before or after one of its commands."""
    once = f"mkdir '{folder}/done' 2>/dev/null"
    hook = f'case " $* " in *" {command} "*) {once} && {{ {snippet}; }};; esac'
    steps = [hook, f'{shutil.which("git")} "$@"; status=$?'][:: 1 if when == "before" else -1]
    folder.mkdir()
    (folder / "git").write_text("\n".join(["#!/bin/sh", *steps, "exit $status"]))
    (folder / "git").chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


def start(*arguments, **environment):
    words = [str(getattr(word, "path", word)) for word in arguments]
    return subprocess.Popen(
        [*COMMAND, *words, "--json"], stdout=subprocess.PIPE, env=os.environ | environment
    )


def finish(process):
    text = process.communicate(timeout=60)[0].decode()
    return Outcome(process.returncode, json.loads(text or "{}"), text)


class Repo:
    def __init__(self, path):
        self.path = path

    @classmethod
    def create(cls, path, *options):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q", "--template=", "-b", "main", *options)
        return repo.with_identity()

    def with_identity(self):
        self.git("config", "user.name", "Reviewer")
        self.git("config", "user.email", "reviewer@example.invalid")
        return self

    def git(self, *arguments, date=None, check=True):
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date} if date else {}
        done = subprocess.run(
            ["git", "-C", self.path, "-c", "core.quotePath=false", *arguments],
            capture_output=True,
            env=os.environ | dates,
        )
        assert not check or done.returncode == 0, done.stderr.decode()
        return done.stdout.decode().removesuffix("\n")

    def write(self, files):
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, message, files=None, date=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git(
            "commit", "-q", "--author", "Agent <agent@example.invalid>", "-m", message, date=date
        )
        return self.head

    def edited(self, step, text, path=SKILL):
        before = self.read(path)
        after = before.replace(f"Step {step} does its part.", text)
        assert after != before
        return after

    def round(self, step, message=None, path=SKILL, **options):
        """Commits an edit to one step."""
        files = {path: self.edited(step, f"Step {step} is improved.", path)}
        return self.commit(message or f"edit {step}", files, **options)

    def read(self, path):
        return (self.path / path).read_bytes().decode()

    def json(self, path):
        return json.loads(self.read(path))

    def issues(self, path=ISSUES):
        return [json.loads(line) for line in self.read(path).splitlines()]

    def record(self, round):
        return self.json(f".skillreview/rounds/{round['id']}.json")

    def subjects_since(self, commit, branch="HEAD"):
        return self.git("log", "--reverse", "--format=%s", f"{commit}..{branch}").splitlines()

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    @property
    def status(self):
        return self.git("status", "--porcelain")


def skill_of(name, body, description="Use when dates differ."):
    return f"---\nname: {name}\ndescription: {description}\n---\n\n# {name}\n\n{body}\n"
