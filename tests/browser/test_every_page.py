"""Every page, full and empty, in both themes, widths and languages."""

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests.support import Repo

ANY = [
    "",
    "issues/",
    "issues/new/",
    "library/",
    "health/",
    "health/routing/",
    "health/hand-offs/",
    "health/uses/",
    "runs/",
    "runs/new/",
    "trends/",
    "usage/",
    "search/?q=e",
]
SETTINGS = [
    f"settings/{page}"
    for page in ("", "people/", "connections/", "models/", "rubric/", "jobs/", "audit-log/")
]
FULL = [
    "issues/1/",
    "health/pair/?a=skills/changelog-writer&b=skills/release-notes",
    "skills/8/release/",
    "skills/7/case/edit/",
    *(
        f"skills/7/{page}"
        for page in (
            "",
            "edit/",
            "retire/",
            "?tab=evals",
            "?tab=history",
            "?tab=health",
            "?tab=source",
        )
    ),
]
SERIOUS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(found => ["serious", "critical"].includes(found.impact))
    .map(found => `${found.id}: ${found.nodes[0].html.slice(0, 150)}`)"""


def faults(page, urls):
    found = []
    for url in urls:
        assert page.goto(url).ok, url
        page.evaluate(AXE_SCRIPT)
        found += [f"{url} {fault}" for fault in page.evaluate(SERIOUS)]
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            found.append(f"{url} is too wide")
    return found


@pytest.mark.parametrize(
    ("theme", "width", "language"), [("light", 1440, "en"), ("dark", 390, "zh-hans")]
)
def test_no_page_has_a_serious_fault_or_is_too_wide(demo, theme, width, language):
    page, _ = demo
    root = page.url
    rounds = [
        page.get_by_role("link", name=name).evaluate("link => link.href")
        for name in ("Name the groups", "精简小额")
    ]
    page.locator(".account summary").click()
    page.locator(f"[name=language][value={language}]").click()
    expect(page.locator("html")).to_have_attribute("lang", language)
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 900})
    urls = [
        *(root + path for path in ANY + SETTINGS + FULL),
        *rounds,
        rounds[0].partition("?")[0] + "conflict/",
    ]
    assert faults(page, urls) == []


def test_nor_has_an_empty_one(serve, tmp_path):
    repo = Repo.create(tmp_path / "empty")
    repo.commit("Start", {"README.md": "Nothing yet\n"})
    page = serve(repo)
    root = page.url
    assert faults(page, [*(root + path for path in ANY), root.partition("/r/")[0] + "/add/"]) == []


def test_anything_can_be_found_from_any_page_by_keyboard(demo):
    page, _ = demo
    for words, arrows, title in [
        ("local-d", 0, "local-dates"),
        ("反例", 1, "增加反例清单"),
        ("deposit bal", 1, "A deposit and its balance"),
    ]:
        page.keyboard.press("f")
        page.keyboard.insert_text(words)
        expect(page.locator("#found a").first).to_contain_text(title)
        for key in [*["ArrowDown"] * arrows, "Enter"]:
            page.keyboard.press(key)
        expect(page.get_by_role("heading", level=1)).to_contain_text(title)
