"""Loaded before Django's settings, so that no test sees the developer's keys, data or git config."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "GIT_"))]:
    del os.environ[name]

os.environ["SKILLREVIEW_HOME"] = tempfile.mkdtemp(prefix="skillreview-tests-")
os.environ["SKILLREVIEW_DEBUG"] = "1"
os.environ["GIT_CONFIG_GLOBAL"] = os.devnull
os.environ["GIT_CONFIG_NOSYSTEM"] = "1"
atexit.register(shutil.rmtree, os.environ["SKILLREVIEW_HOME"], ignore_errors=True)
