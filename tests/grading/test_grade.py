import csv
import io
import json
import os
import sys
from pathlib import Path

import psutil
import pytest

from benchmarks import grading
from tests.clones import MAP, WRONG_MAP, answer_in_notebook, write_fresh_answers
from tests.grading.downloads import rows_in, write
from tests.support import python
from warpwise.course.catalog import entries, find
from warpwise.grading.platforms import Student
from warpwise.grading.points import Scheme
from warpwise.grading.reports import as_csv
from warpwise.grading.submissions import Submission

FILES = {
    "Zoë Müller.py": MAP.encode("utf-16"),
    "wrong_then_exit.py": f"{WRONG_MAP}import sys\nsys.exit(0)\n".encode(),
    "closes_everything.py": f"import os\nos.closerange(0, 3)\nopen('litter', 'w')\n{MAP}".encode(),
    "records.py": (
        f"{MAP}import os, warpwise\nos.chdir(os.environ['MINE'])\nwarpwise.check(1, map_kernel)"
    ).encode(),
    "copies.py": b"from records import *\nmap_kernel = map_kernel",
    "this.py": b"raise SystemExit",
    "imports_this.py": f"import this\n{MAP}".encode(),
    "syntax.py": MAP.replace("a):", "a)").encode(),
    "huge.py": MAP.encode() + b"#" * (1 << 20),
    "archive.zip": b"PK",
    "starts_a_process.py": (
        "import os, subprocess, sys\n"
        "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'])\n"
        "open(os.environ['MINE'] + '/cards', 'w').write(os.environ['CUDA_VISIBLE_DEVICES'])\n"
        f"open(os.environ['MINE'] + '/pid', 'w').write(str(child.pid))\n{MAP}"
    ).encode(),
    ".DS_Store": b"",
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """The instructor's own copy of the course, after grading a class inside it."""
    mine = write_fresh_answers(tmp_path_factory.mktemp("mine"))
    for name in ("fresh_clone", "solved_clone", "damaged_clone"):
        clone = write_fresh_answers(mine / "class" / name / "course")
        (clone / "puzzles/01_map/kernel.backup1.py").write_text(MAP)
        answer_in_notebook(clone / "book/0_welcome.ipynb", "map_kernel", MAP)
    answer_in_notebook(mine / "class/solved_clone/course/book/1_threads.ipynb", "map_kernel", MAP)
    (mine / "class/solved_clone/course/puzzles/01_map/kernel.py").write_text(WRONG_MAP)
    (mine / "class/damaged_clone/course/puzzles/02_zip/kernel.py").write_bytes(bytes(range(128, 256)))
    (mine / "class/empty").mkdir()
    for name, content in FILES.items():
        (mine / "class" / name).write_bytes(content)
    result = python(
        "-m", "warpwise", "grade", "class", "1-2", cwd=mine, MINE=str(mine), WARPWISE_NO_PROGRESS=""
    )
    assert result.returncode == 0, result.stderr
    return mine


def test_a_class_that_hangs_exits_exhausts_memory_and_is_corrupt_gets_the_right_grades(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(entries()[0].root / "checker"))
    download, deserved = grading.write_class(tmp_path, len(grading.KINDS), entries()[:3], "canvas")
    assert grading.grade(download, entries()[:3], "--timeout", 6, "--jobs", 4) == deserved


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs a way to crowd one core")
def test_waiting_for_a_core_costs_no_marks(tmp_path):
    """Each computes for 0.8 seconds, which on a sixth of a core outlasts both limits by the clock."""
    work = "from time import thread_time\nend = thread_time() + 0.8\nwhile thread_time() < end:\n    pass\n"
    write({f"class/student{number}.py": work + MAP for number in range(6)}, tmp_path)
    crowded = (
        "import os, warpwise.cli as c; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); c.main()"
    )
    result = python("-c", crowded, "grade", "class", 1, "--jobs", 6, "--timeout", 4, cwd=tmp_path)
    assert "1 puzzle: 6 passed" in result.stdout, result.stderr
    assert "6/6" in result.stderr


def test_a_loop_fails_with_its_line_asleep_or_not_and_a_short_peak_of_memory_counts(tmp_path):
    files = {
        "class/spins.py": f"while True:\n    pass\n{MAP}",
        "class/sleeps.py": f"import time\nwhile True:\n    time.sleep(1)\n{MAP}",
        "class/peaks.py": f"len(b'x' * 900_000_000)\n{MAP}",
    }
    write(files, tmp_path)
    python("-m", "warpwise", "grade", "class", 1, "--jobs", 3, "--memory", 512, cwd=tmp_path)
    marks = {name: row["puzzles"][0] for name, row in rows_in(tmp_path).items()}
    assert sys.platform != "linux" or marks.pop("peaks.py")["status"] == "out-of-memory"
    for name in "spins.py", "sleeps.py":
        assert marks[name]["status"] == "failed" and "a loop that is still running" in marks[name]["message"]


def test_each_submission_gets_its_own_grades(graded):
    rows = list(csv.reader(io.StringIO((graded / "grades.csv").read_text(encoding="utf-8-sig"))))
    assert rows[0] == ["submission", "passed", "out_of", "01_map", "02_zip"]
    assert {name: " ".join(rest) for name, *rest in rows[1:]} == {
        "Zoë Müller.py": "1 2 passed missing",
        "archive.zip": "0 2 unreadable unreadable",
        "closes_everything.py": "1 2 passed missing",
        "copies.py": "0 2 failed missing",
        "damaged_clone": "0 2 unsolved unreadable",
        "empty": "0 2 missing missing",
        "fresh_clone": "0 2 unsolved unsolved",
        "huge.py": "0 2 unreadable unreadable",
        "imports_this.py": "1 2 passed missing",
        "records.py": "1 2 passed missing",
        "solved_clone": "1 2 passed unsolved",
        "starts_a_process.py": "1 2 passed missing",
        "syntax.py": "0 2 failed missing",
        "this.py": "0 2 missing missing",
        "wrong_then_exit.py": "0 2 failed missing",
    }


def test_the_json_gives_the_reasons(graded):
    document = json.loads((graded / "grades.json").read_bytes())
    first = {each["submission"]: each["puzzles"][0] for each in document["submissions"]}
    assert document["version"] == 1
    assert first["solved_clone"]["file"] == "solved_clone/course/book/1_threads.ipynb"
    assert first["syntax.py"]["verdict"]["findings"][0]["lines"] == [4]
    assert "the limit" in first["huge.py"]["message"]


def test_grading_leaves_nothing_behind(graded):
    assert [each for name in (".warpwise", "litter", "__pycache__") for each in graded.rglob(name)] == []
    pid = int((graded / "pid").read_text())
    assert (
        os.name == "nt" or not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    )


def test_cards_are_hidden_by_a_value_that_windows_keeps(graded):
    assert (graded / "cards").read_text() == "-1"


def test_a_hang_is_ended_with_what_it_started_outside_its_process_group(tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "class/hangs.py").write_text(
        "import os, subprocess, sys, time\n"
        "sleeper = [sys.executable, '-c', 'import time; time.sleep(100)']\n"
        "child = subprocess.Popen(sleeper, start_new_session=True)\n"
        f"with open(os.environ['MINE'] + '/pid', 'w') as file: file.write(str(child.pid))\n"
        f"time.sleep(100)\n{MAP}"
    )
    result = python("-m", "warpwise", "grade", "class", "1", "--timeout", 2, cwd=tmp_path, MINE=str(tmp_path))
    assert "1 timeout" in result.stdout, result.stderr
    pid = int((tmp_path / "pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    "name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "＝1", "\t=1", "\r=1", "a\n=1", 'a";=1']
)
def test_a_name_never_becomes_a_formula(name):
    text = as_csv([Submission(Student(name, name, name))], Scheme({find(1): 1})).decode("utf-8-sig")
    for delimiter in ",;":
        _, row = csv.reader(io.StringIO(text), delimiter=delimiter)
        assert not any(cell.lstrip().startswith(tuple("=+-@＝")) for cell in row)
        assert name[-1] in row[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent", "cannot read the folder"),
        ("empty", "no submissions"),
        (".", "one copy of the course"),
        ("book 1-999", "no puzzle '999'"),
        ("book --csv absent/grades.csv", "cannot write"),
        ("book --json book/1_threads.ipynb", "must end in .json"),
        ("book/1_threads.ipynb", "neither a folder nor a .zip"),
        ("book --points 1=many", "--points 1=many: give a puzzle and a number"),
        ("book --points 1=-2", "not negative"),
        ("book --points 5", "give a puzzle and a number"),
        ("book --points mop=2", "Did you mean map"),
        ("book --part-marks 50", "from 0 to 1"),
    ],
)
def test_a_bad_request_is_refused_before_any_grading(warpwise, arguments, cause):
    Path("empty").mkdir()
    result = warpwise("grade", *arguments.split())
    assert result.code == 2 and cause in result.err and not Path("grades.csv").exists()
