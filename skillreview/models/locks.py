from django.conf import settings
from filelock import FileLock


def named_lock(name: str) -> FileLock:
    """It holds across threads and processes, and the system frees it if its holder dies."""
    return FileLock(settings.DATA_FOLDER / "locks" / f"{name}.lock", is_singleton=True)
