"""The key lives in the environment, and is read nowhere else."""

import os
import re

KEY = "ANTHROPIC_API_KEY"
BASE_URL = "ANTHROPIC_BASE_URL"
HOSTED = "https://api.anthropic.com"


def key() -> str:
    return os.environ.get(KEY, "").strip()


def base_url() -> str:
    return os.environ.get(BASE_URL, "").strip() or HOSTED


def host() -> str:
    """For pages. The rest of the address may hold a secret."""
    return re.split(r"[/?#]", base_url().rpartition("://")[2])[0].rpartition("@")[2]


def without_key(text: str) -> str:
    """Servers and libraries can echo it. A local server's key, such as "x", is no secret."""
    return text.replace(key(), "[key]") if len(key()) >= 8 else text
