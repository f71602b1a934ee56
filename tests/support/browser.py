"""Debian's Chromium, headless, which resolves no name and so reaches nothing but loopback."""

from contextlib import contextmanager

from tests.support.programs import program


@contextmanager
def browser_page(width=1400, height=900):
    from playwright.sync_api import sync_playwright

    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=[offline, "--no-proxy-server"])
        yield browser.new_page(viewport={"width": width, "height": height})
        browser.close()
