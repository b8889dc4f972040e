import ast
import gettext
import shutil
import subprocess
from pathlib import Path

import pytest
from django.utils import translation

from skillreview.reports.trends.parts import reading
from tests.support import COMMAND

ROOT = Path(__file__).parent.parent
CATALOGUE = "skillreview/locale/zh_Hans/LC_MESSAGES/django"


def messages(path):
    with path.open("rb") as file:
        return {key: text for key, text in gettext.GNUTranslations(file)._catalog.items() if key}


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="It needs gettext.")
def test_every_message_is_translated_and_compiled(tmp_path):
    for folder in ("skillreview", "templates", "manage.py"):
        (shutil.copytree if (ROOT / folder).is_dir() else shutil.copy)(
            ROOT / folder, tmp_path / folder
        )
    subprocess.run(
        [COMMAND[0], "manage.py", "makemessages", "--locale", "zh_Hans"], cwd=tmp_path, check=True
    )
    options = ["--check", "--statistics", "--output-file", "new.mo", f"{CATALOGUE}.po"]
    counted = subprocess.run(
        ["msgfmt", *options], cwd=tmp_path, check=True, capture_output=True, text=True
    )
    assert "," not in counted.stderr, (
        "Run `make messages`, translate what is new, and run it again."
    )
    assert messages(tmp_path / "new.mo") == messages(ROOT / f"{CATALOGUE}.mo")


def test_no_message_hides_in_an_f_string_where_it_cannot_be_extracted():
    hidden = [
        f"{path.name}:{call.lineno}"
        for path in (ROOT / "skillreview").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.JoinedStr)
        for call in ast.walk(node)
        if isinstance(call, ast.Call)
        and getattr(call.func, "id", "") in ("_", "gettext", "ngettext", "pgettext", "say")
    ]
    assert hidden == []


def test_every_kind_of_template_is_searched_for_messages():
    assert {path.suffix for path in (ROOT / "templates").rglob("*.*")} == {".html", ".svg"}
    assert "It has no round with a diff yet." in messages(ROOT / f"{CATALOGUE}.mo")


def test_a_report_names_its_sources_in_chinese_and_a_model_as_it_is():
    with translation.override("zh-hans"):
        names = [reading("scorer", name) for name in ("static", "sample", "some-model")]
    assert names == ["静态检查", "示例投票", "some-model"]
