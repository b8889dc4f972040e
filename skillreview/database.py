import django
from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock


def start_django() -> None:
    """Also creates or migrates the database, if it needs that."""
    django.setup()
    with FileLock(settings.DATA_FOLDER / "locks" / "migrate.lock"):
        executor = MigrationExecutor(connection)
        targets = executor.loader.graph.leaf_nodes()
        if plan := executor.migration_plan(targets):
            executor.migrate(targets, plan)
