"""The page in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.slow

SCREENS = [("screen", 320), ("screen", 390), ("screen", 1280), ("print", 673)]  # A4, less margins

CLIPPED = """() => [...document.querySelectorAll('body, body *')].filter(element => {
    const box = element.getBoundingClientRect(), parent = element.parentElement;
    const room = element.tagName == 'TABLE' && getComputedStyle(parent).display == 'grid'
        ? parseFloat(getComputedStyle(parent).gridTemplateColumns) : Infinity;
    return box.left < 0 || box.right > document.documentElement.clientWidth + 0.5
        || box.width > room + 1
        || element.clientWidth > 0 && element.scrollWidth > element.clientWidth + 1;
}).map(element => element.outerHTML.slice(0, 120))"""

CLIPPED_TEXT = """sources => sources.flatMap(source => {
    const file = new DOMParser().parseFromString(source, 'image/svg+xml').documentElement;
    document.body.replaceChildren(file);
    const frame = file.getBoundingClientRect();
    if (file.tagName != 'svg' || file.querySelector('script, parsererror')) return [source];
    return [...file.querySelectorAll('text')].filter(text => {
        const box = text.getBoundingClientRect();
        return box.left < frame.left - 1 || box.right > frame.right + 1
            || box.top < frame.top - 1 || box.bottom > frame.bottom + 1;
    }).map(text => text.textContent);
})"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    assert chromium, "CI must install Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(300_000)
        yield page


@pytest.mark.parametrize(
    "size",
    [
        "smallest",
        "usual",
        "mixture",
        pytest.param("largest", marks=pytest.mark.xdist_group("largest")),
    ],
)
def test_the_page_is_whole_offline_on_any_screen(page, request, size, hostile):
    out = request.getfixturevalue(size)
    address = (out / "report.html").as_uri()
    events = []
    page.on("request", lambda sent: sent.url.startswith("data:") or events.append(sent.url))
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.goto(address)
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    for media, width in SCREENS:
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate(CLIPPED) == [], (media, width)
        assert page.evaluate("[...document.images].every(i => i.naturalWidth && i.width > 200)")
    assert events == [address]
    links = page.eval_on_selector_all("a", "links => links.map(a => a.getAttribute('href'))")
    assert all(page.locator(link).count() == 1 for link in links)
    figures = sorted((out / "figures").glob("*.svg"))
    assert page.locator("img").count() == len(figures)
    if size == "largest":
        assert page.locator("script, b").count() == 0
        for name in (*hostile[:4], "Inputs, standardised: <b>a</b> and =b", "(@no is 1)"):
            assert name in page.inner_text("#details")

    page.goto("about:blank")
    assert page.evaluate(CLIPPED_TEXT, [path.read_text("utf-8") for path in figures]) == []


def test_the_measure_notices_clipping(page):
    page.set_content("<p style='width: 5em; overflow: hidden'>unbreakable_and_far_too_long</p>")
    assert page.evaluate(CLIPPED)
    svg = "<svg xmlns='http://www.w3.org/2000/svg' width='9'><text y='20'>long</text></svg>"
    assert page.evaluate(CLIPPED_TEXT, [svg]) == ["long"]
