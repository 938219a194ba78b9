"""The controls, without a browser."""

import gc
import weakref

import nbformat
import numpy as np
import pytest
from nbconvert import HTMLExporter

from tests.clones import MAP, execute, notebook_of
from tests.viz.stepper.states import texts
from warpwise.course.catalog import find
from warpwise.judge.checking import check_answer
from warpwise.puzzle import Case, Puzzle
from warpwise.source.files import load_text
from warpwise.viz.cases import Cases
from warpwise.viz.playground.costs import draw_playground
from warpwise.viz.playground.playground import Settings
from warpwise.viz.stepper import subjects
from warpwise.viz.stepper.stepper import KEPT_TAPES
from warpwise.viz.stepper.still import draw_step
from warpwise.viz.widgets.controls import PlaygroundControls, StepperControls
from warpwise.workspace.answers import reference, untouched

WIDGET = "application/vnd.jupyter.widget-view+json"


def controls_for(answer, **options):
    stepper = subjects.of_verdict(answer.check("simulate"))
    state = stepper.state(**options)
    return StepperControls(stepper, state, draw_step(stepper, state), set(options))


@pytest.fixture
def playground():
    settings = Settings("(4,8):(8,1)", "(1,4):(0,1)", 32, 128)
    return PlaygroundControls(settings, draw_playground(settings))


def test_the_buttons_move_and_the_picture_follows():
    controls = controls_for(untouched(find("fix_the_race")), step=0)
    tape, seen = controls.tape, {}
    barriers = tape.barrier_steps
    for name, step in [
        ("◀ Back", 0),
        ("Next barrier", barriers[0]),
        ("Next barrier", barriers[1]),
        ("◀ Back", barriers[1] - 1),
        ("Finding", tape.finding_step),
        ("Forward ▶", tape.finding_step + 1),
    ]:
        controls.buttons[name].click()
        assert f"Step {step} of" in controls.drawing.description
        seen[step] = bytes(controls.image.value)
    assert len(set(seen.values())) == len(seen) > 3


@pytest.mark.parametrize("name", ["◀ Back", "Forward ▶", "Next barrier", "Finding"])
def test_a_button_pauses_the_playing(name):
    controls = controls_for(untouched(find("fix_the_race")), step=1)
    (playing,) = [trait for trait in controls.play.trait_names() if trait.endswith("playing")]
    controls.play.set_trait(playing, True)
    controls.buttons[name].click()
    assert not getattr(controls.play, playing)


def test_choosing_a_warp_lets_go_of_the_thread():
    controls = controls_for(reference(find("fix_the_deadlock")), thread=5)
    assert controls.whom["thread"].value == 5 and controls.buttons["Finding"].disabled
    controls.whom["warp"].value = 1
    assert controls.whom["thread"].value is None and "Thread 32" in texts(controls.drawing)


def test_a_bad_cell_is_explained_as_plain_text_until_it_is_mended():
    controls = controls_for(reference(find("map")))
    controls.cell.value = "<b>out</b>"
    assert "&lt;b&gt;out" in controls.complaint.value and "<" not in controls.complaint.value
    controls.step.value = 1
    assert "Step 1 " in controls.drawing.description and controls.complaint.value
    controls.cell.value = "out[2]"
    assert not controls.complaint.value and "is made from a[2]" in controls.drawing.description


def controls_with_cases(answer):
    cases = Cases(answer.entry, answer.check("simulate"), answer.load)
    stepper = subjects.of_case(cases, cases.usual)
    return StepperControls(stepper, stepper.state(), draw_step(stepper, stepper.state()), set())


def test_another_case_opens_afresh_and_the_first_comes_back():
    controls = controls_with_cases(untouched(find("fix_the_race")))
    first, usual = bytes(controls.image.value), controls.case.value
    listed = controls.stepper.cases.listed
    largest = max(range(len(listed)), key=lambda at: listed[at].geometry.block_threads)
    controls.whom["thread"].value, controls.cell.value = 1, "a[1]"
    controls.case.value = largest + 1
    assert len(controls.whom["thread"].options) == 1 + listed[largest].geometry.block_threads
    assert f"Case {largest + 1} of" in " ".join(texts(controls.drawing)) and largest + 1 != usual
    assert (controls.step.value, controls.step.max) == (controls.tape.finding_step, controls.tape.last)
    controls.case.value = usual
    assert bytes(controls.image.value) == first


def test_a_case_in_which_the_kernel_does_not_compile_is_refused_in_words():
    def load():
        return load_text(source, "answer.py", "double")

    source = "from numba import cuda\nN = 1\n@cuda.jit\ndef double(out, a):\n    out[0] = a[N] * 2\n"
    ones = np.ones(1, np.float32)
    puzzle = Puzzle(
        reference=lambda a: 2 * a, cases=[Case(block=1, a=ones, constants={"N": n}) for n in (0, 0.5)]
    )
    stepper = subjects.of_case(Cases(puzzle, check_answer(puzzle, load, "simulate"), load), 1)
    controls = StepperControls(stepper, stepper.state(), draw_step(stepper, stepper.state()), set())
    controls.case.value = 2
    assert "In case 2, there is nothing to draw" in controls.complaint.value and controls.case.value == 1


def test_old_controls_let_go_of_their_recordings_and_still_work():
    first = controls_for(reference(find("map")))
    tape = weakref.ref(first.tape)
    for _ in range(KEPT_TAPES):
        controls_for(reference(find("map")))
    gc.collect()
    assert tape() is None
    first.buttons["Forward ▶"].click()
    assert "Step 1 of" in first.drawing.description


def test_sliders_and_text_follow_each_other(playground):
    playground.threads.rows.value = 8
    assert playground.threads.text.value == "(8,8):(8,1)" and "8×32 tile" in playground.drawing.description
    playground.threads.text.value = "(3,5)"
    assert [each.value for each in playground.threads.sliders] == [3, 5, "column-major"]
    playground.threads.text.value = "(3,"
    assert "is missing" in playground.drawing.description
    playground.threads.order.value = "row-major"
    assert playground.threads.text.value == "(3,5):(5,1)"


def test_the_atom_and_the_swizzle_change_the_costs(playground):
    playground.plain["atom_bits"].value = 32
    assert "16 wavefronts in 4 stores" in playground.drawing.description
    playground.swizzle[2].value, playground.swizzle[0].value = 5, 2
    assert "4 wavefronts in 4 stores" in playground.drawing.description


def test_where_widgets_cannot_run_the_still_picture_appears(tmp_path):
    call = 'show(1, map_kernel, view="steps")'
    no_widgets = "import sys\nsys.modules['ipywidgets'] = None\n"
    notebook = notebook_of(f"{MAP}\nfrom warpwise import show\n{call}", no_widgets + call)
    (_, live, stand_in), (_, still) = execute(notebook, tmp_path)
    assert {WIDGET, "image/png"} <= set(live.data) and "Step 0 of" in live.data["text/plain"]
    assert "image/png" in still.data and WIDGET not in still.data
    notebook.metadata.pop("widgets", None)  # JupyterLab saves none, unless it is told to.
    exported, _ = HTMLExporter(template_name="basic").from_notebook_node(nbformat.from_dict(notebook))
    assert "Run this cell again" in stand_in.data["text/plain"]
    assert exported.count('src="data:image/png') - exported.count('style="display: none"') == 2
