""".skill-meta.json. Installers and catalogues share the file, so edits touch only our values."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from skillreview.formats import json_text
from skillreview.formats.text import as_text
from skillreview.formats.versions import Version

MATURITIES = ("draft", "beta", "stable", "deprecated")


class Meta(NamedTuple):
    version: Version | None
    version_text: str | None
    is_ours: bool
    maturity: str
    has_rates: bool


class Rate(NamedTuple):
    passed: int
    measured: int


def read(text: str) -> Meta:
    data = json_text.read_object(text)
    if "skill_name" in map(str.lower, data):  # an installer spells its keys as it likes
        json_text.check_letter_case(data, ("skill_name", "version", "maturity", "baseline"))
    written = None if data.get("version") is None else as_text(data["version"])
    maturity = as_text(data.get("maturity") or "draft").strip().lower()
    baseline = data.get("baseline")
    has_rates = isinstance(baseline, dict) and any(
        key.endswith("_pass_rate") and rate is not None for key, rate in baseline.items()
    )
    return Meta(Version.parse(written or ""), written, "skill_name" in data, maturity, has_rates)


def update(text: str, values: Mapping[str, object]) -> str:
    """Sets top-level keys."""
    if not json_text.read_object(text):
        return json_text.anew(text, values)
    for key, value in values.items():
        text = json_text.put(text, [key], value)
    return text


def with_rates(text: str, rates: Mapping[str, Rate], not_run: int, day: date) -> str:
    """Sets the baseline of each type of case that was measured, as the file spells its rates."""
    old = json_text.read_object(text).get("baseline")
    if old is not None and not isinstance(old, dict):
        return text  # another tool's key
    in_words = any(isinstance(v, str) for k, v in (old or {}).items() if k.endswith("_pass_rate"))
    values: dict[str, object] = {"eval_run_at": day.isoformat()}
    for kind, (passed, measured) in rates.items():
        share = passed / measured
        words = f"{passed}/{measured} ({share:.0%})"
        values[f"{kind}_pass_rate"] = words if in_words else round(share, 4)
    if not_run or "cases_not_run" in (old or {}):
        values["cases_not_run"] = not_run
    if old is None:
        return update(text, {"baseline": values})
    for key, value in values.items():
        text = json_text.put(text, ["baseline", key], value)
    return text
