"""The gate for CI. On a results log it needs no database, and so does not load Django."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import get_args

from skillreview.commands import gate_output, script_options
from skillreview.commands.gate_output import Line, Verdict
from skillreview.commands.input_files import reading_log
from skillreview.commands.output import print_json, print_text, save
from skillreview.formats.log_cells import Risk, is_dry_run
from skillreview.library.risks import StatedRisks
from skillreview.messages import BadInput, say
from skillreview.method import log_gate
lazy from skillreview.commands.gate_base import against_base
lazy from skillreview.database import start_django


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", nargs="?", type=Path, metavar="REPO")
    against = parser.add_mutually_exclusive_group(required=True)
    against.add_argument("--results", type=Path, metavar="FILE", help="a log of eval results")
    against.add_argument(
        "--base", metavar="REF", help="grade REPO's HEAD against its merge base with this"
    )
    parser.add_argument(
        "--risk",
        type=str.lower,
        choices=get_args(Risk),
        default="high",
        help="block from this risk up",
    )
    parser.add_argument("--allow-dry-runs", action="store_true", help="let a dry run's pass count")
    script_options.add_arguments(parser)
    parser.add_argument(
        "--with-model", action="store_true", help="also run the cases that cost money"
    )
    parser.add_argument("--junit", type=Path, metavar="FILE", help="write JUnit XML")
    parser.add_argument("--summary", type=Path, metavar="FILE", help="write a summary in Markdown")


def run(options: Namespace) -> int:
    if bool(options.repo) != bool(options.base):
        raise BadInput(say("Use `gate --results FILE`, or `gate REPO --base REF`."))
    if options.results:
        verdict = _on_log(options.results.expanduser(), options.risk, options.allow_dry_runs)
    else:
        start_django()
        verdict = against_base(options)
    for path, write in (
        (options.junit, gate_output.junit),
        (options.summary, gate_output.markdown),
    ):
        if path:
            save(path, write(verdict))
    if options.json:
        print_json(gate_output.as_json(verdict))
    else:
        print_text(gate_output.as_text(verdict))
    return 1 if verdict.is_blocked or verdict.error else 0


def _on_log(path: Path, least: Risk, allow_dry_runs: bool) -> Verdict:
    with reading_log(path) as log:
        found = log_gate.judge(log, least, allow_dry_runs, StatedRisks(path).of)
    blocking = {row.line for row in (*found.failing, *found.dry_runs)}
    lines = [
        Line(
            row.skill,
            row.case,
            "dry run" if row.status == "pass" and is_dry_run(row.mode) else row.status,
            row.line in blocking,
            f"line {row.line}: {row.note}".removesuffix(": "),
        )
        for row in found.latest
    ]
    dry, total = found.evidence
    notes = [f"The evidence is unreliable: {dry} of {total} results are dry runs."]
    return Verdict(lines, notes * found.evidence.is_unreliable)
