import nbformat
import pytest

from tests.clones import generated
from tests.support import ROOT
from warpwise.course import book
from warpwise.course.chapters import lessons
from warpwise.course.exercises import exercises
from warpwise.site.blocks import Example, NamedExercise, NamedQuestion, blocks_of, requests_for
from warpwise.site.pages import PageWriter
from warpwise.site.tasks import PuzzleTask, StepTask, all_tasks


@pytest.fixture(scope="module")
def pages():
    return {lesson.stem: list(blocks_of(lesson, ROOT)) for lesson in lessons(ROOT)}


def test_the_pages_have_every_puzzle_exercise_and_example_of_the_notebooks(pages):
    blocks = [block for page in pages.values() for block in page]
    named = [
        each.name
        for each in blocks
        if isinstance(each, PuzzleTask | StepTask | NamedExercise | NamedQuestion)
    ]
    assert sorted(named) == sorted({task.name for task in all_tasks()} | exercises(ROOT).keys())
    for name, page in pages.items():
        cells = nbformat.reads(generated()[f"book/{name}.ipynb"], 4).cells
        examples = [each for each in page if isinstance(each, Example)]
        assert {each.code for each in examples} <= {cell.source for cell in cells}
        assert len({each.path for each in examples}) == len(examples), "two would share their edits"
        assert len(requests_for(page)) == len(examples) + sum(isinstance(each, PuzzleTask) for each in page)


def test_a_passage_can_be_for_one_medium(tmp_path):
    lesson = tmp_path / "1.md"
    lesson.write_text(
        "a\n<!-- only: site -->\nb\n<!-- end only -->\n<!-- only: notebook -->\nc\n<!-- end only -->\nd\n"
    )
    assert [book.text_of(lesson, ROOT, medium) for medium in ("site", "notebook")] == [
        "a\nb\nd\n",
        "a\nc\nd\n",
    ]


def test_an_output_stays_text_and_a_fence_in_it_ends_nothing(tmp_path):
    example = Example("print(1)", "examples/1/a.txt")
    picture = {"kind": "picture", "format": "svg", "data": "<svg/>", "alt": '"><i>', "width": 1, "height": 2}
    lines = [{"kind": "text", "text": text} for text in ("<b>\n", "```\n")]
    text = PageWriter({example: [*lines, picture]}, tmp_path).markdown([example])
    assert '<pre class="">&lt;b&gt;\n```\n</pre>' in text and 'alt="&quot;&gt;&lt;i&gt;"' in text
    assert '\n``````{raw} html\n<div class="ww-outputs">' in text
    assert [path.read_text() for path in tmp_path.glob("pictures/*.svg")] == ["<svg/>"]
