"""Someone at a page of the web book, and the server that it comes from."""

import contextlib
import functools
import http.server
import threading
from typing import ClassVar

from playwright.sync_api import expect

from tests.chromium import PATIENCE
from warpwise.site.tasks import task_named

SUB_PATH = "/some%20one/course/"


class PlainHost(http.server.SimpleHTTPRequestHandler):
    """It knows only the types that any host does, and compresses nothing."""

    TYPES: ClassVar = {
        "html": "text/html",
        "js": "text/javascript",
        "css": "text/css",
        "svg": "image/svg+xml",
    }
    bytes_sent = 0

    def guess_type(self, path):
        return self.TYPES.get(str(path).rpartition(".")[2], "application/octet-stream")

    def translate_path(self, path):
        return super().translate_path(path.removeprefix(SUB_PATH) if path.startswith(SUB_PATH) else "/absent")

    def copyfile(self, source, target):
        content = source.read()
        PlainHost.bytes_sent += len(content)
        with contextlib.suppress(ConnectionError):  # The page has gone.
            target.write(content)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving(site):
    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(PlainHost, directory=site)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
        server.shutdown()


class Reader:
    def __init__(self, page, address):
        self.page, self.address = page, address
        page.set_default_timeout(1000 * PATIENCE)

    def open(self, name="index"):
        self.page.goto(f"{self.address}{name}.html")
        return self

    def in_another_tab(self):
        return Reader(self.page.context.new_page(), self.address)

    def puzzle(self, name):
        return Block(self.page.locator(f'[data-path="{task_named(name).path}"]'))

    def example(self, text):
        block = self.page.locator(".ww-block", has_text=text).first
        return Block(self.page.locator(f'[data-path="{block.get_attribute("data-path")}"]'))

    def download(self, place, folder):
        with self.page.expect_download() as started:
            place.get_by_role("button", name="Download").click()
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path

    @property
    def menu(self):
        return self.page.get_by_role("group", name="Your work")

    def load(self, path):
        """Returns what the page says of it."""
        with self.page.expect_file_chooser() as chooser:
            self.menu.get_by_role("button", name="Load…").click()
        chooser.value.set_files(path)
        expect(self.menu.get_by_role("status")).to_contain_text(path.name)
        return self.menu.get_by_role("status").inner_text()


class Block:
    def __init__(self, locator):
        self.locator, self.editor = locator, locator.locator(".cm-content")
        self.output = locator.locator(".ww-outputs").first
        self.picture = locator.locator(".ww-outputs img")

    def write(self, text):
        self.editor.focus()
        self.editor.press("Control+a")
        self.editor.page.keyboard.insert_text(text)

    def expect_text(self, text):
        self.editor.scroll_into_view_if_needed()
        expect(self.editor.locator(".cm-line")).to_have_text(text.split("\n"))

    def button(self, name):
        return self.locator.get_by_role("button", name=name).first

    def press(self, name):
        """Waits for the work that it starts, and returns the block's first text."""
        self.button(name).click()
        return self.wait()

    def wait(self):
        expect(self.locator.locator(".ww-busy:not([hidden])")).to_have_count(0)
        return "".join(self.output.locator("pre").all_text_contents()[:1])

    def choose(self, label, option):
        self.locator.get_by_label(label, exact=True).filter(visible=True).select_option(label=option)
        self.wait()

    def check(self, text):
        self.write(text)
        return self.press("Check")

    def drawn(self):
        """The SVG of its last picture, once the browser has accepted that."""
        script = "async image => { await image.decode(); return (await fetch(image.src)).text() }"
        return self.picture.last.evaluate(script)
