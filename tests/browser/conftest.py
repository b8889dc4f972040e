import json
import os
import shutil
from functools import partial

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import Repo, start

# The headless shell is the same engine without a window's own pages, and takes under half the time.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")

expect.set_options(timeout=20_000)


# Not for the whole session: Django refuses to query while Playwright's event loop runs.
@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("SKILLREVIEW_SKIP_NOTHING") else pytest.skip
        give_up("Browser tests need Chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def _press_when_loaded(page, press, key):
    """A click waits for its target, but a key would go to a page that is half drawn."""
    page.wait_for_load_state("domcontentloaded")
    press(key)


@pytest.fixture
def serve(browser, home):
    """Starts the real server and signs in. Any console error or foreign request fails the test."""
    servers, complaints = [], []
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    context.set_default_timeout(20_000)
    context.on(
        "console", lambda message: message.type == "error" and complaints.append(message.text)
    )
    context.on("requestfailed", lambda request: print(request.url, request.failure))
    context.on("weberror", lambda error: complaints.append(error.error))
    context.on(
        "request", lambda r: r.url.startswith("http://127.0.0.1:") or complaints.append(r.url)
    )

    def serve(*arguments):
        servers.append(start("serve", *arguments, "--port", "0", "--no-browser"))
        page = context.new_page()
        page.keyboard.press = partial(_press_when_loaded, page, page.keyboard.press)
        page.goto(json.loads(servers[-1].stdout.readline())["link"])
        page.get_by_role("search").wait_for()
        return page

    serve.processes = servers
    yield serve
    context.close()
    for server in servers:
        server.terminate()
        server.communicate()
    assert complaints == []


@pytest.fixture
def demo(serve, home):
    return serve("--demo"), Repo(home / "demo")
