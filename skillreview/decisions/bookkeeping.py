"""A skill's version, changelog and meta file."""

from collections.abc import Sequence
from datetime import datetime

from skillreview.decisions.draft import Changes, Draft, cannot_edit
from skillreview.decisions.notes import Notes
from skillreview.decisions.results import Measured, pass_rates
from skillreview.formats import changelog, json_text, layout, meta
from skillreview.formats.text import printable
from skillreview.formats.versions import (
    FIRST_VERSION,
    Step,
    Version,
    has_own_scheme,
    highest,
    write_version,
)
from skillreview.library.snapshot import Snapshot
from skillreview.messages import Unreadable


def version_of(skill: Snapshot) -> Version | None:
    """The highest that its frontmatter, changelog or our meta file names; else an installer's."""
    found = meta_of(skill)
    released = changelog.versions(_text(skill, layout.CHANGELOG))
    return (
        highest([skill.version, found.version if found.is_ours else None, *released])
        or found.version
    )


def meta_of(skill: Snapshot) -> meta.Meta:
    try:
        return meta.read(_text(skill, layout.META))
    except Unreadable:
        return meta.read("")


def _text(skill: Snapshot, name: str) -> str:
    try:
        spelling = skill.find(name)
        return skill.read(spelling).decode(errors="replace") if spelling else ""
    except Unreadable:
        return ""


class Bookkeeping:
    def __init__(self, draft: Draft, folder: str, name: str, earlier: Version | None) -> None:
        """`earlier` is a version that the skill once had, in case a round has dropped the field."""
        self.draft, self.name = draft, name
        self.skill = draft.skill(folder)
        self.version = highest([version_of(self.skill), earlier])
        self._changelog_path, self._meta_path = (
            layout.join(folder, self.skill.find(file) or file)
            for file in (layout.CHANGELOG, layout.META)
        )
        self._changelog = draft.text(self._changelog_path)
        self.released = changelog.versions(self._changelog)

    def next_version(self, step: Step) -> Version | None:
        if has_own_scheme(self.skill.raw_text or ""):
            return None
        return self.version.bumped(step) if self.version else FIRST_VERSION

    def changes(
        self,
        version: Version | None,
        entry: Version | None,
        notes: Notes,
        review: dict[str, object],
        time: datetime,
        results: Sequence[Measured] = (),
        maturity: str = "",
    ) -> Changes:
        """Sets the skill's version, and puts the notes under `entry`, or else under Unreleased."""
        noted = changelog.add_notes(self._changelog, entry, notes.lines, time.date(), notes.kind)
        changes = self.draft.edited(self._changelog_path, noted)
        noted = self._meta(version, review, time)
        if rates := pass_rates(results):
            not_run = len(results) - sum(rate.measured for rate in rates.values())
            noted = meta.with_rates(noted, rates, not_run, time.date())
        noted = meta.update(noted, {"maturity": maturity} if maturity else {})
        changes |= self.draft.edited(self._meta_path, noted)
        text = self.skill.raw_text
        # A SKILL.md that is not UTF-8 is never rewritten.
        if version and self.skill.file_name and text and printable(text) == text:
            path = layout.join(self.skill.folder, self.skill.file_name)
            changes |= self.draft.edited(path, write_version(text, version))
        return changes

    def _meta(self, version: Version | None, review: dict[str, object], time: datetime) -> str:
        text, today = self.draft.text(self._meta_path), time.date().isoformat()
        try:
            is_new, found = not json_text.read_object(text), meta.read(text)
        except Unreadable as error:
            raise cannot_edit(self._meta_path, error) from None
        values: dict[str, object] = {"skill_name": self.name} if is_new else {}
        # An installer's own version is left alone, unless it was the skill's too.
        was_the_skills = found.version is not None and found.version in (
            self.version,
            self.skill.version,
        )
        may_set = found.is_ours or found.version_text is None or was_the_skills
        if version and may_set and found.version != version:
            values["version"] = "v" * (found.version_text or "").startswith("v") + str(version)
        if is_new:
            values |= {"maturity": "draft", "created_at": today}
        return meta.update(text, values | {"updated_at": today, "last_review": review})
