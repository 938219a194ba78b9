"""The step at which a broken rule opens, and the thread that is followed there."""

import pytest

from tests.puzzles.answers import edited, verdict_on, with_body
from warpwise.viz.stepper import subjects

READS_THE_MIRROR = """
    col, row = cuda.grid(2)
    side = cuda.blockDim.x
    x = a[row, col]
    if row > 0 or col >= side:
        x = a[row, col ^ (side - 1)]
    tile = cuda.shared.array(16, float32)
    if row == 0 and col < side:
        tile[col] = x
    cuda.syncthreads()
    if row == 0 and col < side:
        x = tile[side - 1 - col]
    out[row, col] = x
"""
LAST_THREAD_READS_ALL = """
    t = cuda.threadIdx.x
    if t == cuda.blockDim.x - 1:
        total = float32(0)
        for k in range(a.size):
            total += a[k] * b[k]
        out[0] = total
"""


def opening(number, source):
    """The finding, the line of the first picture, and the id of the thread that it follows."""
    stepper = subjects.of_verdict(verdict_on(number, source))
    state = stepper.state()
    moment = state.tape.recording.moments[state.step]
    assert stepper.finding.kind == "rule" and state.thread in moment.threads
    return stepper.finding, moment, state.tape.recording.ids(state.thread)


def cells_accessed(moment, thread):
    pairs = ((each, each.offsets[each.threads == thread]) for each in moment.accesses)
    return [each.allocation.cell(offset) for each, offsets in pairs for offset in offsets]


@pytest.mark.parametrize(
    ("number", "source", "says", "line"),
    [
        (31, edited(31, "threadIdx.x", "threadIdx.x ^ 1"), "is read by", "x = source[i]"),
        (9, with_body(9, READS_THE_MIRROR), "touches", "col ^"),
    ],
    ids=["by_owner", "own_cell_only"],
)
def test_a_read_by_the_wrong_owner_opens_at_that_read(number, source, says, line):
    finding, moment, thread = opening(number, source)
    assert says in finding.summary and line in moment.site.text
    assert thread == finding.threads[0] and finding.cell in cells_accessed(moment, thread)


def test_a_cell_that_is_read_too_often_opens_at_the_read_too_many():
    again = "        y = source[i]\n        target[i] = (y[0] + 10,"
    finding, moment, thread = opening(31, edited(31, "        target[i] = (x[0] + 10,", again))
    assert "is read 2 times" in finding.summary and "y = source[i]" in moment.site.text
    assert finding.cell in cells_accessed(moment, thread)


def test_a_count_opens_where_the_busy_thread_starts_on_it():
    finding, moment, thread = opening(12, with_body(12, LAST_THREAD_READS_ALL))
    assert "reads" in finding.summary and thread == 7
    assert [str(cell) for cell in cells_accessed(moment, thread)] == ["a[0]", "b[0]"]
