import re
import zipfile
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from tests.support import ROOT
from warpwise.course.chapters import lessons

PHONE = {"width": 390, "height": 844}


def test_all_that_a_page_points_to_is_in_the_site(site):
    missing, count = [], 0
    for page in site.rglob("*.html"):
        for target in re.findall(
            r'<[^>]* (?:href|src)="(?!https?:)([^"#?]+)', page.read_text(encoding="utf-8")
        ):
            count += 1
            if target.startswith("/") or not (page.parent / unquote(target)).exists():
                missing.append((page.name, target))
    assert count > 1000 and missing == []


def test_no_answer_from_the_builders_clone_is_published(site):
    names = zipfile.ZipFile(next(site.glob("_static/runtime-*/packages.zip"))).namelist()
    of_a_puzzle = {name.rpartition("/")[2] for name in names if "/puzzles/01_map/" in name}
    assert of_a_puzzle == {"harness.py"}


def test_no_page_is_wider_than_a_phone(new_reader):
    reader = new_reader(with_checker=False, viewport=PHONE)
    for name in ["index", "docs/glossary", *(lesson.stem for lesson in lessons(ROOT))]:
        assert reader.open(name).page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], name
    goal = reader.open().page.get_by_alt_text("01 map: the goal")
    goal.click()
    assert goal.bounding_box()["width"] == 1000


def test_it_can_be_read_without_scripts(new_reader):
    page = new_reader(java_script_enabled=False).open().page
    expect(page.locator(".ww-block").first).to_contain_text("def map_kernel")
    expect(page.locator(".ww-outputs pre")).to_contain_text("race on board")


@pytest.mark.parametrize(("scheme", "is_inverted"), [("light", False), ("dark", True)])
def test_pictures_follow_the_theme(new_reader, scheme, is_inverted):
    goal = new_reader(with_checker=False, color_scheme=scheme).open().page.get_by_alt_text("01 map: the goal")
    assert ("invert" in goal.evaluate("image => getComputedStyle(image).filter")) == is_inverted


def test_search_finds_lessons_and_the_glossary(new_reader):
    page = new_reader(with_checker=False).open().page
    page.get_by_role("textbox", name="Search").fill("swizzle")
    page.keyboard.press("Enter")
    for title in "5 Layouts", "Glossary":
        expect(page.locator("#search-results")).to_contain_text(title)
