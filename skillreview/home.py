import os
from pathlib import Path

from platformdirs import user_data_path


def data_folder() -> Path:
    chosen = os.environ.get("SKILLREVIEW_HOME")
    return Path(chosen).expanduser().absolute() if chosen else user_data_path("skillreview")
