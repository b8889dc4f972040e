import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from skillreview.commands.input_files import reading_log
from skillreview.commands.output import print_json, print_text, progress_bar, save
from skillreview.commands.setup import open_repository
from skillreview.formats.text import printable
from skillreview.jobs import round_scores
from skillreview.messages import BadInput, say
from skillreview.reports import trends
from skillreview.reports.trends import bare_log, choosing, exports, index
from skillreview.reports.trends.facts import Facts, Scope
from skillreview.web import report_files


def add_arguments(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("repo", nargs="?", type=Path, metavar="REPO")
    source.add_argument(
        "--results", type=Path, metavar="FILE", help="a results log, with no repository"
    )
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=report_files.FORMATS,
        help="the default is the output's suffix, or md",
    )
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="the default is standard output"
    )
    parser.add_argument(
        "--skill",
        action="append",
        default=[],
        type=printable,
        help="only this skill or folder; may be repeated",
    )
    parser.add_argument("--since", default="", metavar="DATE")
    parser.add_argument("--until", default="", metavar="DATE")
    parser.add_argument(
        "--complete",
        action="store_true",
        help="first give every round its static scores, however long that takes",
    )


def run(options: Namespace) -> int:
    output: Path | None = options.output and options.output.expanduser()
    suffix = output.suffix.lower()[1:] if output else ""
    format = options.format or (
        suffix if suffix in report_files.FORMATS else "html" if output else "md"
    )
    if output and options.results and output.resolve() == options.results.expanduser().resolve():
        raise BadInput(say("The output would replace the log. Choose another file."))
    facts = _facts(options, "json" if options.json and not output else format)
    report = trends.report(facts)
    if output:
        save(output, report_files.write(report, facts.scope, format, is_file=True))
    if options.json:
        print_json(
            {"output": str(output), "summary": report.summary}
            if output
            else exports.as_json(report)
        )
    elif output:
        print_text("\n".join([*report.summary, f"The report is in {output}."]))
    else:
        text = report_files.write(report, facts.scope, format, is_file=False)
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
        print_text(text) if sys.stdout.isatty() else sys.stdout.write(text)
    return 0


def _facts(options: Namespace, format: str) -> Facts:
    since, until = choosing.day(options.since), choosing.day(options.until)
    repository = open_repository(options.repo) if options.repo else None
    scope = report_files.for_format(choosing.scope(repository, since, until, options.skill), format)
    if repository is None:
        return _of_log(options.results.expanduser(), scope, options.skill)
    rounds = (
        repository.rounds.filter(skill__in=scope.skills)
        if scope.skills
        else repository.rounds.all()
    )
    with progress_bar() as progress:
        total, done = round_scores.unscored(rounds).count(), 0
        while (
            count := round_scores.score_batch(
                repository, rounds, min(8, os.process_cpu_count() or 1)
            )
        ) and options.complete:
            progress(say("Scoring rounds"), done := done + count, total)
    if round_scores.unscored(rounds).exists():
        print(
            "Some older rounds have no static scores yet. Pass --complete, or let the server run.",
            file=sys.stderr,
        )
    return index.facts_of(repository, scope)


def _of_log(path: Path, scope: Scope, names: list[str]) -> Facts:
    with reading_log(path) as log:
        return bare_log.facts_of(log, printable(path.name), scope, names)
