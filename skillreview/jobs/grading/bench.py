"""Gets the outputs that a version gives by itself, and applies the objective checks."""

import re
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from skillreview.formats import json_text, log_cells, traces
from skillreview.formats.cases import Check, program_of
from skillreview.formats.text import decode
from skillreview.formats.traces import Output
from skillreview.jobs.grading import chains
from skillreview.library import scratch
from skillreview.library.exam import Sitting
from skillreview.library.snapshot import Snapshot
from skillreview.messages import Refused, Unreadable, cannot_read, say
from skillreview.method import marks
from skillreview.method.marks import Mark
from skillreview.models import Repository, Scripts
from skillreview.runners import sandbox
from skillreview.runners.patterns import Patterns

# An interpreter exits with 1 on these, as a checker does on a wrong output.
_CANNOT_START = re.compile(
    r"^(?:ModuleNotFound|Import|Indentation)Error: |^SyntaxError: (?!.*JSON)"
    r"|: [Ss]yntax error|Cannot find (?:module|package) ",
    re.MULTILINE,
)


class Bench(ExitStack):
    """Holds what checks can share: scratch folders, and the process for patterns."""

    def __init__(self, repository: Repository) -> None:
        super().__init__()
        self.repository = repository
        self._patterns = Patterns()
        self._folders: dict[str, Path] = {}
        self.callback(self._patterns.close)

    def produce(self, sitting: Sitting) -> Output:
        """Raises Refused where there is no output."""
        case = sitting.case
        if case.fault:
            raise Refused(case.fault)
        if sitting.source == "chain":
            return chains.follow(sitting, self.produce, self.check)
        if sitting.source != "command":
            return traces.read(file_text(sitting.version, case.path))
        finished = self._run(sitting, list(case.command), case.prompt)
        if finished.status:
            raise Refused(
                say(
                    "%(command)s exited with %(status)s: %(cause)s",
                    command=" ".join(case.command)[:200],
                    status=finished.status,
                    cause=finished.errors,
                )
            )
        return traces.read(finished.output)

    def check(self, sitting: Sitting, output: Output) -> list[Mark]:
        if output.legs and (last := output.legs[-1]).failure:
            return [
                Mark("rule", say("%(skill)s does its part", skill=last.skill), "fail", last.cause)
            ]
        found = []
        for check in sitting.case.checks:
            try:
                found.append(self._check(sitting, check, output))
            except Refused as error:
                found.append(marks.unmarked(check)._replace(result="error", detail=error.message))
        return found

    def _check(self, sitting: Sitting, check: Check, output: Output) -> Mark:
        if check.kind == "script" and self.repository.runs_scripts:
            return self._by_script(sitting, check, output)
        if check.kind not in ("regex", "schema"):
            return marks.by_rule(check, output)
        pattern = check.value
        if check.kind == "schema" and isinstance(pattern, str):
            try:
                pattern = json_text.read_object(file_text(sitting.exam.skill, pattern))
            except Unreadable as error:
                raise _unreadable(check.value, error) from None
            if not pattern:
                raise Refused(say("%(file)s is empty, so it could not fail.", file=check.value))
        return marks.mark(check, *self._patterns.test(check.kind, pattern, output.text))

    def _by_script(self, sitting: Sitting, check: Check, output: Output) -> Mark:
        words = [*check.value, *[sandbox.OUTPUT_FILE] * (sandbox.OUTPUT_FILE not in check.value)]
        finished = self._run(sitting, words, output.text)
        said = (finished.output.strip() or finished.errors)[-300:]
        if finished.status and _CANNOT_START.search(finished.errors):
            cause = finished.errors.rpartition("\n")[2]
            raise Refused(
                say(
                    "%(script)s could not start: %(cause)s",
                    script=program_of(check.value),
                    cause=cause,
                )
            )
        if check.at_least is None and check.at_most is None:
            return marks.mark(check, finished.status == 0, said)
        bounds = [bound for bound in (check.at_least, check.at_most) if bound is not None]
        number = log_cells.last_number(finished.output, max(bounds))
        if number is None or finished.status:
            raise Refused(
                say(
                    "%(script)s must end its output with a number, and exit with 0. It "
                    "exited with %(status)s: %(cause)s",
                    script=check.value[0],
                    status=finished.status,
                    cause=said,
                )
            )
        too_low = check.at_least is not None and number < check.at_least
        too_high = check.at_most is not None and number > check.at_most
        return marks.mark(check, not (too_low or too_high), f"{number:g}")

    def _run(self, sitting: Sitting, words: list[str], given: str) -> sandbox.Finished:
        files, key = sitting.exam.lay_out(sitting.checked_in)
        # An interpreter reports a missing script by the same status as a failed check.
        if (program := program_of(words)) not in files and _is_in_skill(program):
            raise Refused(say("%(file)s is missing.", file=program))
        if key not in self._folders:
            folder = Path(self.enter_context(TemporaryDirectory()), "skill")
            scratch.write(folder, sitting.version.objects, files)
            self._folders[key] = folder
        sandboxed = self.repository.scripts != Scripts.UNSANDBOXED or sandbox.missing() is None
        return sandbox.run(words, self._folders[key], given, sandboxed=sandboxed)


def _is_in_skill(program: str) -> bool:
    looks_like_file = "/" in program or Path(program).suffix in sandbox.INTERPRETERS
    return looks_like_file and not program.startswith(("/", "-"))


def file_text(skill: Snapshot, path: str) -> str:
    path = skill.spelling_of(path)
    if path not in skill.listing or not skill.listing[path].is_file:
        raise Refused(say("%(file)s is missing, or is not a plain file.", file=path))
    try:
        return decode(skill.read(path))
    except Unreadable as error:
        raise _unreadable(path, error) from None


def _unreadable(path: str, error: Unreadable) -> Refused:
    return Refused(cannot_read(path, error.message))
