"""Dimension 1: the Agent Skills rules for a name and a description."""

import re
import unicodedata
from collections.abc import Iterator

from skillreview.formats.frontmatter import Frontmatter
from skillreview.messages import say
from skillreview.method.checks import Deduction

SPECIFIED_FIELDS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
NAME_LIMIT = 64
DESCRIPTION_LIMIT = 1024
COMPATIBILITY_LIMIT = 500
SHORTEST_DESCRIPTION_BYTES = 30

_NAME = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_SAYS_WHEN = re.compile(
    r"\b(?:when|whenever|triggers?|triggered|activates?|invoked?|if the user|if you|any ?time"
    r"|use (?:this |it |this skill )?(?:for|to|on|if|before|after|during|at|as))\b"
    r"|当.{1,200}?时|时(?:使用|触发|调用|激活|启用|[，,。：:])|触发|适用|用于|使用场景|用户(?:说|提到|要求|需要|想|问)",
    re.IGNORECASE | re.ASCII | re.DOTALL,
)


def check(frontmatter: Frontmatter | None, folder_name: str | None) -> Iterator[Deduction]:
    if frontmatter is None:
        yield Deduction(
            "frontmatter-missing",
            0,
            9,
            say("There is no frontmatter, so agents cannot find this skill."),
            say("Start the file with a name and a description between two lines of ---."),
        )
        return
    if frontmatter.fault:
        yield Deduction(
            "frontmatter-invalid",
            frontmatter.fault.line - 1,
            4,
            say("The frontmatter is not valid YAML: %(cause)s.", cause=frontmatter.fault.cause),
            say("Put the value in quotes, above all if it holds a colon and a space."),
        )
    yield from _check_name(frontmatter, folder_name)
    yield from _check_description(frontmatter)
    if (length := len(frontmatter.text("compatibility"))) > COMPATIBILITY_LIMIT:
        yield Deduction(
            "compatibility-too-long",
            _row(frontmatter, "compatibility"),
            1,
            say("The compatibility field has %(length)s characters.", length=length),
            say("Shorten it to %(limit)s.", limit=COMPATIBILITY_LIMIT),
        )
    if others := [key for key in frontmatter.fields if key not in SPECIFIED_FIELDS]:
        yield Deduction(
            "frontmatter-extra-fields",
            _row(frontmatter, others[0]),
            0,
            say("Not in the Agent Skills specification: %(keys)s.", keys=", ".join(others[:12])),
            say("Some agents ignore or reject these. They can go under metadata."),
        )


def _row(frontmatter: Frontmatter, key: str) -> int:
    return frontmatter.fields[key].line - 1 if key in frontmatter.fields else 0


def _check_name(frontmatter: Frontmatter, folder_name: str | None) -> Iterator[Deduction]:
    name, row = unicodedata.normalize("NFKC", frontmatter.text("name")), _row(frontmatter, "name")
    if not name:
        yield Deduction(
            "name-missing", row, 4, say("The skill has no name."), say("Add its folder's name.")
        )
    elif len(name) > NAME_LIMIT or name != name.lower() or not _NAME.fullmatch(name):
        yield Deduction(
            "name-invalid",
            row,
            3,
            say('"%(name)s" is not a valid name.', name=name[:100]),
            say("Use at most 64 lower-case letters, digits and single inner hyphens."),
        )
    elif folder_name and name != unicodedata.normalize("NFKC", folder_name):
        yield Deduction(
            "name-differs-from-folder",
            row,
            2,
            say(
                'The name is "%(name)s", in the folder "%(folder)s".', name=name, folder=folder_name
            ),
            say("Rename one so that they match."),
        )


def _check_description(frontmatter: Frontmatter) -> Iterator[Deduction]:
    description, row = frontmatter.text("description"), _row(frontmatter, "description")
    if not description:
        yield Deduction(
            "description-missing",
            row,
            6,
            say("The skill has no description."),
            say("Say what it does and when to use it: agents choose a skill by this alone."),
        )
        return
    if len(description) > DESCRIPTION_LIMIT:
        yield Deduction(
            "description-too-long",
            row,
            4,
            say("The description has %(length)s characters.", length=len(description)),
            say("Shorten it to %(limit)s.", limit=DESCRIPTION_LIMIT),
        )
    elif len(description.encode(errors="replace")) < SHORTEST_DESCRIPTION_BYTES:
        yield Deduction(
            "description-too-short",
            row,
            3,
            say("The description is too short to say what the skill does."),
            say("Name the task, what it takes and what it gives."),
        )
    if not _SAYS_WHEN.search(description):
        yield Deduction(
            "description-without-when",
            row,
            3,
            say("The description does not say when to use the skill."),
            say('Add "Use when…" with the words that a user would say.'),
        )
