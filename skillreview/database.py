from pathlib import Path

import django
from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, OperationalError, connection
lazy from django.db.migrations.executor import MigrationExecutor

from skillreview.messages import Refused, say
lazy from skillreview.models import TeamRubric
lazy from skillreview.models.locks import named_lock


def start_django() -> None:
    """Also creates or migrates the database, if it needs that."""
    django.setup()
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise Refused(
            say("The database cannot be reached: %(cause)s", cause=" ".join(str(error).split()))
        ) from None
    if not _is_migrated():
        with named_lock("migrate"):
            _migrate()
    if settings.IS_SHARED:
        TeamRubric.adopt()


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.loader.applied_migrations:
        # Ours go last, so that their being applied shows that all are.
        leaves = executor.loader.graph.leaf_nodes()
        executor.migrate(sorted(leaves, key=lambda leaf: leaf[0] == "skillreview"))
        return
    # A new database gets today's tables at once. Replaying their history takes seconds.
    executor.recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            editor.create_model(model)
        for app, name in executor.loader.graph.nodes:
            executor.recorder.record_applied(app, name)


def _is_migrated() -> bool:
    """Loading the migrations to find that out would slow every command."""
    newest = max(file.stem for file in Path(__file__).with_name("migrations").glob("0*.py"))
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT max(name) FROM django_migrations WHERE app = 'skillreview'")
            applied = cursor.fetchone()[0] or ""
    except DatabaseError:
        return False
    if applied > newest:
        raise Refused(say("A newer skillreview has used this database. Upgrade to open it."))
    return bool(applied == newest)
