import threading

import pytest
from playwright.sync_api import expect

from tests.model_server import edit, sensible
from tests.support import EVALS, FOLDER, ISSUES, SKILL, finish, issue, start, wait_until


def heading(page):
    return page.get_by_role("heading", level=1)


def begin(page, **fields):
    page.goto(page.url + "runs/new/")
    for label, text in fields.items():
        page.get_by_label(label.replace("_", " ")).fill(text)
    expect(page.locator("#estimate")).to_contain_text("tokens")
    page.get_by_role("button", name="Measure the baseline").click()
    expect(heading(page)).to_have_text("Waiting for you to confirm")


def test_a_run_goes_through_all_three_checkpoints(model, serve, repo):
    head = repo.head
    page = serve(repo)
    begin(page, In_words="Make it clearer")
    run_url = page.url
    expect(page.get_by_label("Criteria for a judge")).to_have_value("Steps are improved")
    assert (repo.head, any(prompt.startswith("You diagnose") for prompt in model.prompts)) == (
        head,
        False,
    )
    page.get_by_label("Drafted test prompt").fill("转换 3/4")
    page.get_by_role("button", name="Confirm, and make rounds").click()

    expect(heading(page)).to_have_text("Waiting for your decisions")
    expect(page.locator("main")).to_contain_text("The goal is reached.")
    assert (repo.json(EVALS)["evals"][0]["prompt"], "is improved" in repo.read(SKILL)) == (
        "转换 3/4",
        False,
    )
    page.get_by_role("link", name="Keep the stack of 2").click()
    page.get_by_role("button", name="Keep selected").click()
    expect(page.locator(".toasts")).to_contain_text("Kept 2 rounds")

    page.goto(run_url)
    expect(heading(page)).to_have_text("Waiting for you to sign off")
    expect(page.get_by_alt_text("Result card")).to_be_visible()
    page.get_by_label("Save a sharper goal").check()
    page.get_by_role("button", name="Sign off").click()
    expect(heading(page)).to_have_text("Finished")
    wait_until(lambda: "Sharper" in repo.git("show", f"HEAD:{FOLDER}/references/goals/goal.json"))
    assert repo.read(SKILL).count("is improved") == 2


@pytest.mark.parametrize("role", ["You write the exact edits", "You compare"])
def test_a_killed_server_resumes_the_run_and_pays_for_nothing_twice(model, serve, repo, role):
    reached, killed = threading.Event(), threading.Event()

    def answer(prompt):
        if prompt.startswith(role) and not reached.is_set():
            reached.set()
            killed.wait(30)
        return sensible(prompt)

    model.answer = answer
    page = serve(repo)
    begin(page, Rounds_for_each_skill="1")
    page.get_by_role("button", name="Confirm, and make rounds").click()
    wait_until(lambda: page.context.cookies() and reached.is_set())
    page.close()
    serve.processes[0].kill()
    killed.set()
    expect(serve(repo).locator(".item")).to_contain_text("Advice: keep")
    paid = [
        sum(prompt.startswith(start) for prompt in model.prompts) - (start == role)
        for start in ("You diagnose", "You write the exact edits", "You compare")
    ]
    assert (paid, len(finish(start("rounds", repo)).ok()["rounds"])) == ([1, 1, 6], 1)


def test_pause_resume_a_rewrite_and_cancel(model, serve, repo):
    go_on = threading.Event()

    def answer(prompt):
        if prompt.startswith("You rewrite"):
            return edit("", repo.read(SKILL).replace("its part.", "its part.\nIt says so."))
        return (
            go_on.wait(30) and edit("nowhere", "x")
            if prompt.startswith("You write the exact")
            else sensible(prompt)
        )

    model.answer = answer
    page = serve(repo)
    begin(page)
    page.get_by_role("button", name="Confirm, and make rounds").click()
    page.get_by_role("button", name="Pause").click()
    expect(heading(page)).to_have_text("Paused")
    go_on.set()
    page.get_by_role("button", name="Resume").click()
    page.get_by_role("button", name="Try one full rewrite").click()
    expect(page.get_by_role("link", name="Review 1 round")).to_be_visible()
    page.get_by_role("button", name="Cancel the run").click()
    expect(heading(page)).to_have_text("Cancelled")


def test_propose_a_fix_makes_one_round_for_the_issue(model, serve, repo):
    repo.commit("issue", {ISSUES: issue("It guesses")})
    page = serve(repo)
    page.get_by_role("link", name="It guesses").click()
    page.get_by_role("button", name="Propose a fix").click()
    page.get_by_role("link", name="Review 1 round").click()
    expect(page.locator("#hypothesis")).to_contain_text("Issue: It guesses")
