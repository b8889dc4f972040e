import sys

import pytest

from skillreview.models import ModelSettings

# It follows whichever rules the skill in its prompt states, and logs each call.
AGENT = """
import re, sys
from datetime import UTC, datetime
prompt = sys.stdin.buffer.read().decode()
open(sys.argv[1], "a").write("call\\n")
if stamp := re.search(r"Give the day.*?(2026-\\S+)", prompt, re.S):
    time = datetime.fromisoformat(stamp[1])
    print((time.astimezone(UTC) if "in UTC" in prompt else time).date())
elif "Name the week" in prompt:
    print(f"Week {datetime.fromisoformat(prompt.split()[-1]):%V}")
else:
    print(" ".join(re.findall(r"Say: (.*)", prompt)) or "I do not know.")
"""


@pytest.fixture(autouse=True)
def committed(transactional_db):
    pass


@pytest.fixture
def agent(tmp_path):
    """Makes a script the back end. Returns a function that counts its calls."""
    script, log = tmp_path / "agent.py", tmp_path / "calls"
    script.write_text(AGENT)
    log.touch()
    ModelSettings(pk=1, backend="command", command=f"{sys.executable} -S {script} {log}").save()
    return lambda: len(log.read_text().split())
