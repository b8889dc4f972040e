"""Locks that hold across threads, processes and machines, and that a dead holder gives up."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from hashlib import sha256

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection
from filelock import FileLock, Timeout


class Taken(Exception):
    pass


def named_lock(name: str, *, wait: bool = True) -> AbstractContextManager[None]:
    """Its holder may take it again. Without `wait`, it raises Taken if another has it."""
    return (_in_database if settings.IS_SHARED else _in_file)(name, wait)


def is_free(name: str) -> bool:
    with suppress(Taken), named_lock(name, wait=False):
        return True
    return False


@contextmanager
def _in_file(name: str, wait: bool) -> Iterator[None]:
    lock = FileLock(settings.DATA_FOLDER / "locks" / f"{name}.lock", is_singleton=True)
    try:
        lock.acquire(blocking=wait)
    except Timeout:
        raise Taken(name) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _in_database(name: str, wait: bool) -> Iterator[None]:
    key = int.from_bytes(sha256(name.encode()).digest()[:8], signed=True)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_{'' if wait else 'try_'}advisory_lock(%s)", [key])
        if cursor.fetchone()[0] is False:
            raise Taken(name)
    try:
        yield
    finally:
        # A lost connection has freed it already.
        with suppress(DatabaseError, InterfaceError), connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [key])
