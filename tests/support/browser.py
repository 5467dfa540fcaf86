"""Opens a page of ours in a real, headless Chromium, and fails if it errs or asks the network for anything.

with chromium() as browser, opened(browser, path, dark=True) as page:
    assert page.inner_text("h1") == ...
"""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@contextmanager
def chromium():
    """A browser; the test is skipped without one. Hold it for one module at most: it runs an event loop."""
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def opened(browser, path, *, dark=False, width=1280, height=900):
    """The playwright page for the file at `path`."""
    context = browser.new_context(
        viewport={"width": width, "height": height}, color_scheme="dark" if dark else "light", offline=True
    )
    address, faults = Path(path).resolve().as_uri(), []

    def check(request):
        if request.url != address and not request.url.startswith(("data:", "blob:")):
            faults.append(f"asked for {request.url}")

    try:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.on("request", check)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
        page.goto(address)
        yield page
        assert not faults
    finally:
        context.close()
