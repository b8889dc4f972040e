import threading

from playwright.sync_api import expect

from tests.browser.test_reviewing import open_round
from tests.model_server import sensible, side_with, verdict
from tests.support import SKILL, finish, start, wait_until


def test_votes_arrive_one_by_one_and_are_kept_on_record(model, serve, repo):
    commit = repo.commit("edit", {SKILL: repo.edited(3, "Step 3 stops when it fails.")})
    go_on = threading.Event()
    quoting = lambda prompt: verdict(side_with(prompt, "stops"), quotes=["Step 18 does its part."])  # noqa: E731
    model.script = [quoting, lambda prompt: go_on.wait(30) and sensible(prompt)]
    page = serve(repo)
    open_round(page, "edit")
    page.get_by_label("Reason").fill("Typed meanwhile")
    page.get_by_role("button", name="Ask the judges").click()
    expect(page.locator(".ballot")).to_have_count(1)
    expect(page.locator("#votes")).to_contain_text("No advice")
    go_on.set()
    expect(page.locator("#votes")).to_contain_text("Advice: keep")
    page.locator(".quote").first.click()
    expect(page.locator(".line.shown")).to_contain_text("Step 18 does its part.")

    page.get_by_label("Model").fill("claude-opus-5-6")
    page.get_by_role("button", name="Add a judge").click()
    expect(page.locator(".ballot")).to_have_count(8)
    expect(page.locator("#votes")).to_contain_text("Advice: keep")
    expect(page.locator("[value=keep]")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Keep").click()
    expect(page.locator(".toasts")).to_contain_text("Kept")
    (decision,) = repo.record(finish(start("keep", repo, commit)).ok())["decisions"]
    assert (decision["reason"], decision["panel"]["votes"][-1]["model"]) == (
        "Typed meanwhile",
        "claude-opus-5-6",
    )


def test_a_killed_server_resumes_without_paying_twice(model, serve, repo):
    repo.commit("edit", {SKILL: repo.edited(3, "Step 3 stops when it fails.")})
    killed = threading.Event()
    model.script = [sensible] * 3 + [lambda prompt: killed.wait(30) and sensible(prompt)]
    page = serve(repo)
    open_round(page, "edit")
    page.keyboard.press("p")
    wait_until(lambda: page.context.cookies() and len(model.requests) == 4)
    page.close()
    serve.processes[0].kill()
    killed.set()
    expect(serve(repo).get_by_text("Advice: keep").last).to_be_visible()
    assert len(model.requests) == 7


def test_settings_scoring_and_automatic_judging(model, serve, repo):
    page = serve(repo)
    root = page.url
    page.goto(root + "settings/models/")
    page.get_by_role("button", name="Check the saved connection").click()
    expect(page.locator("#check")).to_contain_text("The connection works")
    page.get_by_label("Judge new rounds automatically").check()
    page.get_by_role("button", name="Save", exact=True).click()
    page.goto(root + "skills/1/")
    page.get_by_role("button", name="Score with a model").click()
    expect(page.locator(".radar .legend")).to_contain_text("Current, model")
    page.goto(root)
    repo.commit("edit", {SKILL: repo.edited(3, "Step 3 stops when it fails.")})
    expect(page.locator(".item")).to_contain_text("Advice: keep")
