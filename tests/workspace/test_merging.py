"""The merge of a student's notebook with the course's newer one."""

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.clones import MAP
from warpwise.course import stamps
from warpwise.workspace.merging import merged

STUB, NEW_STUB = MAP.replace("out[i] = a[i] + 10", "# here"), MAP.replace("out[i] = a[i] + 10", "# Here.")
MISSPELT = MAP.replace("map_kernel", "mop_kernel") + "check(1, map_kernel)"
ONE, TWO = "the first part of a lesson", "then comes what follows on from it"
NEW_ONE, NEW_TWO = "the first part of the lesson", "then comes what follows from it"


def handed_out(sources):
    cells = [nbformat.v4.new_code_cell(text, id=stamps.cell_id(at)) for at, text in enumerate(sources)]
    return nbformat.v4.new_notebook(cells=cells, metadata=stamps.stamp(map(stamps.cell_digest, sources)))


def update(base, mine, new):
    """In `mine`, a pair is a position in the base and what that cell now holds. Text is a new cell."""
    notebook = handed_out(base)
    notebook.cells = [
        nbformat.v4.new_code_cell(each[1], id=stamps.cell_id(each[0]))
        if isinstance(each, tuple)
        else nbformat.v4.new_code_cell(each)
        for each in mine
    ]
    result = merged(notebook, stamps.handed_out(notebook, "book/mine.ipynb"), handed_out(new)).document
    ids = [cell["id"] for cell in result["cells"]]
    assert len(set(ids)) == len(ids)
    return [cell["source"] for cell in result["cells"]]


@pytest.mark.parametrize(
    ("mine", "expected"),
    [
        ([ONE, TWO, STUB], [NEW_ONE, NEW_TWO, NEW_STUB]),
        ([ONE, TWO, f"{STUB}  \r\n"], [NEW_ONE, NEW_TWO, NEW_STUB]),
        ([ONE, TWO, MAP], [NEW_ONE, NEW_TWO, MAP]),
        ([ONE, TWO, MISSPELT], [NEW_ONE, NEW_TWO, MISSPELT]),
        (["top", ONE, "mine", TWO, STUB, "end"], ["top", NEW_ONE, "mine", NEW_TWO, NEW_STUB, "end"]),
        ([(0, f"{ONE}, noted"), TWO, STUB], [NEW_ONE, f"{ONE}, noted", NEW_TWO, NEW_STUB]),
        ([ONE, TWO, STUB, "check(1, map_kernel)"], [NEW_ONE, NEW_TWO, NEW_STUB, "check(1, map_kernel)"]),
        ([ONE, TWO], [NEW_ONE, NEW_TWO, NEW_STUB]),
    ],
    ids=["untouched", "spaces", "answer", "misspelt", "own cells", "both changed", "scratch", "deleted"],
)
def test_the_lessons_are_renewed_around_the_students_cells(mine, expected):
    assert update([ONE, TWO, STUB], mine, [NEW_ONE, NEW_TWO, NEW_STUB]) == expected


def test_an_edited_cell_that_the_course_has_not_changed_is_not_doubled():
    assert update([ONE, TWO], [(0, "mine"), TWO], ["new", ONE, NEW_TWO]) == ["new", "mine", NEW_TWO]


def test_no_stub_is_put_back_below_an_answer_that_was_moved():
    assert update([ONE, TWO, STUB], [MAP, ONE, TWO], [ONE, TWO, NEW_STUB]) == [MAP, ONE, TWO]


def test_a_kernel_that_is_imported_is_an_answer_too():
    imported = "from mine import map_kernel\ncheck(1, map_kernel)"
    assert update([ONE, STUB], [ONE, imported], [ONE, NEW_STUB]) == [ONE, imported]


def test_a_deleted_cell_stays_away_unless_the_course_has_changed_it():
    assert update([ONE, TWO, STUB], [MAP], [ONE, NEW_TWO, STUB]) == [NEW_TWO, MAP]


def test_the_students_choice_of_kernel_is_kept():
    mine, course = handed_out([ONE]), handed_out([NEW_ONE])
    mine.metadata.kernelspec, course.metadata.kernelspec = {"name": "mine"}, {"name": "python3"}
    document = merged(mine, stamps.digests_of(mine), course).document
    assert document["metadata"]["kernelspec"] == {"name": "mine"}
    assert stamps.handed_out(document, "") == stamps.digests_of(course)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.sampled_from([ONE, TWO, STUB, MAP, MISSPELT, "mine", "hint(1, 2)", f"{ONE}, noted", ""])),
    st.lists(st.sampled_from([ONE, NEW_ONE, TWO, NEW_TWO, NEW_STUB, "hint(1, 0)"]), unique=True),
)
def test_whatever_the_two_have_done_the_students_cells_stay_in_order_and_the_prose_is_new(mine, new):
    base = [ONE, TWO, STUB]
    result = update(base, mine, new)
    assert [each for each in result if each not in new] == [each for each in mine if each not in base]
    prose = [each for each in new if each in (NEW_ONE, NEW_TWO, *{ONE, TWO}.intersection(mine))]
    assert [each for each in result if each in prose] == prose
