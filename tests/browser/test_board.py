from playwright.sync_api import expect

from tests.support import CHANGELOG, FOLDER, ISSUES, SKILL, issue, wait_until


def lane(page, stage):
    return page.locator(f'[data-lane="{stage}"]')


def test_from_a_failure_to_a_released_fix_and_back(serve, repo):
    original = repo.read(SKILL)
    page = serve(repo)
    page.keyboard.press("b")
    page.get_by_role("link", name="Log an issue").click()
    page.get_by_label("What went wrong").fill("03/04 被读成三月四日")
    page.reload()
    page.get_by_label("Severity").select_option("high")
    page.get_by_role("button", name="Log as a new issue").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("03/04 被读成三月四日")

    page.keyboard.press("b")
    page.locator(".ticket.top").drag_to(lane(page, "has-eval"))
    page.get_by_label("Contains", exact=True).fill("Ask which comes first")
    expect(page.locator("#preview")).to_contain_text('"issue"')
    page.get_by_role("button", name="Commit to main").dblclick()
    expect(page.locator("#cases")).to_contain_text("It fails today")

    page.get_by_role("link", name="Start a round").click()
    expect(page.get_by_label("Target eval")).to_have_value("dates-001")
    page.get_by_label("Change, as").fill("Ask about ambiguous dates")
    page.get_by_label("Dimension").select_option("3")
    page.get_by_label("Roll back if").fill("It asks too often")
    page.get_by_label("Text").fill(repo.edited(3, "Ask which comes first, day or month."))
    page.reload()
    expect(page.locator("#outlook .mark").first).to_contain_text("Pass")
    page.get_by_role("button", name="Submit for review").click()
    expect(page.locator("#gate")).to_contain_text("Fixed 1")

    page.keyboard.press("b")
    lane(page, "in-review").get_by_role("link", name="Round").click()
    page.get_by_label("Lesson").fill("Never guess the order")
    page.get_by_role("button", name="Keep").click()
    expect(page.locator(".toasts")).to_contain_text("dates 1.0.1")
    assert "Ask about ambiguous dates" in repo.read(CHANGELOG)
    assert "Never guess" in repo.read(f"{FOLDER}/LEARNINGS.md")

    page.keyboard.press("b")
    lane(page, "fixed").get_by_role("link", name="Round").click()
    page.get_by_label("Reason").fill("It asks too often")
    page.get_by_role("button", name="Revert").click()
    expect(page.locator(".toasts")).to_contain_text("Reverted")
    page.keyboard.press("b")
    lane(page, "has-eval").locator("[data-item]").click()
    expect(page.locator("#rounds")).to_contain_text("It asks too often")
    expect(page.locator("#cases")).to_contain_text("It fails today")
    assert (repo.read(SKILL), repo.status) == (original.replace("1.0.0", "1.0.2"), "")
    assert repo.json(f"{FOLDER}/evolution-hypothesis.json")["revert_reason"] == "It asks too often"


def test_moves_by_key_and_drag_survive_a_restart(serve, repo):
    before = repo.commit("issues", {ISSUES: "".join(issue(f"n{number}") for number in range(30))})
    page = serve(repo)
    page.goto(page.url + "issues/")
    page.locator(".ticket", has_text="n1").first.drag_to(lane(page, "wontfix"))
    expect(page.locator("#count-wontfix")).to_have_text("1")
    page.get_by_role("link", name="n0", exact=True).focus()
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("5")
    expect(page.locator("#count-fixed")).to_have_text("1")
    expect(lane(page, "fixed").locator("[data-item]")).to_be_focused()
    page.keyboard.press("ArrowLeft")
    expect(lane(page, "open").locator("[data-item]").first).to_be_focused()
    lane(page, "open").locator(".tickets").evaluate("cards => cards.scrollTo(0, 9999)")
    expect(lane(page, "open").get_by_role("link", name="n12", exact=True)).to_have_count(1)
    for name in ("n3", "n4"):
        page.get_by_role("link", name=name, exact=True).focus()
        page.keyboard.press("x")
    page.keyboard.press("2")
    expect(page.locator("#count-triaged")).to_have_text("2")
    page.close()
    serve.processes[0].kill()
    page = serve(repo)
    page.goto(page.url + "issues/")
    page.get_by_role("button", name="Publish").click()
    wait_until(lambda: repo.head != before)
    assert [each["status"] for each in repo.issues()[:3]] == ["fixed", "wontfix", "open"]
