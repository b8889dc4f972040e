from playwright.sync_api import expect

from tests.support import SKILL, log, log_row


def test_ctrl_enter_repeats_a_verdict_but_never_chooses_one(demo):
    page, repo = demo
    start, decisions = repo.head, []
    page.on("request", lambda request: "/decide/" in request.url and decisions.append(request))
    page.get_by_role("link", name="增加反例清单").click()
    page.get_by_label("Reason").focus()
    page.keyboard.press("Control+Enter")
    page.keyboard.press("r")
    expect(page.get_by_text("Then press Ctrl+Enter.")).to_be_visible()
    assert (len(decisions), repo.head) == (1, start)

    page.keyboard.type("Too long")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".toasts")).to_contain_text("Reverted")
    assert "Too long" in repo.read("skills/meeting-minutes/CHANGELOG.md")


def test_ctrl_enter_repeats_the_revert_of_all_and_not_the_choice_beside_it(serve, repo):
    original = repo.read(SKILL)
    edits = {text: repo.edited(5, text) for text in ("Retry 99 times.", "Retry 9 times.")}
    _, second = (repo.commit(text, {SKILL: edited}) for text, edited in edits.items())
    repo.write({"results.tsv": log(log_row(second[:7]))})
    page = serve(repo)
    page.get_by_role("link", name="Retry 99 times.").focus()
    page.keyboard.press("Shift+X")
    expect(page.locator("[name=round]:checked")).to_have_count(2)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Revert…").click()
    page.get_by_role("heading", name="Later edits overlap").wait_for()
    page.keyboard.press("r")
    expect(page.locator(".toasts")).to_contain_text("Choose for this place first")
    page.keyboard.press("x")
    expect(page.get_by_role("radio", name="As it was before")).to_be_checked()
    page.keyboard.press("w")
    expect(page.get_by_text("Then press Ctrl+Enter.")).to_be_visible()
    page.keyboard.type("Both")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".toasts")).to_contain_text("Reverted 2 rounds")
    assert repo.read(SKILL) == original


def test_a_skill_is_found_and_its_issue_logged_without_waiting_or_pointing(demo):
    page, _ = demo
    title = page.get_by_role("heading", level=1)
    page.keyboard.press("f")
    page.keyboard.insert_text("weekly-report")
    page.keyboard.press("Enter")
    expect(title).to_contain_text("weekly-report")

    page.keyboard.press("n")
    expect(page.get_by_label("What went wrong")).to_be_focused()
    page.keyboard.type("It skips Friday")
    page.keyboard.press("Control+Enter")
    expect(title).to_have_text("It skips Friday")


def test_the_down_arrow_goes_from_a_search_to_its_first_row(demo):
    page, _ = demo
    page.keyboard.press("l")
    expect(page.get_by_role("heading", level=1)).to_have_text("What to fix next")
    page.keyboard.press("/")
    page.keyboard.insert_text("weekly-report")
    expect(page.locator("tr.skill")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("link", name="weekly-report")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("weekly-report")
    page.go_back()
    expect(page.get_by_role("link", name="weekly-report")).to_be_focused()


def test_the_selection_bar_counts_and_never_covers_the_row_in_focus(demo):
    page, _ = demo
    for count in range(1, 9):
        for key in "jx":
            page.keyboard.press(key)
        expect(page.locator("#selected")).to_have_text(str(count))
        row, bar = (page.locator(each).bounding_box() for each in (":focus", ".bulk"))
        assert row["y"] + row["height"] < bar["y"]


def test_ticks_outlast_a_look_at_a_round_and_nothing_else(demo):
    page, _ = demo
    for way, place, count in ((["Enter"], "#state", 2), (["l"], "#library", 0)):
        for key in [*"jxjx" * bool(count), *way]:
            page.keyboard.press(key)
        page.locator(place).wait_for()
        page.keyboard.press("i")
        page.locator("#results").wait_for()
        expect(page.locator("[name=round]:checked")).to_have_count(count)


def test_an_unticked_round_stays_so_after_a_look_at_another(serve, repo):
    for step in (2, 8, 14):
        repo.round(step)
    page = serve(repo)
    page.get_by_role("link", name="Keep 3 together").click()
    page.get_by_role("checkbox", name="edit 8").uncheck()
    page.get_by_role("link", name="edit 14").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("edit 14")
    page.keyboard.press("q")
    expect(page.locator("[type=checkbox][name=round]:checked")).to_have_count(2)
    expect(page.get_by_role("checkbox", name="edit 8")).not_to_be_checked()


def test_keep_right_after_an_untick_does_not_wait_for_that_rounds_red_line(serve, repo):
    repo.round(2)
    repo.commit("filler", {SKILL: repo.read(SKILL) + "More.\n" * 60})
    page = serve(repo)
    page.get_by_role("link", name="Keep 2 together").click()
    page.get_by_role("checkbox", name="filler", exact=True).focus()
    page.keyboard.type("xa")
    expect(page.locator(".toasts")).to_contain_text("Kept “edit 2”")


def test_the_inbox_opens_at_the_round_that_was_left(serve, repo):
    for step in (2, 8, 14):
        repo.round(step)
    page = serve(repo)
    page.goto(page.url + "?q=edit")
    page.get_by_role("link", name="edit 2").click()
    page.keyboard.press("j")
    expect(page.get_by_role("heading", level=1)).to_have_text("edit 8")
    page.keyboard.press("i")
    expect(page.get_by_role("link", name="edit 8")).to_be_focused()
    expect(page.get_by_role("searchbox")).to_have_value("edit")
    page.keyboard.press("*")
    expect(page.locator("#selected")).to_have_text("3")


def test_number_keys_answer_each_conflict_in_turn(serve, repo):
    both = repo.edited(2, "Two.").replace("Step 15 does its part.", "Fifteen.")
    repo.commit("first", {SKILL: both})
    repo.commit("second", {SKILL: both.replace("Two.", "Deux.").replace("Fifteen.", "Quinze.")})
    page = serve(repo)
    page.get_by_role("link", name="first").click()
    page.get_by_role("link", name="Revert…").click()
    page.get_by_role("button", name="Land the revert").wait_for()
    for key in "2r":
        page.keyboard.press(key)
    expect(page.locator(".toasts")).to_contain_text("Choose for this place first")
    for key in "1r":
        page.keyboard.press(key)
    expect(page.locator(".toasts")).to_contain_text("Reverted")
    assert "Deux." in repo.read(SKILL) and "Step 15 does its part." in repo.read(SKILL)
