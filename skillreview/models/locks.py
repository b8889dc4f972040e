from contextlib import suppress

from django.conf import settings
from filelock import FileLock, Timeout


def named_lock(name: str) -> FileLock:
    """It holds across threads and processes, and the system frees it if its holder dies."""
    return FileLock(settings.DATA_FOLDER / "locks" / f"{name}.lock", is_singleton=True)


def is_free(name: str) -> bool:
    with suppress(Timeout), named_lock(name).acquire(blocking=False):
        return True
    return False
