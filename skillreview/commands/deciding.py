"""What `keep` and `revert` share."""

from argparse import ArgumentParser, Namespace

from skillreview.actions.rounds import NeedsReason, decide
from skillreview.commands.round_output import print_round
from skillreview.commands.setup import land_now, open_repository, with_hint
from skillreview.formats.record import Verdict
from skillreview.formats.text import printable
from skillreview.jobs.grading.free import run_free
from skillreview.library.exam import Exam
from skillreview.library.snapshot import Revision
from skillreview.method import gate
from skillreview.models import Round
from skillreview.reports import standings
from skillreview.reports.comparison import EVERYTHING, later_breaks
from skillreview.reports.ledger import Ledger
from skillreview.reports.lookup import find_round, later_rounds
from skillreview.reports.plans import breaks_of_revert


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO")
    parser.add_argument("round", metavar="ROUND", help="its id, or its commit's hash")
    parser.add_argument(
        "--reason",
        default="",
        type=printable,
        metavar="TEXT",
        help="goes into the changelog and the record",
    )
    parser.set_defaults(step="patch", with_later=False, acknowledge=False, maturity="", lesson=None)


def run(options: Namespace, verdict: Verdict) -> int:
    repository = open_repository(options.repo)
    round = find_round(repository, options.round)
    tip = round.branch_tip
    keys = [each.key for each in (round, *(later_rounds(round) if options.with_later else ()))]
    try:
        landing = decide(
            repository,
            keys,
            verdict,
            seen_at=options.started_at,
            reason=options.reason,
            step=options.step,
            acknowledged=[EVERYTHING] * options.acknowledge,
            maturity=options.maturity,
            lesson=options.lesson,
        )
    except NeedsReason as refusal:
        raise with_hint(refusal.message, type(refusal).__name__) from None
    if landing:
        land_now(landing)
    round = find_round(repository, round.key)
    if landing is None:
        sentence = f"It was {round.state} already. Nothing was written."
    else:
        repository.refresh_from_db()
        sentence = (
            f"{round.state.capitalize()}. {round.branch} is now at "
            f"{repository.branches[round.branch][:8]}."
        )
        if version := round.stored_record and round.stored_record.decisions[-1].version:
            sentence += f" See the changelog of {round.skill.name} {version}."
    maturity = _suggested_maturity(round) if verdict == "keep" else None
    notes = [sentence, *(_notes(round) if verdict == "keep" else _failing(round, tip))]
    notes += [f"Every case passes. Suggested maturity: {maturity} (--maturity sets it)."] * bool(
        maturity
    )
    print_round(
        round,
        "\n".join(notes),
        options.json,
        **({"suggested_maturity": maturity} if maturity else {}),
    )
    return 0


def _suggested_maturity(round: Round) -> str | None:
    repository = round.repository
    with repository.mirror.objects() as objects:
        skill = Revision(objects, round.branch_tip).skill(round.skill.path)
        exam = Exam(skill)
        run_free(repository, exam.sittings(skill))
        return standings.suggested_maturity(skill, standings.runs(Ledger(repository), exam))


def _notes(round: Round) -> list[str]:
    evals = round.stored_record.decisions[-1].evals if round.stored_record else None
    with round.repository.mirror.objects() as objects:
        later = later_breaks(objects, [round])
    included = [str(gate.includes_blocked(other.key)) for other in later]
    if evals is None:
        return included
    counts = ", ".join(f"{count} {change}" for change, count in evals.counts.items())
    return [f"Cases: {counts}.", *map(str, filter(None, [gate.warning(evals.cases)])), *included]


def _failing(round: Round, tip_before: str) -> list[str]:
    with round.repository.mirror.objects() as objects:
        before, after = (Revision(objects, tip) for tip in (tip_before, round.branch_tip))
        ids = breaks_of_revert(before, after, round)
    return [f"It broke these high-risk cases: {gate.named(ids)}."] * bool(ids)
