"""Points, the pages and Gradescope's results."""

import base64
import csv
import json
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from tests.clones import MAP, WRONG_MAP
from tests.grading.downloads import GUARD, LOOPING_MAP, rows_in, write, zipped
from tests.support import run_module

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>"
NAME = "=<b onclick='x'>&amp;$title"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def each(self, wanted):
        return [attributes for tag, attributes in self.tags if tag == wanted]


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    home = tmp_path_factory.mktemp("feedback")
    answers = {
        "Right": {"a.py": MAP + GUARD},
        "Loops": {"a.py": WRONG_MAP, "b.py": LOOPING_MAP},
        "Wrong": {"a.py": WRONG_MAP},
        NAME: {
            "a.py": WRONG_MAP.replace("+ 1", f"+ 1  # {MARKUP}"),
            "b.py": f"{GUARD}raise OSError({MARKUP!r})",
        },
    }
    files = {
        f"{name}_{key}_assignsubmission_file_/{file}": text
        for key, name in enumerate(answers, 1)
        for file, text in answers[name].items()
    }
    write({"class.zip": zipped(files)}, home)
    options = "--points", "1-3=2", "--points", "map=3", "--part-marks", 0.1, "--feedback", "pages"
    result = run_module("warpwise", "grade", "class.zip", 1, 3, *options, cwd=home)
    assert result.returncode == 0, result.stderr
    return home, result


def pages_of(home):
    """Each student's, by way of the links on the class's."""
    links = Page(home / "pages/class.html").each("a")
    pages = [Page(home / "pages" / unquote(link["href"])) for link in links]
    return dict(zip((row["student"] for row in rows_in(home).values()), pages, strict=True))


def test_a_right_result_that_breaks_a_rule_gets_part_marks(graded):
    with (graded[0] / "grades.csv").open(encoding="utf-8-sig") as table:
        rows = {row["id"]: row for row in csv.DictReader(table)}
    assert {key: (row["passed"], row["points"], row["points_out_of"]) for key, row in rows.items()} == {
        "1": ("2", "5", "5"),
        "2": ("0", "0.3", "5"),
        "3": ("0", "0", "5"),
        "4": ("0", "0", "5"),
    }
    assert (rows["2"]["01_map"], rows["2"]["01_map_points"], rows["4"]["student"]) == (
        "failed",
        "0.3",
        f"'{NAME}",
    )


def test_the_commonest_findings_come_first(graded):
    home, result = graded
    findings = json.loads((home / "grades.json").read_bytes())["common_findings"]
    assert [(each["puzzle"], each["kind"], len(each["submissions"])) for each in findings] == [
        (1, "wrong-result", 2),
        (1, "rule", 1),
        (3, "error", 1),
        (3, "missing", 2),
    ]
    assert "01 map: 1 passed, 2 wrong-result, 1 rule (Each thread" in result.stdout
    assert "01 map: 1 of 4 passed" in Page(home / "pages/class.html").text


def test_a_students_page_has_the_message_and_the_picture_and_nobody_elses_name(graded):
    pages = pages_of(graded[0])
    assert "5 of 5 points" in pages["Right"].text and not pages["Right"].each("img")
    assert "out[i] = a[i] + 1" in pages["Wrong"].text and "Loops" not in pages["Wrong"].text
    assert "warpwise-download" not in pages["Wrong"].text
    (image,) = pages["Wrong"].each("img")
    picture = ElementTree.fromstring(base64.b64decode(image["src"].partition(",")[2]))
    assert "01 map: what the kernel did" in image["alt"] and len(picture) > 20


def test_names_and_code_stay_text(graded):
    own, of_the_class = pages_of(graded[0])[NAME], Page(graded[0] / "pages/class.html")
    for page in own, of_the_class:
        assert NAME in page.text and MARKUP in page.text
        assert not page.each("script") and not any(
            name.startswith("on") for _, each in page.tags for name in each
        )


def test_feedback_replaces_no_other_file(warpwise, tmp_path):
    write({"class/a.py": MAP, "pages/class.html": "mine"}, tmp_path)
    result = warpwise("grade", "class", 1, "--feedback", "pages")
    assert result.code == 2 and "is not a page of feedback" in result.err
    assert (tmp_path / "pages/class.html").read_text() == "mine"


def test_gradescope_gets_one_students_files_as_a_test_for_each_puzzle(tmp_path):
    write({"submission/a.py": LOOPING_MAP, "submission/b.py": GUARD}, tmp_path)
    options = "--gradescope", "results.json", "--points", "1=4", "--part-marks", 0.5
    run_module("warpwise", "grade", "submission", "1-3", *options, cwd=tmp_path)
    results = json.loads((tmp_path / "results.json").read_bytes())
    tests = results.pop("tests")
    assert results["score"] == 3 and results["output_format"] == "text"
    assert [[test[key] for key in ("number", "name", "score", "max_score", "status")] for test in tests] == [
        ["1", "01 map", 2, 4, "failed"],
        ["2", "02 zip", 0, 1, "failed"],
        ["3", "03 guard", 1, 1, "passed"],
    ]
    assert "breaks this rule" in tests[0]["output"] and {test["output_format"] for test in tests} == {"text"}
