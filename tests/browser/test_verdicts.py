"""Solutions and stubs, typed into their chapters' pages."""

import os

import pytest

from tests.support import ROOT
from warpwise.course.catalog import entries
from warpwise.site.blocks import blocks_of
from warpwise.site.tasks import PuzzleTask, StepTask

EVERY_PUZZLE = bool(os.environ.get("WARPWISE_EVERY_PUZZLE"))
CHAPTERS = (
    list(dict.fromkeys(entry.chapter for entry in entries())) if EVERY_PUZZLE else ["3_warps_and_atomics"]
)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_every_stub_fails_and_every_solution_passes_and_is_drawn(new_reader, chapter):
    reader = new_reader().open(chapter)
    blocks = blocks_of(ROOT / "book" / "text" / f"{chapter}.md", ROOT)
    tasks = [block for block in blocks if isinstance(block, PuzzleTask | StepTask)]
    assert tasks
    for task in tasks:
        puzzle = reader.puzzle(task.name)
        is_repair = isinstance(task, PuzzleTask) and task.subject.puzzle.starter_finding
        assert puzzle.press("Check").startswith(f"{'✗' if is_repair else '○'} {task.title}")
        assert puzzle.check(task.code(solved=True)).startswith(f"✓ {task.title}")
        assert task.title in puzzle.drawn()
    solved = sum(isinstance(task, PuzzleTask) for task in tasks)
    assert reader.menu.inner_text().startswith(f"{solved} of ")
