import os

from hypothesis import settings

for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
    del os.environ[name]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
