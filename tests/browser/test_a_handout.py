"""The site of the example course's handout. WARPWISE_HANDOUT_SITE names one that is already built."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.reader import Block, serving
from tests.grading.downloads import statuses_in
from tests.instructor.courses import ROTATE, STUB, warpwise


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("instructor")
    assert warpwise(home, "dev", "new", "course").returncode == 0
    return home


@pytest.fixture(scope="module")
def address(home):
    site = os.environ.get("WARPWISE_HANDOUT_SITE")
    if not site:
        assert warpwise(home / "course", "handout", "../handout").returncode == 0
        site = home / "site"
        assert warpwise(home / "handout", "site", site).returncode == 0
    with serving(Path(site).resolve()) as address:
        yield address


def test_a_student_solves_a_puzzle_there_and_hands_in_the_download(new_reader, home):
    reader = new_reader().open()
    reader.page.get_by_role("main").get_by_role("link", name="1 First steps").first.click()
    expect(reader.page.get_by_alt_text("90 rotate: the goal")).to_have_count(1)
    expect(reader.page.get_by_text("Solution", exact=True)).to_have_count(0)
    puzzle = Block(reader.page.locator(f'[data-path="{STUB}"]'))
    puzzle.write(ROTATE.replace("i - 1 if", "i if"))
    assert puzzle.press("Check").startswith("✗ 90 rotate")
    expect(puzzle.picture).to_have_count(1)
    puzzle.write(ROTATE)
    assert puzzle.press("Check").startswith("✓ 90 rotate")

    (home / "class").mkdir()
    download = reader.download(reader.menu, home / "class")
    warpwise(home / "course", "grade", download.parent)
    assert statuses_in(home / "course") == {download.name: "missing passed"}
