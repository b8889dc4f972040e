"""Which folders are skills, and what each of a skill's files is for.

Paths use forward slashes. A skill at the root has the folder ".".
"""

import re
from collections.abc import Container, Iterable, Iterator
from enum import Enum
from fnmatch import fnmatchcase
from functools import lru_cache

ROOT = "."
OWN_FOLDER = ".skillreview"
CHANGELOG = "CHANGELOG.md"
META = ".skill-meta.json"
ISSUES = "skill-issues.jsonl"
LEARNINGS = "LEARNINGS.md"
CASE_HISTORY = "references/case-history.md"
EVALS = "evals/evals.json"
RESULTS = "results.tsv"
HYPOTHESIS = "evolution-hypothesis.json"

_BOOKKEEPING = re.compile(
    r"changelog\.md|\.skill-meta\.json|evolution-hypothesis\.json|learnings\.md"
    r"|references/case-history\.md|(?:.*/)?skill-issues\.jsonl|.*results\.tsv",
    re.IGNORECASE | re.DOTALL,
)
_YARDSTICK = re.compile(
    r"(?:evals?|fixtures|tests?/fixtures|references/goals)/.*"
    r"|(?:evals|test-prompts|trigger-evals?)\.json|scripts/validate[-_]output\.\w+",
    re.IGNORECASE | re.DOTALL,
)


# Where ids collide, the earlier file's cases keep theirs.
_CASE_FILES = re.compile(
    r"(evals/evals\.json)|((?:eval/)?evals\.json)|(evals?/trajectory[^/]*\.json)"
    r"|((?:evals?/[^/]*)?test-prompts\.json)|(evals?/[^/]*trigger[^/]*\.json|trigger-evals?\.json)",
    re.IGNORECASE,
)


class FileClass(Enum):
    CONTENT = "content"
    YARDSTICK = "yardstick"
    BOOKKEEPING = "bookkeeping"


@lru_cache(maxsize=16_384)
def classify(path_in_skill: str) -> FileClass:
    if _BOOKKEEPING.fullmatch(path_in_skill):
        return FileClass.BOOKKEEPING
    return FileClass.YARDSTICK if _YARDSTICK.fullmatch(path_in_skill) else FileClass.CONTENT


def case_files(paths: Iterable[str]) -> list[str]:
    matches = filter(None, map(_CASE_FILES.fullmatch, paths))
    return [path for _, path in sorted((match.lastindex or 0, match[0]) for match in matches)]


def split(path: str) -> tuple[str, str]:
    folder, _, name = path.rpartition("/")
    return folder or ROOT, name


def join(folder: str, path: str) -> str:
    return path if folder == ROOT else f"{folder}/{path}"


def relative(path: str, folder: str) -> str:
    return path if folder == ROOT else path[len(folder) + 1 :]


def parents(path: str) -> Iterator[str]:
    """The folders above a path, nearest first, ending with the root."""
    while path != ROOT:
        path = split(path)[0]
        yield path


def is_own(path: str) -> bool:
    return f"/{OWN_FOLDER}/" in f"/{path}"


def is_skill_file(path: str) -> bool:
    return split(path)[1].lower() == "skill.md" and not is_own(path)


def is_meta_file(path: str) -> bool:
    return split(path)[1].lower() == META


def is_results_log(path: str) -> bool:
    return path.lower().endswith("results.tsv")


def is_issue_file(path: str) -> bool:
    return f"/{path[-len(ISSUES) - 1 :]}".lower().endswith(f"/{ISSUES}")


def find_name(names: Iterable[str], wanted: str) -> str | None:
    """The spelling that a file has among these names. The exact one wins over other letter case."""
    lowered = wanted.lower()
    spellings = [name for name in names if name.lower() == lowered]
    return wanted if wanted in spellings else min(spellings, default=None)


def owner(path: str, skill_folders: Container[str]) -> str | None:
    """The skill that a file belongs to: the innermost one, since skills nest."""
    if is_own(path):
        return None
    return next((folder for folder in parents(path) if folder in skill_folders), None)


def is_left_behind(path: str, meta_folders: Container[str]) -> bool:
    """Whether it is a retired skill's bookkeeping. The meta file that stays marks its folder."""
    folder = owner(path, meta_folders)
    return folder is not None and classify(relative(path, folder)) is FileClass.BOOKKEEPING


def is_excluded(path: str, patterns: Iterable[str]) -> bool:
    """A pattern names a path or a folder above it. One with no slash matches at any depth."""
    for pattern in patterns:
        pattern = pattern.removeprefix("./").rstrip("/")
        pattern = pattern.lstrip("/") if "/" in pattern else f"*/{pattern}"
        if any(fnmatchcase(f"{start}{path}/", f"{pattern}/*") for start in ("", "/")):
            return True
    return False
