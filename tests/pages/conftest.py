import shutil

import pytest
from click.testing import CliRunner

from knomic.commands import main

FAULTS = """() => {
  const links = [...document.querySelectorAll("a")].map(each => each.getAttribute("href"));
  const ids = [...document.querySelectorAll("[id]")].map(each => each.id);
  return [
    ...links.filter(each => each[0] != "#" || !document.getElementById(each.slice(1))),
    ...ids.filter((each, index) => ids.indexOf(each) != index),
    ...(document.documentElement.scrollWidth > innerWidth ? ["wider than the window"] : []),
  ];
}"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, tmp_path):
    """Runs a command with --html, and opens the page, which must need no other file and have no dead link."""
    tab, requests, page = browser.new_page(), [], tmp_path / "page.html"
    tab.on("request", lambda request: requests.append(request.url))

    def run(*arguments, code=0):
        result = CliRunner().invoke(main, [*map(str, arguments), "--html", str(page)], catch_exceptions=False)
        assert result.exit_code == code, result.output
        tab.goto(page.as_uri())
        return tab

    yield run
    assert set(requests) == {page.as_uri()}
    for width in (1280, 360):
        tab.set_viewport_size({"width": width, "height": 700})
        assert tab.evaluate(FAULTS) == []
    tab.close()
