"""The data folder: the database, the mirrors and the secret key."""

import os
import secrets
from pathlib import Path

from platformdirs import user_data_path

from skillreview.messages import BadInput, say


def data_folder() -> Path:
    chosen = os.environ.get("SKILLREVIEW_HOME")
    return Path(chosen).expanduser().absolute() if chosen else user_data_path("skillreview")


def secret_key() -> str:
    """Made on first use, with the folder. Only their owner can read either."""
    path = data_folder() / "secret-key"
    try:
        if not path.exists():
            data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = path.with_suffix(f".{os.getpid()}")
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(50), "ascii")
            # A rename would replace the key of a process that started at the same moment.
            try:
                path.hardlink_to(draft)
            except FileExistsError:
                pass
            finally:
                draft.unlink()
        return path.read_text("ascii").strip()
    except OSError as error:
        raise BadInput(
            say(
                "The data folder %(path)s cannot be used: %(cause)s. Set "
                "SKILLREVIEW_HOME to another.",
                path=str(data_folder()),
                cause=error.strerror or str(error),
            )
        ) from None
