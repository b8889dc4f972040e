"""All that is in the database, as one file that either kind of database can take."""

import gzip
import json
import zlib
from base64 import b64encode
from collections.abc import Iterator
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps import apps
from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from skillreview.messages import BadInput, Refused, cannot_read, say
from skillreview.models import Repository, TeamRubric
from skillreview.models.locks import named_lock

ROWS_A_LINE = 200
APP = "skillreview"


def _tables(registry: Apps) -> dict[str, type[Model]]:
    models = registry.get_models(include_auto_created=True)
    return {
        m._meta.label: m for m in models if m._meta.app_label == APP or m._meta.label == "auth.User"
    }


def _plain(value: object) -> str:
    return value.isoformat() if isinstance(value, date) else b64encode(value).decode()  # type: ignore[arg-type]


def write(path: Path) -> int:
    """Returns the number of rows. Other transactions wait meanwhile, so that they agree."""
    TeamRubric.share()
    (migration,) = MigrationExecutor(connection).loader.graph.leaf_nodes(APP)
    path.touch(mode=0o600, exist_ok=False)
    total = 0
    try:
        with gzip.open(path, "wt", 3, "ascii") as file, transaction.atomic():
            print(json.dumps({"backup": 1, "migration": migration[1]}), file=file)
            for label, model in _tables(apps).items():
                columns = [field.attname for field in model._meta.concrete_fields]
                rows = (
                    model._base_manager.order_by("pk").values_list(*columns).iterator(ROWS_A_LINE)
                )
                while batch := list(islice(rows, ROWS_A_LINE)):
                    print(json.dumps([label, columns, batch], default=_plain), file=file)
                    total += len(batch)
    except BaseException:
        path.unlink()
        raise
    return total


def restore(path: Path) -> int:
    """An older release's backup is loaded into its own tables, and then migrated."""
    if (
        Repository.objects.exists()
        or apps.get_model("auth.User").objects.exclude(password="!").exists()
    ):
        raise Refused(
            say("This database is in use. Restore into an empty one. Nothing was changed.")
        )
    lines, executor = _lines(path), MigrationExecutor(connection)
    header, latest = next(lines, None), executor.loader.graph.leaf_nodes()
    if not isinstance(header, dict) or "backup" not in header:
        raise BadInput(say("%(file)s is not a backup.", file=str(path)))
    if (then := (APP, str(header.get("migration")))) not in executor.loader.graph.nodes:
        raise BadInput(say("A newer skillreview wrote this backup. Upgrade to restore it."))
    targets = [then if app == APP else (app, name) for app, name in latest]
    with named_lock("migrate"):
        executor.migrate([then])
        try:
            total = _load(lines, _tables(executor.loader.project_state(targets).apps))
        finally:
            MigrationExecutor(connection).migrate(latest)
    TeamRubric.adopt()
    return total


@transaction.atomic
def _load(lines: Iterator[Any], tables: dict[str, type[Model]]) -> int:
    names = [model._meta.db_table for model in tables.values()]
    connection.ops.execute_sql_flush(
        connection.ops.sql_flush(no_style(), names, allow_cascade=True)
    )
    total = 0
    for label, columns, rows in lines:
        model = tables[label]
        fields = {field.attname: field for field in model._meta.concrete_fields}
        model._base_manager.bulk_create(
            model(
                **{
                    name: fields[name].to_python(value)
                    for name, value in zip(columns, row, strict=True)
                }
            )
            for row in rows
        )
        total += len(rows)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)
    return total


def _lines(path: Path) -> Iterator[Any]:
    try:
        with gzip.open(path, "rt", encoding="ascii") as file:
            yield from map(json.loads, file)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise BadInput(cannot_read(str(path), str(error))) from None
