"""What is wrong with the library, worst first."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Count, Max, QuerySet

from skillreview.formats.issues import FINISHED
from skillreview.library.exam import Exam
from skillreview.library.snapshot import Revision, digest
from skillreview.messages import Message, first_few, say
from skillreview.method.pruning import LEAST_CASES
from skillreview.models import (
    HealthFinding,
    LibraryAudit,
    Origin,
    Repository,
    Skill,
    State,
    Study,
    Use,
)
from skillreview.reports import skills, uses
from skillreview.reports.ledger import Ledger, Run
from skillreview.reports.lookup import about
from skillreview.reports.studies import routing
from skillreview.vcs.objects import Objects

MOST_OF_A_KIND = 25
MOST_CALLERS = 100
MOST_NAMED = 10
NO_LIFT = 5  # dimension 8 of a skill that makes no difference

Kind = HealthFinding.Kind


class Measured(NamedTuple):
    """A finding that comes from results or uses, and not from the audit."""

    kind: str
    path: str
    message: Message
    about: str | int = ""  # the case or study


def stamp(repository: Repository, tip: str = "") -> str:
    return digest(tip or repository.tip, *repository.excludes)


def lock_name(repository: Repository) -> str:
    return f"audit-{repository.pk}"


def is_audited(repository: Repository) -> bool:
    return LibraryAudit.objects.filter(repository=repository, stamp=stamp(repository)).exists()


def hand_offs(objects: Objects, repository: Repository) -> list[Run]:
    """Failures first."""
    callers = skills.library(repository).filter(path__in=repository.chained.values("caller"))
    tip = Revision(objects, repository.tip)
    exams = [
        Exam(tip.skill(path)) for path in callers.values_list("path", flat=True)[:MOST_CALLERS]
    ]
    chains = [s for exam in exams for s in exam.sittings(exam.skill) if s.source == "chain"]
    runs = map(Ledger(repository, chains).run, chains)
    return sorted(
        runs, key=lambda run: ("fail", "error", "pending", "pass").index(run.standing.result)
    )


def measured(objects: Objects, repository: Repository) -> Iterator[Measured]:
    for run in hand_offs(objects, repository)[:MOST_OF_A_KIND]:
        if run.failure_class:
            case = run.sitting.case
            message = say(
                "The chain %(chain)s fails.", chain=" → ".join(s.skill for s in case.chain)
            )
            yield Measured(Kind.HAND_OFF, run.sitting.exam.skill.folder, message, case.id)
    yield from _harmful(repository)
    failed = repository.uses.filter(
        outcome=Use.Outcome.FAILURE, issue_key="", skill__is_present=True
    )
    counts = failed.values_list("skill__path").annotate(count=Count("id")).order_by("-count")
    for path, count in counts[:MOST_OF_A_KIND]:
        yield Measured(
            Kind.FAILED_USE, path, say("Failed uses with no issue yet: %(count)s.", count=count)
        )
    yield from _misrouted(repository)
    useless = skills.library(repository).filter(
        performance__lte=NO_LIFT, case_count__gte=LEAST_CASES
    )
    for skill in useless.order_by("performance")[:MOST_OF_A_KIND]:
        if (
            (stored := repository.lifts.filter(digest=skill.digest).first())
            and stored.cases >= LEAST_CASES
            and stored.lift.difference <= 0
        ):
            yield Measured(Kind.NO_LIFT, skill.path, _lift(skill))
    if count := uses.uncovered(repository.uses.all()).count():
        yield Measured(
            Kind.UNCOVERED, "", say("Tasks that no skill covered: %(count)s.", count=count)
        )


def evidence(skill: Skill) -> list[Message]:
    """For and against retiring it."""
    repository, used = skill.repository, uses.coverage(skill.uses.all())
    found = [
        say(
            "Logged uses: %(count)s, of which %(good)s succeeded.",
            count=used.tasks,
            good=used.succeeded,
        )
        if used.tasks
        else say("No use of it has been logged."),
        _lift(skill),
    ]
    overlaps = repository.findings.filter(kind__in=[Kind.COPY, Kind.COMPETES])
    alike: dict[str, None] = {}
    for kind, path, others in overlaps.values_list("kind", "path", "others"):
        if skill.path in (path, *others):  # copies of one text are copies of each other too
            is_near_all = path == skill.path or kind == Kind.COPY
            alike |= dict.fromkeys([path, *others] if is_near_all else [path])
    alike.pop(skill.path, None)
    audit = LibraryAudit.objects.filter(repository=repository).first()
    names = {skill.name.casefold(), skill.path.rpartition("/")[2].casefold()}
    mentioning = [path for name in names for path in audit.mentions.get(name, ())] if audit else []
    callers = [path for path in repository.callers_of(skill.path) if path != skill.path]
    listed = [
        say("It overlaps with: %(skills)s.", skills=first_few(list(alike), MOST_NAMED)),
        say(
            "These send an agent to it: %(skills)s.",
            skills=first_few(sorted(mentioning), MOST_NAMED),
        ),
        say("These have a case that chains it: %(skills)s.", skills=first_few(callers, MOST_NAMED)),
    ]
    found += [
        each.message for each in repository.findings.filter(kind=Kind.MISSING, path=skill.path)
    ]
    return found + [message for message in listed if message.values["skills"]]


def _lift(skill: Skill) -> Message:
    if (stored := skill.repository.lifts.filter(digest=skill.digest).first()) is None:
        return say("Its lift has not been measured.")
    return say(
        "Of %(cases)s cases, %(passed)s pass with it and %(without)s with no skill.",
        cases=stored.cases,
        passed=stored.with_skill,
        without=stored.without_skill,
    )


def _harmful(repository: Repository) -> Iterator[Measured]:
    done = repository.studies.filter(
        kind=Study.Kind.PRUNE, result__isnull=False, skill__is_present=True
    )
    latest = done.order_by().values("skill").annotate(last=Max("id")).values("last")
    for study in (
        done.filter(id__in=latest).select_related("skill").order_by("-id")[:MOST_OF_A_KIND]
    ):
        names = [unit["name"] for unit in study.result["units"] if unit["verdict"] == "harmful"]
        if names and study.skill and not study.is_outdated:
            message = say("More cases pass without: %(names)s.", names=first_few(names, 5))
            yield Measured(Kind.HARMFUL, study.skill.path, message, study.pk)


def _misrouted(repository: Repository) -> Iterator[Measured]:
    done = repository.studies.filter(kind=Study.Kind.ROUTING, round=None, result__isnull=False)
    latest, seen = done.order_by("-id")[:MOST_OF_A_KIND], set[str]()
    now = routing.descriptions(repository) if latest else set()
    for study in (study for study in latest if not routing.is_outdated(study, now)):
        prompts = [row for row in study.result["prompts"] if row["skill"] not in seen]
        seen.update(row["skill"] for row in prompts)
        wrong = Counter(row["skill"] for row in prompts if row["result"] == "fail")
        for path, count in wrong.most_common(MOST_OF_A_KIND):
            message = say("Trigger prompts that went the wrong way: %(count)s.", count=count)
            yield Measured(Kind.MISROUTED, path, message, study.pk)


def findings_about(repository: Repository, search: str) -> QuerySet[HealthFinding]:
    """A finding is about each skill that it names, and not only its first."""
    if not search:
        return repository.findings.all()
    named = repository.findings.values_list("id", "path", "others")
    return repository.findings.filter(
        id__in=[
            id for id, path, others in named if search.lower() in "\n".join([path, *others]).lower()
        ]
    )


def still_true(found: QuerySet[HealthFinding], gone: set[str]) -> QuerySet[HealthFinding]:
    """Until the library has been read again: without those whose skills have gone since."""
    named = found.values_list("id", "path", "others") if gone else ()
    ended = [
        id for id, path, others in named if path in gone or (others and gone.issuperset(others))
    ]
    return found.exclude(id__in=ended)


class LooseEnds(NamedTuple):
    """What retiring a skill would leave behind."""

    waiting: int
    open_issues: int


def loose_ends(skill: Skill) -> LooseEnds:
    return LooseEnds(
        skill.rounds.filter(state=State.REVIEW, origin=Origin.COMMIT).count(),
        skill.repository.issues.filter(about(Skill.objects.filter(pk=skill.pk)))
        .exclude(stage__in=FINISHED)
        .count(),
    )
