"""Where the library stands, and which skills move."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import nsmallest
from itertools import takewhile
from statistics import median

from django.utils.translation import gettext as _

from skillreview.formats.log_cells import is_dry_run, outcome
from skillreview.method.optimising import ROUNDS_WITHOUT_GAIN
from skillreview.method.rubric import NAMES
from skillreview.reports.trends.facts import Facts, LogFact, RoundFact, SkillKey
from skillreview.reports.trends.parts import (
    Column,
    Row,
    Section,
    Table,
    readable,
    reading,
    shortened,
    skill_column,
    table,
)

LINES_WITHOUT_GAIN = 20


def section(facts: Facts) -> Section:
    rounds: dict[SkillKey, list[RoundFact]] = defaultdict(list)
    for round in facts.rounds:
        rounds[round.skill].append(round)
    logs: dict[tuple[SkillKey, str], list[LogFact]] = defaultdict(list)
    for row in facts.log:
        logs[row.skill, row.file].append(row)
    static, logged, most = (
        list(_static_gains(facts, rounds)),
        list(_logged_gains(facts, logs)),
        shortened(facts.scope.most_rows),
    )
    skill, gain = skill_column(facts), Column("gain", _("Gain"), "gain")
    by_static = [
        skill,
        gain,
        Column("rounds", _("Rounds"), "count"),
        Column("lines", _("Lines"), "gain"),
    ]
    by_log = [
        skill,
        gain,
        Column("first", _("First"), "points"),
        Column("last", _("Last"), "points"),
        Column("dry_run", _("Dry run"), "flag"),
        Column("log", _("Log")),
    ]
    stuck = [
        skill,
        Column("rounds", _("Rounds without gain"), "count"),
        Column("by", _("According to")),
    ]
    growing = (
        row[:4] for row in static if row[1] <= 0 and row[3] >= LINES_WITHOUT_GAIN and not row[4]
    )
    tables = [
        _heat_map(facts, most),
        table(
            "static_movers",
            _("Biggest movers, by static checks"),
            by_static,
            _biggest([row[:4] for row in static]),
            most,
            _("The sum of the rounds that still stand."),
        ),
        table(
            "static_falls",
            _("Got worse, by static checks"),
            by_static,
            [] if facts.is_one_skill else _biggest([row[:4] for row in static if row[1] < 0]),
            most,
        ),
        table(
            "logged_movers",
            _("Biggest movers, by imported scores"),
            by_log,
            _biggest(logged),
            most,
            _("From the first score to the last that stood, within one log."),
        ),
        table(
            "stuck",
            _("Stuck"),
            stuck,
            sorted(_stuck(facts, rounds, logs), key=lambda row: -row[1]),
            most,
            _("The latest three rounds or more were reverted, or gained nothing."),
        ),
        table(
            "growing",
            _("Growing without gain"),
            by_static,
            sorted(growing, key=lambda row: -row[3]),
            most,
            _("Twenty more lines or over, with no static gain, fixed case or advice to keep."),
        ),
    ]
    title = _("Standing and movement")
    return Section(
        "movement",
        title,
        _summary(facts, static, logged),
        tables,
        _("No score has moved in this range."),
    )


def _biggest(rows: Sequence[Row]) -> list[Row]:
    return sorted((row for row in rows if row[1]), key=lambda row: (-abs(row[1]), row[0]))


def _static_gains(facts: Facts, rounds: dict[SkillKey, list[RoundFact]]) -> Iterator[Row]:
    """Only for skills whose standing rounds have all been scored."""
    for skill, own in rounds.items():
        gain, count, lines, has_other_gain = 0.0, 0, 0, False
        for each in own:
            if each.stands:
                if each.gain is None:
                    break
                gain, count, lines = gain + each.gain, count + 1, lines + (each.growth or 0)
                has_other_gain = has_other_gain or each.is_advised or each.id in facts.fixing
        else:
            if count:
                yield facts.skills[skill].path, round(gain, 1), count, lines, has_other_gain


def _logged_gains(facts: Facts, logs: dict[tuple[SkillKey, str], list[LogFact]]) -> Iterator[Row]:
    for (skill, file), rows in logs.items():
        if not (rows := [row for row in rows if row.new is not None]):
            continue
        standing = [row for row in rows if outcome(row.status) != "revert"]
        scores = [
            score for score in (rows[0].old, *(row.new for row in standing)) if score is not None
        ]
        if len(scores) > 1:
            is_dry = any(is_dry_run(row.mode) for row in (rows[0], *standing))
            yield (
                facts.skills[skill].path,
                round(scores[-1] - scores[0], 1),
                scores[0],
                scores[-1],
                is_dry,
                file,
            )


def _stuck(
    facts: Facts,
    rounds: dict[SkillKey, list[RoundFact]],
    logs: dict[tuple[SkillKey, str], list[LogFact]],
) -> Iterator[Row]:
    """A round whose gain is unknown is not one without gain."""

    def is_flat(each: RoundFact) -> bool:
        return each.state == "reverted" or (
            each.gain is not None
            and each.gain <= 0
            and not (each.is_advised or each.was_kept or each.id in facts.fixing)
        )

    def is_flat_in_log(row: LogFact) -> bool:
        is_lower = row.old is not None and row.new is not None and row.new <= row.old
        return outcome(row.status) == "revert" or is_lower

    for skill, own in rounds.items():
        if (count := len(list(takewhile(is_flat, reversed(own))))) >= ROUNDS_WITHOUT_GAIN:
            yield facts.skills[skill].path, count, "git"
    for (skill, file), rows in logs.items():
        latest = (row for row in reversed(rows) if row.kind == "round")
        if (count := len(list(takewhile(is_flat_in_log, latest)))) >= ROUNDS_WITHOUT_GAIN:
            yield facts.skills[skill].path, count, file


def _heat_map(facts: Facts, most: int | None) -> Table:
    scored = [skill for skill in facts.skills.values() if skill.scores]
    columns = [
        skill_column(facts),
        *(Column(f"dimension_{d}", _(name.template), "score") for d, name in NAMES.items()),
        Column("source", _("Source"), "scorer"),
    ]
    rows: list[Row] = [
        (skill.path, *_scores(skill.scores), skill.scored_by or "static")
        for skill in nsmallest(
            most or len(scored), scored, key=lambda skill: (skill.share, skill.path)
        )
    ]
    means = []
    for source in sorted({skill.scored_by for skill in scored}) if len(scored) > 1 else ():
        counts = Counter(skill.scores for skill in scored if skill.scored_by == source)
        by_dimension = zip(*(text.split(",") for text in counts), strict=True)
        means.append(
            (
                None,
                *(_mean(scores, list(counts.values())) for scores in by_dimension),
                source or "static",
            )
        )
    note = _("Today's scores, weakest first, whatever the dates.")
    return Table(
        "dimensions",
        _("Skills by dimension"),
        columns,
        [*means, *rows],
        len(means) + len(scored),
        note,
        means=len(means),
    )


def _scores(text: str) -> list[int | None]:
    return [int(score) if score else None for score in text.split(",")]


def _mean(scores: Sequence[str], counts: Sequence[int]) -> float | None:
    pairs = [(int(score), count) for score, count in zip(scores, counts, strict=True) if score]
    return (
        round(sum(s * count for s, count in pairs) / sum(count for _s, count in pairs), 1)
        if pairs
        else None
    )


def _summary(facts: Facts, static: list[Row], logged: list[Row]) -> list[str]:
    def counted(rows: list[Row]) -> dict[str, object]:
        gains = [row[1] for row in rows]
        signs = Counter((gain > 0) - (gain < 0) for gain in gains)
        return {
            **readable({"up": signs[1], "down": signs[-1], "level": signs[0]}),
            "median": reading("gain", round(median(gains), 1)),
        }

    sentences = []
    if static and facts.is_one_skill:
        sentences.append(
            _("By static checks, its standing rounds add up to %(median)s points.")
            % counted(static)
        )
    elif static:
        sentences.append(
            _(
                "Skills that got better: %(up)s. Worse: %(down)s. Neither: %(level)s. "
                "The median gain is %(median)s points. That is by static checks, and counts "
                "every edit that is still there, reviewed or not."
            )
            % counted(static)
        )
        if facts.unscored:
            so_far = _("That is only of the skills scored so far: %(count)s.")
            sentences[-1] += " " + so_far % readable({"count": len(static)})
        elif others := len(facts.skills) - len(static):
            rest = _("Skills with no standing round, or with one that has no score: %(count)s.")
            sentences.append(rest % readable({"count": others}))
    if logged:
        sentences.append(
            _(
                "By imported scores, counting a skill once in each log, those that rose: "
                "%(up)s; fell: "
                "%(down)s; neither: %(level)s. The median gain is %(median)s points."
            )
            % counted(logged)
        )
    if facts.unscored:
        sentences.append(
            _(
                "Rounds that have yet to get static scores, so that their skills are "
                "left out: %(count)s."
            )
            % readable({"count": facts.unscored})
        )
    return sentences
