"""Generates the notebooks from the lessons, the harnesses and the solutions."""

import re
from pathlib import Path
from typing import Literal

import jupytext
import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from warpwise.course import records, stamps, stubs
from warpwise.course.catalog import Entry, entries
from warpwise.course.chapters import PLACEMENT, lessons, placed_in, without_puzzles
from warpwise.course.comparisons import find_comparison
from warpwise.course.exercises import find_exercise
from warpwise.course.files import read_text
from warpwise.course.settings import settings_of
from warpwise.diagnostics.errors import CourseError
from warpwise.sim.geometry import rank

FRONT = "front"  # the lesson that is the web book's front page
IMAGES = "book/images"
BESIDE_LESSONS = ("book/text/exercises/**/*.py", f"{IMAGES}/*")  # what they need
_RECORD = re.compile(r"^<!-- record: (\w+)((?: \d+)*) -->$", re.MULTILINE)  # stands for saved figures
EXERCISE = re.compile(r"^<!-- exercise: (\w+) -->$", re.MULTILINE)  # stands for an exercise and its check
_SPEED = re.compile(r"^<!-- speed: (\w+) -->$", re.MULTILINE)  # stands for a slow way beside a fast one
_ONLY = re.compile(r"^<!-- only: (notebook|site) -->\n(.*?)^<!-- end only -->\n", re.MULTILINE | re.DOTALL)
_COMMENT = re.compile(r"<!--(?! *puzzle: *\w+ *-->| (exercise|only): \w+ -->| end only -->).*?-->", re.DOTALL)
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def generated(root: Path) -> dict[str, str]:
    """The text of each stub and notebook, by its path from `root`."""
    files = {f"puzzles/{entry.slug}/kernel.py": stubs.stub_file(entry) for entry in entries(root)}
    for lesson in lessons(root):
        files[f"book/{lesson.stem}.ipynb"] = notebook(lesson, root, solved=False)
        if placed_in(lesson) and not settings_of(root).handout:
            files[f"solutions/{lesson.stem}.ipynb"] = notebook(lesson, root, solved=True)
    return files


def text_of(lesson: Path, root: Path, medium: Literal["notebook", "site"]) -> str:
    """With its figures and comparisons filled in. Puzzles and exercises are still only placed."""
    text = read_text(lesson)
    text = _ONLY.sub(lambda match: match[2] if match[1] == medium else "", text)
    text = _with_records(text, root)
    return _SPEED.sub(lambda match: find_comparison(match[1], root=root).lesson_text(match[1]), text)


def for_a_handout(lesson: Path, root: Path) -> str:
    """Without the author's comments. A comparison runs solutions, so only its recorded times are left."""

    def recorded(match: re.Match[str]) -> str:
        times = records.table(root, match[1]) if match[1] in records.speed_record(root) else ""
        return find_comparison(match[1], root=root).lesson_text(match[1], in_place_of_the_cell=times)

    return _COMMENT.sub("", _SPEED.sub(recorded, _with_records(read_text(lesson), root)))


def _with_records(text: str, root: Path) -> str:
    return _RECORD.sub(lambda match: records.table(root, match[1], match[2].split()), text)


def cells_of(text: str) -> list[nbformat.NotebookNode]:
    """A fence marked `python` is a cell that runs. One marked `py` is only a listing."""
    return [cell for cell in jupytext.reads(text.strip() + "\n", "md").cells if cell.source.strip()]


def notebook(lesson: Path, root: Path, solved: bool) -> str:
    """A chapter for students, or solved and explained. Neither holds any output."""
    by_name = {entry.name: entry for entry in entries(root)}
    cells = []
    text = text_of(lesson, root, "notebook")
    text = EXERCISE.sub(lambda match: find_exercise(root, match[1]).lesson_text(match[1], solved), text)
    text = _linked_to_notebooks(text, root, solved)
    for position, part in enumerate(PLACEMENT.split(text)):  # prose, a puzzle's name, prose, and so on
        if position % 2 == 0:
            cells += cells_of(part)
        elif part in by_name:
            cells += _puzzle_cells(by_name[part], solved)
        else:
            advice = "Give its name, as in `<!-- puzzle: dot_product -->`"
            raise CourseError(f"{lesson.name} places the puzzle {part!r}, which has no harness. {advice}")
    for number, cell in enumerate(cells):
        cell.id = stamps.cell_id(number)
        cell.metadata = {}
    metadata = _METADATA | stamps.stamp(stamps.cell_digest(cell.source) for cell in cells)
    return nbformat.writes(new_notebook(cells=cells, metadata=metadata)) + "\n"


def _linked_to_notebooks(text: str, root: Path, solved: bool) -> str:
    """A lesson links to other lessons. One that sets no puzzle has no notebook among the solutions."""
    elsewhere = without_puzzles(root) if solved else frozenset()
    for lesson in lessons(root):
        folder = "../book/" if lesson.stem in elsewhere else ""
        text = text.replace(f"]({lesson.name}", f"]({folder}{lesson.stem}.ipynb")
    return text


def task_of(entry: Entry) -> str:
    """The task, its rules and its launch, as Markdown."""
    text = stubs.task_text(entry.puzzle)
    if not entry.puzzle.host_function:
        text += f"\n\n**Launch** of the first case, drawn below: `{_launch(entry)}`"
    return text


def _puzzle_cells(entry: Entry, solved: bool) -> list[nbformat.NotebookNode]:
    number, name = entry.number, entry.kernel_name
    text = f"### Your task\n\n{task_of(entry)}"
    if not solved and entry.has_solution:
        address = f"../solutions/{entry.chapter}.ipynb#{entry.title.replace(' ', '-')}"
        text += f"\n\nIf you are stuck, there are hints below, and then the [solution]({address}), explained."
    # Each cell imports what it calls, since it may be the first that is run.
    goal = f"from warpwise import show\n\nshow({number})  # the goal"
    task = [new_markdown_cell(text), new_code_cell(goal)]
    if solved:
        code = stubs.checking_cell(stubs.solution_code(entry), f"assert check({number}, {name}).passed")
        return [*task, new_code_cell(code), new_markdown_cell(stubs.explanation(entry))]
    what = "function" if entry.puzzle.host_function else "kernel"
    show = f"from warpwise import show\n\nshow({number}, {name})  # what your {what} did"
    hint = f"from warpwise import hint\n\nhint({number}, 0)  # stuck? Change the 0 to 1, 2 or 3"
    return [*task, *map(new_code_cell, [stubs.stub_cell(entry), show, hint])]


def _launch(entry: Entry) -> str:
    """The first case, as numba's own `kernel[grid, block](…)`."""
    case = entry.puzzle.first_case()
    axes_in_use = [dims[: rank(dims)] for dims in (case.geometry.grid, case.geometry.block)]
    configuration = ", ".join(str(sizes[0] if len(sizes) == 1 else sizes) for sizes in axes_in_use)
    if case.shared_bytes:
        configuration += f", 0, {case.shared_bytes}"  # 0 is the default stream
    maps = {name: f"TensorMap({name}, {box}, {swizzle})" for name, (box, swizzle) in case.maps.items()}
    arguments = ", ".join(maps.get(name, name) for name in [*entry.puzzle.outputs, *case.inputs])
    return f"{entry.kernel_name}[{configuration}]({arguments})"
