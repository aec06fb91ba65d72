"""The page is tested in a real headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.play.web.page.steps import SIZES, viewport

TIMEOUT = 120_000
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"]  # Emulating one is slow.
# The page plays in Safari 15.4, so every test runs without what that lacks.
AS_SAFARI_15 = """
delete AbortSignal.any; delete AbortSignal.timeout; delete Promise.withResolvers;
delete Object.groupBy; delete Array.prototype.toSorted; delete Array.prototype.toReversed;
delete HTMLFormElement.prototype.requestSubmit;
window.FormData = class extends FormData { constructor(form) { super(form); } };
"""


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=TIMEOUT)
    with sync_playwright() as playwright:
        found = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=found, args=QUIET + NO_GPU)


@pytest.fixture
def visit(browser):
    """Opens a link in a new profile. An error in the page or a breach of its policy fails."""
    contexts, faults = [], []

    def note(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def visit(link, phone=False, motion="reduce", before=None, **options):
        size = viewport(SIZES[0] if phone else SIZES[-2])
        context = browser.new_context(
            viewport=size, has_touch=phone, reduced_motion=motion, **options
        )
        contexts.append(context)
        context.set_default_timeout(TIMEOUT)
        context.add_init_script(AS_SAFARI_15)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", note)
        page = context.new_page()
        if before:
            before(page)
        page.goto(link)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
