from playwright.sync_api import expect

from tests.browser.test_reviewing import open_round
from tests.support import EVALS, FOLDER, SKILL, evals


def test_no_reason_overrides_a_blocked_keep(demo):
    page, repo = demo
    head = repo.head
    expect(page.locator(".item", has_text="精简小额合同的审查")).to_contain_text("Blocked")
    open_round(page, "精简小额合同的审查")
    page.get_by_label("Reason").fill("The judges like it")
    expect(page.locator("[value=keep]")).to_be_disabled()
    expect(page.get_by_label("Version step")).to_be_hidden()
    for key in ("Escape", "a"):
        page.keyboard.press(key)
    expect(page.locator(".toasts")).to_contain_text("The gate blocks keep")
    page.get_by_role("button", name="See the cases").click()
    first = page.locator(".case").first
    expect(first).to_contain_text("Broken")
    expect(first.locator("[data-side=before]")).to_contain_text("Pass")
    expect(first.locator("[data-side=after]")).to_contain_text("Fail")
    page.locator("[value=keep]").evaluate("button => { button.disabled = false; button.click() }")
    expect(page.locator("#outcome")).to_contain_text("The gate blocks keep")
    assert repo.head == head


def test_a_newcomer_sees_a_round_fix_a_case_and_keeps_it(sandboxed, demo):
    page, repo = demo
    open_round(page, "Stop before marking a payment as a duplicate")
    expect(page.locator("#gate")).to_contain_text("Fixed 1")
    expect(page.locator(".concern")).to_contain_text("wait for scripts")
    page.keyboard.press("4")
    page.get_by_role("button", name="Allow scripts").click()
    expect(page.locator("#gate")).to_contain_text("Passing 2")
    page.get_by_label("mark the skill beta").check()
    page.get_by_role("button", name="Keep").click()
    expect(page.locator(".toasts")).to_contain_text("Kept")
    meta = repo.json("skills/reconcile-invoices/.skill-meta.json")
    assert (meta["maturity"], meta["baseline"]["regression_pass_rate"]) == ("beta", 1)


def test_grading_and_acknowledging_by_keyboard(serve, repo):
    repo.commit(
        "cases",
        {
            EVALS: evals({"id": "a", "fixture": "evals/a.md", "expected": "ISO"}),
            f"{FOLDER}/evals/a.md": "3/4",
        },
    )
    repo.commit("edit", {SKILL: repo.edited(1, "ISO."), f"{FOLDER}/evals/a.md": "2026-04-03"})
    page = serve(repo)
    open_round(page, "edit")
    page.keyboard.press("4")
    expect(page.get_by_role("link", name="Grade 2 by hand")).to_be_visible()
    page.keyboard.press("g")
    for left in ("2 outputs left", "1 output left"):
        page.get_by_text(left).wait_for()
        page.keyboard.press("y" if "2026" in page.locator("pre").inner_text() else "n")
    expect(page.locator("#gate")).to_contain_text("Fixed 1")
    expect(page.get_by_role("button", name="Run the free cases")).to_be_visible()
    page.keyboard.press("c")
    page.keyboard.press("a")
    expect(page.locator(".toasts")).to_contain_text("Kept")


def test_running_with_a_model_and_saving_the_output_as_a_fixture(model, serve, repo):
    repo.commit(
        "cases",
        {
            EVALS: evals({"id": "a", "prompt": "Go", "expected": "Says HELLO"}),
            SKILL: repo.edited(1, "Say: HELLO"),
        },
    )
    page = serve(repo)
    page.goto(page.url + "skills/1/?tab=evals")
    page.get_by_role("button", name="Measure the lift").click()
    expect(page.locator("#lift")).to_contain_text("1 pass with the skill and 0 without")
    expect(page.locator("main")).to_contain_text("of 100 measured")
    page.locator("[data-item]").click()
    page.get_by_role("link", name="Save as the fixture").click()
    page.get_by_label("Contains", exact=True).fill("HELLO")
    page.reload()
    expect(page.locator("#preview")).to_contain_text("Contains “HELLO”")
    page.get_by_role("button", name="Commit to main").click()
    expect(page.locator("[data-side]")).to_contain_text("stored fixture")
    expect(page.locator("[data-side] .tag").first).to_have_text("Pass")
    assert (repo.read(f"{FOLDER}/evals/fixtures/a.md"), len(model.requests)) == ("HELLO", 4)
