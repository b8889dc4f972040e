"""Checks what an installation depends on. It changes nothing, and calls no model."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Literal, NamedTuple

from django.conf import settings
from django.core import checks
from django.db import connection

from skillreview import celery
from skillreview.commands.output import print_json, print_text
from skillreview.messages import UserError
from skillreview.models import ModelSettings, Repository
from skillreview.reports import services
from skillreview.runners import sandbox
from skillreview.vcs.process import Git

LEAST_GIT = (2, 38)


class Check(NamedTuple):
    name: str
    result: Literal["ok", "note", "fail"]  # a note is something optional that is missing
    message: str


def add_arguments(parser: ArgumentParser) -> None:
    pass


def run(options: Namespace) -> int:
    found = [*_installation(), *map(_repository, Repository.objects.listed())]
    if options.json:
        print_json({"checks": [check._asdict() for check in found]})
    else:
        print_text("\n".join(f"{result:<6}{name}: {message}" for name, result, message in found))
    return int(any(check.result == "fail" for check in found))


def _installation() -> Iterator[Check]:
    version = Git().run("version").text
    is_recent = tuple(map(int, re.findall(r"\d+", version)[:2])) >= LEAST_GIT
    yield Check(
        "Git", "ok" if is_recent else "fail", version + "; 2.38 is needed" * (not is_recent)
    )
    yield Check(
        "Database", "ok", f"{connection.display_name}, with the data folder {settings.DATA_FOLDER}"
    )
    if settings.HAS_BROKER:
        answers, unserved = celery.broker_answers(), ", ".join(services.unserved_queues())
        yield Check(
            "Broker",
            *(("ok", "It answers") if answers else ("fail", "CELERY_BROKER_URL does not answer")),
        )
        yield Check(
            "Workers",
            *(
                ("fail", f"Start `skillreview worker` for: {unserved}")
                if unserved
                else ("ok", "Every queue has one")
            ),
        )
    for name, lack in (("Sandbox", sandbox.missing()), ("Model", ModelSettings.load().missing)):
        yield Check(name, "note" if lack else "ok", str(lack or "It is set up"))
    for warning in (
        checks.run_checks(include_deployment_checks=True, tags=["security"])
        if settings.PUBLIC_URL
        else ()
    ):
        yield Check("Security", "fail" if settings.SECURE_SSL_REDIRECT else "note", warning.msg)


def _repository(repository: Repository) -> Check:
    try:
        return Check(repository.slug, "ok", f"Branches: {len(repository.source.branches())}")
    except UserError as error:
        return Check(repository.slug, "fail", str(error))
