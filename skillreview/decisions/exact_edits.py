"""A model's edits, applied only if they keep to the rules."""

from collections.abc import Container, Mapping, Sequence

from skillreview.decisions import editing
from skillreview.decisions.editing import EditedFile
from skillreview.library.exam import Exam
from skillreview.messages import BadInput, Unreadable, cannot_read, say
from skillreview.method.static import Assessment

MOST_EDITS = 4
_LINTED = {
    1: say("It damages the frontmatter."),
    6: say("It points to a file that does not exist."),
}


def apply(
    exam: Exam, edits: Sequence[Mapping[str, str]], protected: Container[str], *, may_rewrite: bool
) -> dict[str, EditedFile]:
    """Raises BadInput with the rule that was broken. An empty `old` makes a new file."""
    if not 0 < len(edits) <= MOST_EDITS:
        raise BadInput(
            say(
                "It has %(count)s edits, and a round takes 1 to %(limit)s.",
                count=len(edits),
                limit=MOST_EDITS,
            )
        )
    skill, files = exam.skill, dict[str, EditedFile]()
    for edit in edits:
        path = editing.checked_path(skill, skill.spelling_of(edit["path"]))
        if exam.is_yardstick(path) or path in protected:
            raise BadInput(say("%(path)s is part of how the skill is tested.", path=path))
        if any(part.startswith(".") for part in path.split("/")):
            raise BadInput(
                say("%(path)s is a hidden file, which a model may not write.", path=path)
            )
        entry = skill.listing.get(path)
        try:
            text = (
                files[path].get("text") or ""
                if path in files
                else editing.editable(skill.objects, entry)
            )
        except Unreadable as error:
            raise BadInput(cannot_read(path, error.message)) from None
        old, new = (edit[key].replace("\r\n", "\n") for key in ("old", "new"))
        if not old and (not text or may_rewrite):
            text = new
        elif not old or text.find(old) != text.rfind(old):
            raise BadInput(
                say(
                    "The text to replace is in %(path)s more than once: %(text)s",
                    path=path,
                    text=old[:100],
                )
            )
        elif old not in text:
            raise BadInput(
                say("The text to replace is not in %(path)s: %(text)s", path=path, text=old[:100])
            )
        else:
            text = text.replace(old, new)
        files[path] = EditedFile(base=entry.id if entry else "", text=text)
    return files


def lint(before: Assessment | None, after: Assessment | None) -> None:
    if before is None or after is None:
        raise BadInput(say("SKILL.md cannot be read."))
    for dimension, message in _LINTED.items():
        rules = [
            {f.rule for f in side.findings if f.dimension == dimension and f.points > 1}
            for side in (before, after)
        ]
        if rules[1] - rules[0]:
            raise BadInput(message)
    if len(after.runtime_ties) > len(before.runtime_ties):
        raise BadInput(say("It ties the skill to one runtime."))
