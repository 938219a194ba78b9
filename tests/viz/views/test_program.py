"""The picture of a host function's call, and of the launches in it."""

from itertools import pairwise

import pytest

from tests.puzzles.answers import edited, verdict_on
from tests.viz.pictures import crossed_labels, frames, overlapping_labels, words
from warpwise import show
from warpwise.analysis.programs import Stretch, stretches
from warpwise.course import stubs
from warpwise.course.catalog import entries, find
from warpwise.viz.cases import Cases
from warpwise.viz.painter.drawing import Arrow, Box, Text
from warpwise.viz.painter.machine import CORES
from warpwise.viz.painter.page import SCREEN_HEIGHT
from warpwise.viz.painter.palette import ALARM
from warpwise.viz.programs import Program
from warpwise.viz.widgets.programs import ProgramControls

HOST_PUZZLES = [entry for entry in entries() if entry.puzzle.host_function]


def program_of(number, *edits):
    return Program.of(Cases(find(number), verdict_on(number, edited(number, *edits))), None)


def launch_bars(drawing):
    """The left and the right edge of each, from the top row down."""
    bars = [box.corners for box in drawing.each(Box) if box.fill == CORES]
    return [(first[0], third[0]) for first, _, third, _ in bars if third[1] - first[1] > 20]


def assert_reads_well(drawing):
    assert drawing.height <= SCREEN_HEIGHT
    assert crossed_labels(drawing) == [] and overlapping_labels(drawing) == []


@pytest.mark.parametrize("entry", HOST_PUZZLES, ids=lambda entry: entry.slug)
def test_a_goal_reads_well_and_its_last_launch_opens(entry):
    program = Program.of(Cases(entry), None)
    assert_reads_well(program.whole())
    count = len(program.trial.journal.launches)
    assert f"Launch {count} of {count}" in words(program.launch(count))


def test_it_lists_the_copies_and_launches_in_order_with_their_lines():
    texts = [each.text for each in program_of(51).whole().each(Text)]
    listed = [each for each in texts if each.startswith(("copy ‘", "launch 1"))]
    assert listed == [
        "copy ‘x’ to the device",
        "copy ‘y’ to the device",
        "launch 1",
        "copy ‘result’ to the host",
    ]
    assert any("return out.copy_to_host()" in each for each in texts)


def test_chunks_that_overlap_follow_closely_and_those_that_wait_do_not():
    overlapping = launch_bars(Program.of(Cases(find(55)), None).whole())
    waiting = launch_bars(program_of(55, "previous = arrived", "stream.synchronize()").whole())
    assert len(overlapping) == len(waiting) == 4
    assert all(first[1] == pytest.approx(second[0]) for first, second in pairwise(overlapping))
    assert all(first[1] < second[0] - 50 for first, second in pairwise(waiting))


def test_an_arrow_is_drawn_for_each_wait_for_an_event():
    assert len(Program.of(Cases(find(55)), None).whole().each(Arrow)) == 3 + 1  # and the axis
    assert len(program_of(55, "previous = arrived", "stream.synchronize()").whole().each(Arrow)) == 1


def test_a_wrong_answer_is_drawn_and_not_the_goal_but_a_stub_is():
    wrong = stubs.load(find(54), edited(54, "RATE * (", "2 * RATE * ("), "answer.py")
    assert "what the function did" in words(show(54, wrong)) and "✗ result[1, 1]" in words(show(54, wrong))
    assert "the goal (there is no answer of yours" in words(show(54, stubs.stub(find(54))))


def test_a_race_frames_the_copy_and_the_launch():
    drawing = program_of(55, "previous.wait(stream)", "pass").whole()
    assert "✗ two streams use a[1]" in words(drawing) and len(frames(drawing, ALARM, 2)) == 2
    (_, copy_top), (_, launch_top) = (corner for corner, _ in frames(drawing, ALARM, 2))
    assert copy_top != launch_top  # They are on different streams.
    assert_reads_well(drawing)


def test_the_launch_at_fault_opens_with_its_finding_and_can_be_stepped_through():
    answer = stubs.load(find(51), edited(51, "if i < x.size", "if i <= x.size"), "answer.py")
    assert "✗ x[5] is out of bounds" in words(show(51, answer, view="flow"))
    assert "6 threads run line" in show(51, answer, view="steps").description


def test_a_launch_of_a_wrong_answer_tells_of_the_wrong_cell_and_shows_what_was_never_written():
    said = words(program_of(56, "if row < out.size", "if row < out.size - 1").launch(1))
    assert "The call's fault: result[2] is never written" in said and "holds no value" in said
    assert "out[2] is written by no" in said


def test_a_long_loop_is_folded_and_fits():
    drawing = Program.of(Cases(find(62)), 9).whole()
    assert "↑ the 6 lines above, 49 more times, as launches 7–300" in words(drawing)
    assert_reads_well(drawing)


def test_so_do_hundreds_of_operations_that_all_differ():
    growing = "for n in range(1, 99):\n        cuda.to_device(np.ones(n**2))\n    return out"
    assert_reads_well(program_of(51, "return out", growing).whole())


def test_loops_are_found_again():
    assert list(stretches("ab" + "xyz" * 3 + "cc")) == [
        *(Stretch(start, 1, 0) for start in (0, 1)),
        Stretch(2, 3, 2),
        *(Stretch(start, 1, 0) for start in (11, 12)),
    ]


def test_the_controls_open_any_launch_and_go_back():
    program = Program.of(Cases(find(52)), None)
    controls = ProgramControls(program, program.whole())
    controls.launch.value = 2
    assert "Launch 2 of 3: scan_tiles" in words(controls.drawing) and not controls.view.disabled
    controls.view.value = "sectors"
    assert "sector" in words(controls.drawing)
    controls.launch.value = 0
    assert "launches: 3" in words(controls.drawing) and controls.view.disabled
