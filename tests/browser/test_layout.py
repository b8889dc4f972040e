BUSY = """() => {
  document.querySelector(".switcher summary").textContent = "a-repository-with-a-very-long-name";
  document.querySelector("#status").innerHTML = "Reading commits <progress></progress>";
}"""
OVERFLOW = "element => element.scrollWidth - element.clientWidth"


def test_a_small_laptop_shows_the_bar_on_one_line_and_the_whole_board(demo):
    page, _ = demo
    page.set_viewport_size({"width": 1100, "height": 800})
    page.get_by_role("link", name="Issues").click()
    assert page.locator(".board").evaluate(OVERFLOW) == 0
    bar = page.locator(".bar")
    height = bar.bounding_box()["height"]
    page.evaluate(BUSY)
    assert (bar.bounding_box()["height"], bar.evaluate(OVERFLOW)) == (height, 0)
