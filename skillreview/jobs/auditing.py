"""Stores the audit of the library at its tip, for the Health page."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from django.db import transaction

from skillreview.library.audit import Audit, audit
from skillreview.messages import Message, say
from skillreview.method.overlap import SMALL_FAMILY, Overlap
from skillreview.models import HealthFinding, LibraryAudit, Repository
from skillreview.models.inserts import ROWS_IN_AN_INSERT
from skillreview.models.locks import named_lock
from skillreview.reports import health

MOST_NAMED = 30

Kind = HealthFinding.Kind
_Found = tuple[str, str, list[str], Message, int | None]


def refresh(repository: Repository) -> None:
    with named_lock(health.lock_name(repository)):
        repository.refresh_from_db()
        if health.is_audited(repository):
            return
        with repository.mirror.objects() as objects:
            found = audit(objects, repository.mirror.files(repository.tip), repository.excludes)
        mentions = defaultdict(list)
        for reference in found.references:
            mentions[reference.name].append(reference.skill)
        values = {"stamp": health.stamp(repository), "context": found.context, "mentions": mentions}
        with transaction.atomic():
            LibraryAudit.objects.update_or_create(repository=repository, defaults=values)
            repository.findings.all().delete()
            HealthFinding.objects.bulk_create(
                (
                    HealthFinding(
                        repository=repository,
                        kind=kind,
                        path=path,
                        others=others,
                        message_data=message,
                        line=line,
                    )
                    for kind, path, others, message, line in sorted(
                        _findings(found), key=lambda each: Kind.values.index(each[0])
                    )
                ),
                batch_size=ROWS_IN_AN_INSERT,
            )
            repository.announce_change()


def _findings(found: Audit) -> Iterator[_Found]:
    for name, (path, *others) in found.same_names.items():
        message = say(
            "%(count)s skills are called %(name)s, and an agent loads only one.",
            count=len(others) + 1,
            name=name,
        )
        yield Kind.SAME_NAME, path, others, message, None
    for path, references in groupby(found.missing, lambda reference: reference.skill):
        named = sorted(references, key=lambda reference: reference.line)
        yield Kind.MISSING, path, [], _lacking([each.name for each in named]), named[0].line
    families: dict[tuple[int, bool], list[Overlap]] = defaultdict(list)
    for each in found.overlaps:
        families[each.first, each.is_copy].append(each)
    for (first, is_copy), family in families.items():
        for group in [family] if len(family) >= SMALL_FAMILY else ([each] for each in family):
            others = [found.members[each.second].path for each in group]
            kind = Kind.COPY if is_copy else Kind.COMPETES
            yield kind, found.members[first].path, others, _about(group, others[0]), None


def _lacking(names: list[str]) -> Message:
    if len(names) == 1:
        return say("It sends the agent to %(name)s, which is not in this library.", name=names[0])
    listed = ", ".join(names[:MOST_NAMED]) + ", …" * (len(names) > MOST_NAMED)
    return say("It sends the agent to skills that this library lacks: %(names)s.", names=listed)


def _about(group: list[Overlap], other: str) -> Message:
    closest = group[0]
    if len(group) > 1 and closest.is_copy:
        return say("%(count)s skills have nearly its text.", count=len(group))
    if len(group) > 1:
        return say("%(count)s skills ask for the same requests.", count=len(group))
    if closest.is_copy:
        share = round(100 * closest.bodies)
        return say("It shares %(share)s%% of its text with %(other)s.", share=share, other=other)
    share = round(100 * closest.descriptions)
    return say("Its description is %(share)s%% like that of %(other)s.", share=share, other=other)
