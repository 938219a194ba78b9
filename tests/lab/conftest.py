"""Real JupyterLab and headless Chromium, all on localhost."""

import contextlib
import functools
import json
import os
import secrets
import subprocess
import sys
import time

import pytest

from tests.chromium import LAPTOP, PATIENCE, chromium
from tests.clones import write_fresh_answers
from tests.support import ROOT


@pytest.fixture
def student():
    with chromium() as browser:
        student = Student(browser.new_context(viewport=LAPTOP).new_page())
        student.page.on("dialog", lambda unsaved: unsaved.accept())
        yield student


@pytest.fixture
def course(tmp_path):
    return write_fresh_answers(tmp_path / "course")


@pytest.fixture
def lab(course, tmp_path):
    """Starts `warpwise lab`, with none of this user's settings. Inside, it gives a page's address."""
    return functools.partial(running_lab, course, tmp_path)


@contextlib.contextmanager
def running_lab(course, tmp_path):
    home, token = tmp_path / "jupyter", secrets.token_hex()
    for plugin, settings in {
        "apputils-extension/notification": {"fetchNews": "false"},
        "apputils-extension/themes": {"adaptive-theme": True},
        "notebook-extension/tracker": {"windowingMode": "none"},  # Cells out of sight are in the page too.
    }.items():
        path = home / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    folders = [
        "JUPYTER_CONFIG_DIR",
        "JUPYTER_DATA_DIR",
        "JUPYTER_RUNTIME_DIR",
        "JUPYTERLAB_WORKSPACES_DIR",
        "IPYTHONDIR",
    ]
    variables = {name: str(home / name) for name in folders} | {
        "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
        "JUPYTER_TOKEN": token,
        "WARPWISE_NO_PROGRESS": "",
        "PYTHONPATH": str(ROOT / "checker"),
    }
    flags = ["--no-browser", "--ip=127.0.0.1", "--port=0", "--LabApp.extension_manager=readonly"]
    with (tmp_path / "log").open("w") as log:
        command = [sys.executable, "-m", "warpwise", "lab", *flags]
        server = subprocess.Popen(command, cwd=course, env=os.environ | variables, stdout=log, stderr=log)
    try:
        port = port_of(server, home / "JUPYTER_RUNTIME_DIR", tmp_path / "log")
        yield lambda name: f"http://127.0.0.1:{port}/lab/tree/{name}?reset&token={token}"
    finally:
        server.terminate()
        try:
            server.wait(30)
        except subprocess.TimeoutExpired:
            server.kill()


def port_of(server, runtime, log):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        for path in runtime.glob("jpserver-*.json"):
            if (text := path.read_text()).endswith("}"):
                return json.loads(text)["port"]
        time.sleep(0.1)
    pytest.fail(f"JupyterLab did not start:\n{log.read_text()}")


class Student:
    def __init__(self, page):
        from playwright.sync_api import expect

        self.page, self.expect = page, expect
        page.set_default_timeout(1000 * PATIENCE)

    def open(self, address):
        self.page.goto(address)
        self.expect(self.page.locator("#jp-main-statusbar")).to_contain_text("| Idle")

    def cell(self, text):
        editor = self.page.locator(".cm-content", has_text=text)
        return self.page.locator(".jp-CodeCell:visible", has=editor).first

    def run(self, cell):
        prompt = cell.locator(".jp-InputPrompt")
        before = prompt.inner_text()
        cell.locator(".cm-line").first.click()
        self.page.keyboard.press("Control+Enter")
        self.expect(prompt).not_to_have_text(before)
        self.expect(prompt).not_to_contain_text("*")
        return cell.locator(".jp-OutputArea")

    def retype(self, cell, old, new):
        """Replace the line that holds some text."""
        cell.locator(".cm-line", has_text=old).click()
        for key in "End", "Shift+Home":
            self.page.keyboard.press(key)
        self.page.keyboard.type(new)

    def picture(self, output):
        """The pixels that the browser shows, once it has them."""
        image = output.locator("img.widget-image")
        return image.evaluate(
            """async image => {
                try { await image.decode() } catch { return null }
                const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
                canvas.drawImage(image, 0, 0);
                const pixels = canvas.getImageData(0, 0, image.naturalWidth, image.naturalHeight).data;
                return new Uint8Array(await crypto.subtle.digest("SHA-1", pixels)).join();
            }"""
        )

    def see(self, output, unlike=(), like=None):
        """Waits for a picture that is new, or for one that has been seen before."""
        deadline = time.monotonic() + PATIENCE
        while (seen := self.picture(output)) is None or seen in unlike or like not in (None, seen):
            assert time.monotonic() < deadline, "the picture did not change as it should"
            self.page.wait_for_timeout(100)
        return seen

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            self.page.wait_for_timeout(100)

    def choose_theme(self, theme):
        self.page.emulate_media(color_scheme=theme)
        body = self.page.locator("body")
        self.expect(body).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme.title()}")
        self.expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def photograph(self, element, name):
        """For a person to look at, if WARPWISE_SCREENSHOTS names a folder."""
        for theme in ("dark", "light") if (folder := os.environ.get("WARPWISE_SCREENSHOTS")) else ():
            self.choose_theme(theme)
            element.evaluate("element => element.scrollIntoView()")
            self.page.screenshot(path=f"{folder}/{name}-{theme}.png")
