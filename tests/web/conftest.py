import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.components import require
from support.tab import Tab

expect.set_options(timeout=60_000)  # only there to end a broken test


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium")
    require(program, "Chromium is not on PATH: install your system's `chromium` package")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, env={"HOME": str(tmp_path_factory.mktemp("browser"))})


@pytest.fixture
def tab(browser, waggle):
    with browser.new_context(viewport={"width": 1280, "height": 860}, reduced_motion="reduce") as context:
        tab = Tab(context, waggle)
        yield tab
        assert tab.faults == []
