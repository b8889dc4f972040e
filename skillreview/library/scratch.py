"""A skill's files written to a scratch folder, for a script or an agent."""

from codecs import BOM_UTF8
from collections.abc import Mapping
from pathlib import Path

from skillreview import limits
from skillreview.messages import Refused, Unreadable, say
from skillreview.vcs.objects import Entry, Objects


def write(folder: Path, objects: Objects, files: Mapping[str, Entry]) -> None:
    """Links are left out, so nothing in the folder leads out of it."""
    room = limits.SCRIPT_FOLDER_BYTES
    folder.mkdir(exist_ok=True)
    for path, entry in files.items():
        if not entry.is_file or not {"", "..", ".git"}.isdisjoint(path.lower().split("/")):
            continue
        try:
            data = objects.read(entry.id, room)
        except Unreadable:
            limit = limits.SCRIPT_FOLDER_BYTES // limits.MIB
            raise Refused(
                say("The skill's files hold more than %(limit)s MiB.", limit=limit)
            ) from None
        room -= len(data)
        if path.endswith(".sh") or data.removeprefix(BOM_UTF8).startswith(b"#!"):
            data = data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")  # as a shell needs it
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        file.chmod(0o755)
