"""The little of Markdown's line structure that scoring and changelogs need."""

import re

HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
TABLE_RULE = re.compile(r"\s*+\|?(?:\s*+:?-++:?\s*+\|)++(?:\s*+:?-++:?)?\s*$")

_FENCE = re.compile(r"[\s>]*(?:[-*+] |\d+\. )?(`{3,}+(?=[^`]*$)|~{3,})(.*)")


def code_blocks(lines: list[str]) -> list[range]:
    """Line indexes of each fenced block, fences included. An unclosed one runs past the end."""
    blocks, opening, start, depth = [], "", 0, 0
    for index, line in enumerate(lines):
        if ("```" in line or "~~~" in line) and (fence := _FENCE.match(line)):
            if not opening:
                opening, start = fence[1], index
            elif not fence[1].startswith(opening):
                continue
            elif fence[2].strip() or depth:
                # CommonMark does not nest equal fences, but authors do, and agents read it so.
                depth += 1 if fence[2].strip() else -1
            else:
                blocks.append(range(start, index + 1))
                opening = ""
    return [*blocks, range(start, len(lines) + 1)] if opening else blocks


def prose(lines: list[str]) -> list[str]:
    return without_code(lines, code_blocks(lines))


def without_code(lines: list[str], blocks: list[range]) -> list[str]:
    """The same number of lines, with those in closed code blocks left empty."""
    prose = lines.copy()
    for block in blocks:
        if block.stop <= len(lines):
            prose[block.start : block.stop] = [""] * len(block)
    return prose
