import json
from typing import Any

from django.db.backends.postgresql import base, operations
from psycopg.abc import Buffer
from psycopg.types.string import StrDumperUnknown

WRITERS_LOCK = 0


class _Text(StrDumperUnknown):
    def dump(self, text: str) -> Buffer | None:
        """PostgreSQL refuses a NUL, even to compare with."""
        return super().dump(text.replace("\0", "\ufffd"))


class DatabaseOperations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: type[json.JSONEncoder] | None) -> str:
        return json.dumps(value, cls=encoder)


class DatabaseWrapper(base.DatabaseWrapper):
    # jsonb sorts keys and refuses \u0000, and we write stored objects back to users' files.
    data_types = {**base.DatabaseWrapper.data_types, "JSONField": "text"}
    ops_class = DatabaseOperations

    def get_new_connection(self, options: dict[str, Any]) -> Any:
        connection = super().get_new_connection(options)
        connection.adapters.register_dumper(str, _Text)
        return connection

    def set_autocommit(self, autocommit: bool, *args: Any, **options: Any) -> None:
        """Transactions run one at a time, so that each can check and then write."""
        super().set_autocommit(autocommit, *args, **options)
        if not autocommit:
            with self.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [WRITERS_LOCK])
