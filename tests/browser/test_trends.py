import struct

from playwright.sync_api import expect

from tests.support import SKILL, log, log_row

NOTE = "</script><b>粗</b> {{ x }}"


def test_points_open_their_rounds_and_the_card_downloads(demo):
    page, _ = demo
    page.keyboard.press("t")
    page.wait_for_url("**/trends/")
    page.get_by_label("Skills", exact=True).fill("reconcile-invoices")
    for _ in range(40):  # until the rounds have been scored
        page.get_by_role("button", name="Show").click()
        page.wait_for_load_state()
        page.wait_for_timeout(300)
        if page.locator("#ratchet .point").count() == 4:
            break
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as an image").click()
    image = download.value.path().read_bytes()
    assert (struct.unpack(">II", image[16:24]), len(image) > 60_000) == ((2400, 1260), True)
    page.locator("#ratchet .point").last.click(force=True)
    expect(page.get_by_role("heading", level=1)).to_contain_text("Stop before marking")


def test_the_exported_file_works_offline_and_shows_text_as_typed(serve, repo, browser, tmp_path):
    commit = repo.commit(NOTE, {SKILL: repo.edited(1, "New.")})
    repo.commit("log", {"results.tsv": log(log_row(commit, "81", mode="dry_run"))})
    page = serve(repo)
    page.goto(page.url + "trends/")
    with page.expect_download() as download:
        page.get_by_role("link", name="HTML").click()
    download.value.save_as(tmp_path / "report.html")
    with browser.new_context(offline=True) as context:
        offline, complaints = context.new_page(), []
        offline.on("console", lambda message: complaints.append(message.text))
        offline.on("pageerror", lambda error: complaints.append(error))
        offline.goto((tmp_path / "report.html").as_uri())
        expect(offline.locator("#ratchet .legend")).to_contain_text("Imported, dry run")
        offline.locator("#ratchet .point").last.hover(force=True)
        expect(offline.locator("#ratchet .hovertext")).to_contain_text(NOTE)
        expect(offline.locator("#table-scores")).to_contain_text(NOTE)
        assert complaints == []
