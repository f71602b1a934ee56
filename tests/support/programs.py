"""Programs that some tests need, and pip does not bring."""

import os
import shutil
from contextlib import contextmanager

import pytest


def program(name):
    """.ci/run installs them all, and sets CI."""
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


@contextmanager
def browser_page(width=1400, height=900):
    from playwright.sync_api import sync_playwright

    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=[offline, "--no-proxy-server"])
        yield browser.new_page(viewport={"width": width, "height": height})
        browser.close()
