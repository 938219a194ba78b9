"""What makes a picture dark in a dark page. `tests/lab` sees it work in a browser."""

import base64
import io
import re

from PIL import Image

from tests.clones import execute, notebook_of
from warpwise import show
from warpwise.viz import theme

(MARK,) = re.findall(r'src\*="(.*?)"', theme.CSS)


def test_a_saved_file_is_light_and_no_page_turns_it_dark():
    file = io.BytesIO()
    show(1).savefig(file, format="png")
    assert Image.open(file).getpixel((0, 0)) == (255, 255, 255, 255)
    assert MARK not in base64.b64encode(file.getvalue()).decode()


def test_a_notebook_gets_one_plain_png_after_a_short_style_sheet(tmp_path):
    cells = "from warpwise import show\nshow(1)", "from warpwise.layout import Layout\nLayout((2, 3))"
    for sheet, picture in execute(notebook_of(*cells), tmp_path):
        assert theme.CSS in sheet.data["text/html"] and len(sheet.data["text/html"]) < 1000
        assert set(picture.data) == {"image/png", "text/plain"} and picture.metadata["image/png"]["alt"]
        assert MARK in picture.data["image/png"]
