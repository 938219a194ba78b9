"""Downloads as they come, from the command to the grades."""

import csv
import shutil

import pytest

from tests.clones import MAP, WRONG_MAP, generated, release_1_folder
from tests.grading.downloads import (
    APPLE_DOUBLE,
    GUARD,
    WRONG_GUARD,
    notebook,
    rows_in,
    statuses_in,
    write,
    zipped,
)
from tests.support import ROOT, run_module
from warpwise.course.catalog import find

RIGHT, HALF_RIGHT = notebook(MAP, GUARD), notebook(MAP, WRONG_GUARD)


def grade(folder, download, *arguments):
    result = run_module("warpwise", "grade", download, *(arguments or (1, 3)), cwd=folder)
    assert result.returncode == 0, result.stderr
    return result


def test_moodle(tmp_path):
    one, two, three = (f"Student {n}_10000{n}_assignsubmission_file_" for n in (1, 2, 3))
    from_a_mac = {
        "week1/1_threads.ipynb": HALF_RIGHT,
        "week1/.ipynb_checkpoints/1_threads-checkpoint.ipynb": RIGHT,
        "__MACOSX/week1/._1_threads.ipynb": APPLE_DOUBLE,
    }
    files = {
        f"{one}/1_threads.ipynb": RIGHT,
        f"{two}/week1.zip": zipped({"answers.py": MAP + GUARD}),
        f"{three}/Archive.zip": zipped(from_a_mac),
    }
    grade(write({"GPU101-Week 1-4242.zip": zipped(files)}, tmp_path), "GPU101-Week 1-4242.zip")
    assert statuses_in(tmp_path) == {one: "passed passed", two: "passed passed", three: "passed failed"}
    assert rows_in(tmp_path)[three]["puzzles"][1]["file"] == f"{three}/Archive.zip/week1/1_threads.ipynb"
    with (tmp_path / "grades.csv").open(encoding="utf-8-sig") as table:
        assert list(csv.reader(table))[:2] == [
            ["submission", "passed", "out_of", "01_map", "03_guard", "student", "id"],
            [one, "2", "2", "passed", "passed", "Student 1", "100001"],
        ]


def test_canvas(tmp_path):
    files = {
        "one_101_9001_map.py": MAP,
        "one_101_9002_guard.py": GUARD,
        "two_LATE_102_9007_1_threads-1.ipynb": HALF_RIGHT,
        "three_103_9004_1_threads.ipynb": RIGHT,
        "three_103_9005_Screenshot 1.png": b"\x89PNG\r\n\x1a\n",
        "imports_104_9010_answers-2.py": "from helpers import TEN\n" + MAP.replace("10", "TEN"),
        "imports_104_9011_helpers-2.py": "TEN = 10",
        "borrows_105_9012_answers.py": "from helpers import TEN\n" + MAP.replace("10", "TEN"),
        "better_106_9020_answers.py": WRONG_MAP,
        "better_106_9021_answers-1.py": MAP,
        "worse_107_9030_answers.py": MAP + GUARD,
        "worse_107_10031_answers-1.py": WRONG_MAP,
        "kernels_108_9040_kernel.py": MAP,
        "kernels_108_9041_kernel-1.py": GUARD,
        "damaged_109_9050_1_threads.ipynb": RIGHT[:50],
        "again_110_9060_a.py": MAP,
        "again_110_9061_a (1).py": WRONG_MAP,
        "cut_111_9070_a.ipynb": HALF_RIGHT,
        "cut_111_9071_a-1.ipynb": RIGHT[:50],
    }
    result = grade(write({"submissions.zip": zipped(files)}, tmp_path), "submissions.zip")
    assert statuses_in(tmp_path) == {
        "one_101": "passed passed",
        "two_102": "passed failed",
        "three_103": "passed passed",
        "imports_104": "passed missing",
        "borrows_105": "failed missing",
        "better_106": "passed missing",
        "worse_107": "failed passed",
        "kernels_108": "passed passed",
        "damaged_109": "unreadable unreadable",
        "again_110": "failed missing",
        "cut_111": "passed failed",
    }
    assert "cut_111: cut_111_9071_a-1.ipynb is not a valid notebook" in result.stderr
    assert "but the later worse_107_10031_answers-1.py counts" in result.stderr
    message = rows_in(tmp_path)["damaged_109"]["puzzles"][0]["message"]
    assert message.startswith("damaged_109_9050_1_threads.ipynb is not a valid notebook")


def test_a_wrapper_folder(tmp_path):
    files = {
        "class/handins/Student One/1_threads.ipynb": HALF_RIGHT,
        "class/handins/Student Two/1_threads.ipynb": notebook(WRONG_MAP, GUARD),
        "class/__MACOSX/handins/Student One/._1_threads.ipynb": APPLE_DOUBLE,
    }
    assert "handins" in grade(write(files, tmp_path), "class").stderr
    assert statuses_in(tmp_path) == {"Student One": "passed failed", "Student Two": "failed passed"}


@pytest.fixture(scope="module")
def with_solutions(tmp_path_factory):
    home = tmp_path_factory.mktemp("solutions")
    students, solved = home / "class", generated()["solutions/1_threads.ipynb"]
    shutil.copytree(ROOT / "solutions", students / "partial/solutions")
    shutil.copytree(ROOT / "solutions", students / "renamed/Model answers")
    for name in "tests", "benchmarks", "checker", "docs", "book/text":
        ignored = shutil.ignore_patterns("node_modules", "__pycache__", "*.npz", "*.zip")
        shutil.copytree(ROOT / name, students / "the rest" / f"my {name}", ignore=ignored)
    old = release_1_folder(home / "old")
    shutil.copytree(old / "solutions", students / "release 1/answers")
    files = {
        "partial/1_threads.ipynb": generated()["book/1_threads.ipynb"],
        "solved/Copy of 1_threads.ipynb": solved,
        "welcome/0_welcome (1).ipynb": generated()["book/0_welcome.ipynb"],
        "own/solutions/01_map.py": MAP,
        "own/puzzles/.keep": "",
        "copied/answer.py": find(1).solution_path.read_bytes(),
    }
    write(files, students)
    return home, grade(home, "class", 1, 11, 54)


def test_the_courses_own_files_pass_nothing_wherever_they_lie(with_solutions):
    home, _ = with_solutions
    passed = {name: row["passed"] for name, row in rows_in(home).items() if row["passed"]}
    assert passed == {"own": 1, "copied": 1} and len(rows_in(home)) == 8
    assert "is the course's own solution" in rows_in(home)["renamed"]["puzzles"][1]["message"]


def test_a_solution_under_another_name_is_pointed_out(with_solutions):
    assert "copied/answer.py is graded, but looks like a copy" in with_solutions[1].stderr
