import pytest
from playwright.sync_api import sync_playwright

from reportgen.render.writers.browser import find_browsers
from reportgen.render.writers.html import notebook_html
from tests.render.sample import HOSTILE_NAMES, publish, sample

needs_browser = pytest.mark.skipif(not find_browsers(), reason="needs Edge, Chrome or Chromium")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("html")
    publish(sample("ko", names=HOSTILE_NAMES, title="</title><script>alert(1)</script>" + "w" * 80), folder, ".html")
    return folder / "report.html"


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browsers()[0])


def test_the_file_is_small(report):
    assert report.stat().st_size < 1_500_000


@needs_browser
@pytest.mark.parametrize("width", [1366, 360])
def test_nothing_overflows_and_nothing_is_requested(chromium, report, width):
    page = chromium.new_page(viewport={"width": width, "height": 800})
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(report.as_uri())
    assert (requests, messages) == ([report.as_uri()], [])
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth && image.alt).length") == 25
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
    assert page.locator("script").count() == 0
    assert page.locator("td").first.inner_text() == HOSTILE_NAMES[0]


@needs_browser
def test_a_notebook_keeps_its_own_style_and_links_stay_in_the_frame(chromium):
    page = chromium.new_page()
    page.set_content("<h1>Notebook</h1>" + notebook_html(sample(checks=1), None))
    assert page.evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(0, 0, 0)"
    frame = page.frame_locator("iframe")
    frame.locator(".callout-title").first.click()
    assert frame.locator(":target").get_attribute("id") == "check-0"
