import pytest
from playwright.sync_api import expect

from tests.support import SKILL, skill_text

CARET = "editor => editor.value.slice(editor.selectionStart).split('\\n')[0]"


@pytest.fixture
def skill_page(serve, repo):
    wrapping = "A paragraph that is long enough to wrap in the editor. " * 6 + "\n\n"
    text = skill_text() + wrapping * 30 + "This only works in Claude Code.\n" + wrapping * 30
    repo.commit("Lengthen", {SKILL: text})
    page = serve(repo)
    page.keyboard.press("l")
    page.get_by_role("link", name="dates", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("dates")
    return page


def test_the_editor_opens_at_the_finding(skill_page):
    page = skill_page
    page.get_by_role("link", name="Start a round").click()
    editor = page.get_by_label("Text", exact=True)
    expect(editor).to_be_focused()
    assert editor.evaluate(CARET) == "This only works in Claude Code."
    assert 0.4 < editor.evaluate("editor => editor.scrollTop / editor.scrollHeight") < 0.55


def test_a_place_in_the_live_findings_moves_the_caret(skill_page):
    page = skill_page
    page.get_by_role("link", name="Close this gap").first.click()
    place = page.locator("#outlook").get_by_role("button", name="SKILL.md:").first
    line = int(place.inner_text().removeprefix("SKILL.md:"))
    editor = page.get_by_label("Text", exact=True)
    editor.press("Control+End")
    place.click()
    assert editor.input_value()[: editor.evaluate("e => e.selectionStart")].count("\n") == line - 1
