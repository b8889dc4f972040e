"""Sizes past which input is refused. docs/formats.md lists them for users."""

from skillreview.messages import Unreadable, say

MIB = 1024 * 1024

TEXT_BYTES = 2 * MIB
LOG_BYTES = 64 * MIB
LOG_LINES = 2_000_000
LOG_FAULTS = 50_000
SUBMITTED_BYTES = 50 * MIB
SUBMITTED_FILES = 2_000
REASON_CHARACTERS = 4_000
ISSUES = 50_000
ISSUE_CHARACTERS = 200_000
NESTING = 32
JSON_NESTING = 100
CASES = 5_000
COMMAND_CHARACTERS = 20_000
OUTPUT_BYTES = TEXT_BYTES
SCRIPT_SECONDS = 20
SCRIPT_MEMORY_BYTES = 1024 * MIB
SCRIPT_FOLDER_BYTES = 100 * MIB
PATTERN_SECONDS = 2


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Unreadable(
            say(
                "It has %(size)s bytes, and the limit is %(limit)s MiB. Split it or shorten it.",
                size=f"{size:,}",
                limit=limit // MIB,
            )
        )
