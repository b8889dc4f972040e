import time

from playwright.sync_api import expect

from tests.support import SKILL, wait_until


def open_round(page, title):
    page.get_by_role("link", name=title).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(title)


def test_keep_one_round_and_revert_another_by_keyboard(demo):
    page, repo = demo
    start = repo.head
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("#changes ins", has_text="可以")).to_be_visible()
    expect(page.locator("#votes")).to_contain_text("Sample votes")
    for part in ("#changes .change", "#votes", "[value=keep]", "[value=revert]"):
        expect(page.locator(part).first).to_be_in_viewport(ratio=1)

    page.keyboard.press("e")
    page.keyboard.insert_text("保密条款不能跳过")
    page.keyboard.type(" really, and j")
    page.reload()
    expect(page.get_by_label("Reason")).to_have_value("保密条款不能跳过 really, and j")
    assert repo.head == start
    page.keyboard.press("r")
    expect(page.get_by_role("heading", level=1)).to_have_text("Give every day in UTC")
    page.keyboard.press("j")
    expect(page.get_by_role("heading", level=1)).to_have_text("增加反例清单")
    assert "禁止跳过" in repo.read("skills/contract-review/SKILL.md")
    assert "保密条款不能跳过" in repo.read("skills/contract-review/CHANGELOG.md")
    assert (
        repo.json("skills/contract-review/.skill-meta.json")["last_review"]["decision"] == "revert"
    )

    page.keyboard.press("j")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Apply migrations")
    page.keyboard.press("k")
    expect(page.get_by_role("heading", level=1)).to_have_text("增加反例清单")
    page.wait_for_load_state()
    page.keyboard.press("3")
    page.keyboard.press("v")
    expect(page.locator("[data-verdict=keep]")).to_contain_text("Release meeting-minutes 0.4.0")
    page.keyboard.press("a")
    expect(page.locator(".toasts")).to_contain_text("meeting-minutes 0.4.0")
    assert "version: 0.4.0" in repo.read("skills/meeting-minutes/SKILL.md")
    assert "## v0.4.0\n\n- 增加反例清单" in repo.read("skills/meeting-minutes/CHANGELOG.md")
    assert repo.json("skills/meeting-minutes/.skill-meta.json")["version"] == "0.4.0"
    assert (len(repo.subjects_since(start)), repo.status) == (3, "")


def test_a_conflict_is_edited_and_landed(demo):
    page, repo = demo
    open_round(page, "Name the groups")
    page.get_by_role("link", name="Revert…").click()
    page.get_by_role("button", name="Land the revert").wait_for()
    for key in "jjx":
        page.keyboard.press(key)
    expect(page.get_by_role("radio", name="As it is now")).to_be_checked()
    page.keyboard.press("1")
    expect(page.get_by_role("radio", name="As it was before")).to_be_checked()
    page.keyboard.press("3")
    expect(page.get_by_role("textbox", name="Edit it")).to_be_focused()
    page.get_by_role("textbox", name="Edit it").fill("3. Put `Breaking` changes first.")
    page.get_by_label("Reason").fill("Too rigid")
    page.reload()
    page.get_by_role("button", name="Land the revert").click()
    expect(page.locator(".toasts")).to_contain_text("Reverted")
    text = repo.read("skills/release-notes/SKILL.md")
    assert "3. Put `Breaking` changes first.\n4. Write" in text
    assert "You might want to" in text


def test_later_rounds_are_reverted_with_it(demo):
    page, repo = demo
    open_round(page, "Name the groups")
    page.get_by_role("link", name="Revert…").click()
    page.get_by_label("Reason").fill("Start again")
    page.get_by_role("button", name="Revert both rounds").click()
    expect(page.locator(".toasts")).to_contain_text("Reverted 2 rounds")
    assert "groups as appropriate" in repo.read("skills/release-notes/SKILL.md")


def test_keep_together_then_dismiss_in_bulk(demo):
    page, repo = demo
    page.get_by_role("link", name="Keep 2 together").click()
    page.get_by_text("Read their changes").click()
    page.locator("details .file .fold").first.click()
    expect(page.locator("details .file").first).to_contain_text("description:")
    page.get_by_label("Reason").fill("Both read well")
    expect(page.locator("#writes")).to_contain_text("Both read well")
    page.get_by_role("button", name="Keep selected").click()
    expect(page.locator(".toasts")).to_contain_text("Kept 2 rounds")
    assert repo.read("skills/release-notes/CHANGELOG.md").count("Both read well") == 2
    head = repo.head
    page.get_by_role("link", name="Inbox").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("6 rounds need you")
    for key in "jxjxd":
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text("4 rounds need you")
    page.keyboard.press("z")
    expect(page.get_by_role("heading", level=1)).to_have_text("6 rounds need you")
    assert repo.head == head


def test_search_lives_in_the_url_and_back_works(demo):
    page, _ = demo
    page.keyboard.press("/")
    page.keyboard.insert_text("合同")
    expect(page.locator("[data-item]")).to_have_count(1)
    open_round(page, "精简小额合同的审查")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("合同")
    expect(page.locator("[data-item]")).to_have_count(1)


def test_the_weakest_skill_shows_its_radar_and_findings(demo):
    page, _ = demo
    assert page.evaluate("typeof Plotly") == "undefined"
    page.keyboard.press("l")
    page.locator("tr.skill a").first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Name Ideas")
    expect(page.locator(".radar .angularaxistick")).to_have_count(9)
    expect(page.locator(".radar .point")).to_have_count(9)  # eight scores, and the first again
    page.locator(".finding a").first.click()
    expect(page.locator(".line:target")).to_contain_text("Try to be creative")


def test_new_commits_appear_and_a_refusal_keeps_the_reviewer_in_place(serve, repo):
    page = serve(repo)
    commit = repo.round(3)
    open_round(page, "edit 3")
    repo.write({SKILL: "unsaved"})
    page.get_by_role("button", name="Keep").dblclick()
    expect(page.get_by_role("alert")).to_contain_text("uncommitted work")
    repo.git("restore", SKILL)
    page.get_by_role("button", name="Keep").dblclick()
    expect(page.get_by_role("heading", level=1)).to_have_text("Nothing needs you")
    assert repo.subjects_since(commit) == ["Release dates 1.0.1"]


def test_a_slow_next_page_is_asked_for_once(demo):
    page, _ = demo
    open_round(page, "增加反例清单")
    held = []
    page.route("**/rounds/*/?view=waiting", lambda route: held.append(route))
    page.keyboard.press("a")
    wait_until(lambda: page.context.cookies() and held)  # the call lets Playwright deliver events
    time.sleep(0.5)
    page.context.cookies()
    assert len(held) == 1
    held[0].continue_()
    expect(page.locator(".toasts p")).to_have_count(1)


def test_a_slow_double_click_does_not_reach_the_next_round(demo):
    page, _ = demo
    page.clock.set_fixed_time("2027-01-01T00:00:00")
    open_round(page, "Give every day in UTC")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("增加反例清单")
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.post_data))
    page.clock.set_fixed_time("2027-01-01T00:00:00.5")
    page.get_by_role("button", name="Dismiss").click()
    page.clock.set_fixed_time("2027-01-01T00:00:02")
    page.get_by_role("button", name="Keep").click()
    expect(page.locator(".toasts")).to_contain_text("Kept")
    assert len(posts) == 1


def test_going_against_the_advice_asks_for_a_reason(demo):
    page, repo = demo
    start = repo.head
    open_round(page, "增加反例清单")
    page.keyboard.press("r")
    expect(page.get_by_role("alert")).to_contain_text("Give a reason")
    expect(page.get_by_label("Reason")).to_be_focused()
    assert repo.head == start
