import django
from django.conf import settings
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from skillreview.messages import Refused, say


def start_django() -> None:
    """Also creates or migrates the database, if it needs that."""
    django.setup()
    from skillreview.models import TeamRubric
    from skillreview.models.locks import named_lock

    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise Refused(
            say("The database cannot be reached: %(cause)s", cause=" ".join(str(error).split()))
        ) from None
    with named_lock("migrate"):
        executor = MigrationExecutor(connection)
        targets = executor.loader.graph.leaf_nodes()
        if plan := executor.migration_plan(targets):
            executor.migrate(targets, plan)
    if settings.IS_SHARED:
        TeamRubric.adopt()
