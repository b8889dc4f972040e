import pytest
from filelock import FileLock
from playwright.sync_api import expect

from tests.environment import postgres
from tests.health.test_whole_skills import DRAFT


def finding(page, text):
    page.keyboard.press("h")
    page.locator(".item", has_text=text).get_by_role("link").click()


def test_a_newcomer_with_no_key_prunes_and_merges(demo):
    page, repo = demo
    finding(page, "Competing descriptions")
    expect(page.locator("mark").first).to_be_visible()
    page.get_by_role("link", name="changelog-writer").click()
    page.keyboard.press("6")
    page.get_by_role("button", name="Leave each one out").click()
    expect(page.locator("tr", has_text="Tone")).to_contain_text("Untested")
    page.get_by_role("link", name="Delete “Shortcuts”").click()
    page.get_by_role("button", name="Keep").click()
    expect(page.locator(".toasts")).to_contain_text("Kept")
    assert "Shortcuts" not in repo.read("skills/changelog-writer/SKILL.md")

    finding(page, "Competing descriptions")
    page.get_by_role("link", name="Merge it into the other").first.click()
    expect(page.locator("main")).to_contain_text("It overlaps with: skills/release-notes")
    page.get_by_role("button", name="Propose it").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Take over changelog-writer")


@pytest.mark.skipif(postgres is not None, reason="It holds up the landing by its lock file.")
def test_a_merges_second_round_opens_up_once_the_first_has_landed(demo, home):
    page, _ = demo
    finding(page, "Competing descriptions")
    page.get_by_role("link", name="Merge it into the other").first.click()
    page.get_by_role("button", name="Propose it").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Take over changelog-writer")
    keep = page.get_by_role("button", name="Keep")
    with FileLock(home / "locks" / "repository-1.lock"):
        for box in page.locator("[name=acknowledged]").all():
            box.check()
        keep.click()
        page.locator("#outcome [role=status]").wait_for()
        page.get_by_role("link", name="Retire changelog-writer").click()
        expect(page.locator("#must-follow")).to_be_visible()
        expect(keep).to_be_disabled()
    expect(keep).to_be_enabled()
    expect(page.locator("#must-follow")).to_be_hidden()


def test_the_demos_hand_off_blocks_its_round(sandboxed, demo):
    page, _ = demo
    page.get_by_role("link", name="Give every day in UTC").click()
    page.keyboard.press("4")
    page.get_by_role("button", name="Allow").click()
    expect(page.locator("#gate")).to_contain_text(
        "no longer do: skills/shift-summary: monday-morning"
    )
    finding(page, "Broken hand-off")
    expect(page.locator("#case")).to_contain_text("Week 09")


def test_uses_lead_to_an_issue_and_to_a_new_skill(model, demo):
    page, _ = demo
    finding(page, "Failed in use")
    page.get_by_role("button", name="Make it an issue").click()
    expect(page.locator("main")).to_contain_text("A credit note was counted as a payment")

    model.answer = DRAFT
    finding(page, "Uncovered tasks")
    page.get_by_label("Translate the help").check()
    page.get_by_label("Name").fill("translate")
    page.get_by_role("button", name="Draft it").click()
    page.get_by_role("link", name="Add the skill translate").click()
    expect(page.locator("#changes")).to_contain_text("1. Translate it.")

    model.answer = {"explanation": "None fits.", "skill": 0}
    page.keyboard.press("h")
    page.get_by_role("link", name="Routing").click()
    page.get_by_role("button", name="Route the prompts").click()
    expect(page.locator("tr", has_text="to the changelog")).to_contain_text("No skill")
    finding(page, "Misrouted")


def test_retiring_looks_for_overlaps_that_nobody_has_looked_for_yet(demo):
    page, _ = demo
    page.goto(f"{page.url}skills/8/retire/")
    expect(page.locator("#evidence")).to_contain_text("It overlaps with: skills/changelog-writer")
