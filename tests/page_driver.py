"""The page in a real browser, with every outside request blocked and counted as a failure."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from illusions.runs.recordings import recording
from illusions.runs.verdict import verdict
from illusions.ui.page import Page

PATIENCE = 120_000
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def app():
    app = Page()
    app.launch(prevent_thread_lock=True, quiet=True)
    yield app
    app.blocks.close()


@pytest.fixture
def page(app, hasty):
    address = app.blocks.local_url
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        outside = []
        page.route(
            lambda url: not url.startswith((address, "blob:", "data:")),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        page.goto(address)
        page.locator("#illusion-headline .kept").wait_for(timeout=PATIENCE)
        yield page
        browser.close()
        assert outside == []


def choose(page, example):
    """Shows an example's recording, and waits for the controls to follow."""
    page.get_by_role("button", name=example.title, exact=True).click()
    expect(page.locator("#illusion-headline p")).to_have_text(verdict(recording(example).run), timeout=PATIENCE)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def finish(page, banner="#illusion-headline"):
    page.locator(f"{banner} .busy").wait_for(timeout=PATIENCE)
    page.locator(f"{banner} .done, {banner} .error").wait_for(timeout=PATIENCE)
    return page.locator(f"{banner} p").inner_text()


def download(page, folder, button="#download"):
    with page.expect_download() as pending:
        page.locator(button).click()
    path = folder / pending.value.suggested_filename
    pending.value.save_as(path)
    return path


def upload(page, picker, path):
    if (clear := page.locator(f"#{picker} [aria-label='Remove Image'], #{picker} [aria-label='Clear']")).count():
        clear.first.click()
    page.locator(f"#{picker} input[type=file]").set_input_files(path)
    clear.first.wait_for()


def set_option(page, section, label, value):
    if not page.get_by_label(label, exact=True).is_visible():
        page.get_by_role("button", name=section).click()
    page.get_by_label(label, exact=True).fill(value)


def skip_generators(page):
    page.get_by_role("button", name="Labels, generators and retrieval").click()
    for picker in ("Image generator", "Text generator"):
        page.get_by_label(picker).first.click()
        page.get_by_role("option", name="None").click()
        expect(page.get_by_role("option")).to_have_count(0)
