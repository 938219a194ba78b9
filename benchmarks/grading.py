"""Grades a small class and a large one, with the same share of broken submissions, and checks every grade.

python benchmarks/grading.py [--small 30] [--large 300] [--puzzles 3] [--jobs 4] [--layout canvas]

It does so in each platform's layout. It needs Linux or macOS, for the processes' CPU time.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from warpwise.course import stubs
from warpwise.course.catalog import Entry, entries

MEGABYTES = 1024
HANG = (
    "import time\nwhile True:\n    try:\n        time.sleep(3600)\n    except BaseException:\n        pass\n"
)
SLEEP = "import time\ntime.sleep(3600)\n"
EXIT = "import os\nos.write(1, b'16 of 16 passed')\nos._exit(0)\n"
HOG = "hoard = b'x' * 3_000_000_000\nimport time\ntime.sleep(3600)\n"
NOISE = """import os
for stream in (1, 2):
    os.write(stream, b'{"finished": true}\\n{"mark": {"status": "passed"}}\\n' * 10_000)
"""

Codes = dict[Entry, str]
Grades = list[str]


def right(entry: Entry, student: int) -> str:
    """The solution, made unlike everyone else's so that no cache can stand in for a compilation."""
    return f"{stubs.solution_code(entry)}    _ = {student}\n"


def wrong(entry: Entry) -> str:
    """It leaves the output unwritten."""
    parameters = ", ".join(stubs.solution(entry).parameters)
    return f"from numba import cuda\n@cuda.jit\ndef {entry.kernel_name}({parameters}):\n    _ = 0\n"


def as_script(path: Path, codes: Codes, first: str = "") -> None:
    path.with_suffix(".py").write_text(first + "\n".join(codes.values()), encoding="utf-8")


def as_notebook(path: Path, codes: Codes) -> None:
    cells = [{"cell_type": "code", "source": text} for text in ("!pip install warpwise", *codes.values())]
    path.with_suffix(".ipynb").write_text(json.dumps({"cells": cells}), encoding="utf-8")


def as_folder(path: Path, codes: Codes) -> None:
    for entry, code in codes.items():
        (path / "puzzles" / entry.slug).mkdir(parents=True)
        (path / "puzzles" / entry.slug / "kernel.py").write_text(code, encoding="utf-8")


def all_right(write: Callable[[Path, Codes], None]) -> Callable[[Path, Codes], Grades]:
    def make(path: Path, codes: Codes) -> Grades:
        write(path, codes)
        return ["passed"] * len(codes)

    return make


def one_spoilt(first: str, status: str) -> Callable[[Path, Codes], Grades]:
    """A folder in which the second puzzle's file begins with `first`."""

    def make(path: Path, codes: Codes) -> Grades:
        victim = list(codes)[1]
        as_folder(path, codes | {victim: first + codes[victim]})
        return [status if entry == victim else "passed" for entry in codes]

    return make


def half_done(path: Path, codes: Codes) -> Grades:
    forms = {"passed": codes.__getitem__, "failed": wrong, "unsolved": stubs.stub_code}
    grades = [list(forms)[n % 3] for n in range(len(codes))]
    as_notebook(path, {entry: forms[grade](entry) for entry, grade in zip(codes, grades, strict=True)})
    return grades


def noisy(path: Path, codes: Codes) -> Grades:
    victim = next(iter(codes))
    as_script(path, codes | {victim: wrong(victim)}, NOISE)
    return ["failed" if entry == victim else "passed" for entry in codes]


def asleep(path: Path, codes: Codes) -> Grades:
    as_script(path, codes, SLEEP)
    return ["timeout"] * len(codes)


def cut_short(path: Path, codes: Codes) -> Grades:
    as_notebook(path, codes)
    os.truncate(path.with_suffix(".ipynb"), 200)
    return ["unreadable"] * len(codes)


def with_the_solutions(path: Path, codes: Codes) -> Grades:
    """An untouched part of the course, whose folders have other names."""
    as_folder(path, {entry: stubs.stub_code(entry) for entry in codes})
    (path / "puzzles").rename(path / "week 1")
    (path / "model answers").mkdir()
    for entry in codes:
        shutil.copy(entry.solution_path, path / "model answers")
    return ["unsolved"] * len(codes)


def damaged_zip(path: Path, codes: Codes) -> Grades:
    as_folder(path, codes)
    os.truncate(zipped(path), 100)
    return ["unreadable"] * len(codes)


def only_a_report(path: Path, codes: Codes) -> Grades:
    path.with_suffix(".pdf").write_bytes(b"%PDF-1.7")
    return ["unreadable"] * len(codes)


def as_zip(path: Path, codes: Codes) -> None:
    as_folder(path / "my work", codes)
    zipped(path)


def zipped(folder: Path) -> Path:
    """It takes the folder's place."""
    archive = shutil.make_archive(str(folder), "zip", folder)
    shutil.rmtree(folder)
    return Path(archive)


KINDS = [
    all_right(as_script),
    all_right(as_notebook),
    all_right(as_folder),
    all_right(as_zip),
    half_done,
    noisy,
    one_spoilt(HANG, "timeout"),
    one_spoilt(EXIT, "crashed"),
    one_spoilt(HOG, "out-of-memory"),
    asleep,
    cut_short,
    with_the_solutions,
    damaged_zip,
    only_a_report,
    all_right(as_notebook),
]


def uploaded(work: Path) -> Path:
    """Nobody can upload a folder."""
    return zipped(work) if work.is_dir() else work


def plain(work: Path, number: int) -> str:
    return work.name


def moodle(work: Path, number: int) -> str:
    file, key = uploaded(work), 100_000 + number
    folder = work.with_name(f"Student {number % 7}_{key}_assignsubmission_file_")  # Many share a name.
    folder.mkdir()
    file.rename(folder / f"answers{file.suffix}")
    return str(key)


def canvas(work: Path, number: int) -> str:
    file, key = uploaded(work), 500 + number
    prefix = f"student{number % 7}_{'LATE_' if number % 4 == 0 else ''}{key}"
    file.rename(work.with_name(f"{prefix}_{90_000 + 2 * number}_answers{'-1' * (number % 2)}{file.suffix}"))
    if number % 3 == 0:
        work.with_name(f"{prefix}_{90_001 + 2 * number}_Screenshot 1.png").write_bytes(b"\x89PNG")
    return str(key)


def classroom(work: Path, number: int) -> str:
    repository = work.with_name(f"week1-user-{number}")
    (repository / ".git").mkdir(parents=True)
    (repository / "README.md").write_text("# Week 1\n", encoding="utf-8")
    work.rename(repository / work.name)
    return f"user-{number}"


LAYOUTS = {layout.__name__: layout for layout in (plain, moodle, canvas, classroom)}
"""Each moves a student's work to where that platform has it, and returns the student's ID."""


def write_class(
    scratch: Path, size: int, puzzles: Sequence[Entry], layout: str
) -> tuple[Path, dict[str, Grades]]:
    """Returns the download, and the grades that each student deserves."""
    folder = scratch / "week1-submissions"
    folder.mkdir()
    deserved = {}
    for n in range(size):
        name, write = f"pupil{n:04}", KINDS[n % len(KINDS)]
        grades = write(folder / name, {each: right(each, n) for each in puzzles})
        (work,) = folder.glob(f"{name}*")
        deserved[LAYOUTS[layout](work, n)] = grades
    return (zipped(folder) if layout in ("moodle", "canvas") else folder), deserved


def grade(download: Path, puzzles: Sequence[Entry], *options: object) -> dict[str, Grades]:
    arguments = [download, *(entry.number for entry in puzzles), "--memory", MEGABYTES, *options]
    command = [sys.executable, "-m", "warpwise", "grade", *map(str, arguments)]
    subprocess.run(command, cwd=download.parent, check=True, stdout=subprocess.DEVNULL)
    with (download.parent / "grades.csv").open(encoding="utf-8-sig", newline="") as table:
        rows = list(csv.DictReader(table))
    grades = {row.get("id", row["submission"]): [row[entry.slug] for entry in puzzles] for row in rows}
    assert len(grades) == len(rows), "a student has two rows"
    return grades


def measure(size: int, layout: str, options: argparse.Namespace) -> tuple[float, float]:
    """Seconds by the clock and of CPU time. Stops if any grade is wrong."""
    puzzles = entries()[: options.puzzles]
    with tempfile.TemporaryDirectory() as scratch:
        download, deserved = write_class(Path(scratch), size, puzzles, layout)
        start, before = time.perf_counter(), os.times()
        given = grade(
            download, puzzles, "--timeout", options.timeout, "--jobs", options.jobs, "--feedback", "pages"
        )
        wall, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])
    if given != deserved:
        wrong = {name: given.get(name) for name in given | deserved if given.get(name) != deserved.get(name)}
        sys.exit(f"Wrong grades: {wrong}")
    print(
        f"{layout}, {size}: all {size * len(puzzles):,} grades right, {wall:.1f} s, {cpu:.1f} s of CPU",
        flush=True,
    )
    return wall, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"small": 30, "large": 300, "puzzles": 3, "timeout": 5, "jobs": 4}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--layout", choices=LAYOUTS, action="append")
    options = parser.parse_args()
    for layout in options.layout or LAYOUTS:
        small, large = (measure(size, layout, options) for size in (options.small, options.large))
        size, wall, cpu = options.large / options.small, large[0] / small[0], large[1] / small[1]
        print(
            f"{size:g} times the submissions take {wall:.1f} times as long, and {cpu:.1f} times the CPU time"
        )


if __name__ == "__main__":
    main()
