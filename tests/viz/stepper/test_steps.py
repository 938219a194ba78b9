"""The stepper on kernels given to `simulate`."""

from dataclasses import replace

import numpy as np
import pytest
from numba import cuda, float32
from PIL import Image

from tests.support import counting, zeros
from tests.viz.stepper.states import assert_legible, contents, steps_on, tape_of, texts, words
from warpwise import simulate
from warpwise.analysis import recorder
from warpwise.analysis.recording import KNOWN, UNDEFINED, UNWRITTEN
from warpwise.diagnostics.errors import BadOption
from warpwise.sim import run as running
from warpwise.sim.geometry import Geometry
from warpwise.simulation import Run
from warpwise.source.function import capture
from warpwise.viz.painter import packing, palette
from warpwise.viz.stepper import film, memory, subjects
from warpwise.viz.stepper.still import WAITING


@cuda.jit
def tree(out, a):
    cache = cuda.shared.array(8, float32)
    t = cuda.threadIdx.x
    cache[t] = a[cuda.grid(1)]
    cuda.syncthreads()
    stride = 4
    while stride > 0:
        if t < stride:
            cache[t] += cache[t + stride]
        cuda.syncthreads()
        stride //= 2
    if t == 0:
        out[cuda.blockIdx.x] = cache[0]


@cuda.jit
def racy(out, a):
    box = cuda.shared.array(4, float32)
    t = cuda.threadIdx.x
    box[t] = a[t]
    out[t] = box[(t + 1) % 4]


@cuda.jit
def strided(out, a):
    tile = cuda.shared.array((32, 32), float32)
    t = cuda.threadIdx.x
    tile[t % 32, t // 32] = a[8 * t]
    for k in range(2):
        out[k, t] = 1


@cuda.jit
def endless(out):
    n = 0
    while out[0] >= 0:
        n += 1
        out[1] = n


@pytest.fixture
def summed():
    return simulate(tree, 2, 8, zeros(2), counting(16))


@pytest.fixture
def panels(monkeypatch):
    """The grids of the latest picture, by the first word of their titles."""
    drawn, paint = {}, packing._paint

    def keep(cells, grid):
        drawn[grid.title.partition(" (")[0]] = grid
        paint(cells, grid)

    monkeypatch.setattr(packing, "_paint", keep)
    return drawn


def framed(panel, pen):
    return np.flatnonzero(next(cells for cells, each in panel.frames if each == pen)).tolist()


def names(panel):
    return {place: lines[0] for place, lines in panel.labels.items() if lines[0][:1].isalpha()}


def test_a_step_is_a_line_and_the_threads_that_run_it():
    tape = tape_of(simulate(tree, 1, 8, zeros(1), counting(8)))
    course = [(each.site.text.split()[0], len(each.threads)) for each in tape.recording.moments[:-1]]
    rounds = [
        [("while", 8), ("if", 8), ("cache[t]", adders), ("cuda.syncthreads()", 8), ("stride", 8)]
        for adders in (4, 2, 1)
    ]
    start = [("def", 8), ("t", 8), ("cache[t]", 8), ("cuda.syncthreads()", 8), ("stride", 8)]
    end = [("while", 8), ("if", 8), ("out[cuda.blockIdx.x]", 1)]
    assert course == [*start, *rounds[0], *rounds[1], *rounds[2], *end]
    assert tape.barrier_steps == steps_on(tape, "syncthreads") == [3, 8, 13, 18]


def test_memory_goes_backwards_as_well_as_forwards(summed):
    tape = tape_of(summed)
    first, second, _ = steps_on(tape, "+=")
    assert contents(tape, "cache", second)[0].tolist() == [16, 20, 10, 12, 5, 6, 7, 8]
    assert contents(tape, "cache", first)[0].tolist() == [6, 8, 10, 12, 5, 6, 7, 8]
    assert contents(tape, "cache", first, owner=1)[0][0] == 9 + 13
    assert (contents(tape, "cache", 0)[1] == UNWRITTEN).all()
    assert contents(tape, "out", tape.last)[0].tolist() == [36, 100]


def test_the_picture_has_the_line_the_variables_and_the_accesses(summed, panels):
    picture = summed.show(view="steps", step=steps_on(tape_of(summed), "+=")[1], block=1, thread=1)
    assert "4 threads run line" in picture.description
    assert {"Thread 1 of block 1", "t = 1", "stride = 2", "▶"} <= set(texts(picture))
    assert framed(panels["cache"], memory.READ) == [0, 1, 2, 3]
    assert framed(panels["cache"], memory.WRITTEN) == [0, 1]
    assert panels["cache"].labels[0, 0][1] == str(9 + 11 + 13 + 15)


def test_threads_run_wait_or_have_finished(panels):
    @cuda.jit
    def kernel(out):
        t = cuda.threadIdx.x
        if t == 3:
            return
        if t == 0:
            cuda.syncthreads()
            out[0] = 1
        else:
            out[t] = 2
            cuda.syncthreads()

    run = simulate(kernel, 1, 4, zeros(4))
    picture = run.show(view="steps", step=steps_on(tape_of(run), "= 2")[0])
    expected = [WAITING, palette.fill(run.geometry, 1), palette.fill(run.geometry, 2), palette.IDLE]
    assert np.allclose(panels["Block 0"].fills[0], expected)
    assert "1 wait" in texts(picture)
    stuck = run.show(view="steps")
    assert "3 threads unfinished" in stuck.description and {"1 wait", "2 wait"} <= set(texts(stuck))


def test_variables_of_every_kind_are_shown_even_if_unused():
    @cuda.jit(device=True)
    def twice(x):
        y = 2 * x
        return y

    @cuda.jit
    def kernel(out, size):
        junk = cuda.shared.array(1, float32)
        half = cuda.threadIdx.x / 2
        pair = (size, half > 0)  # noqa: F841
        garbage = junk[0]  # noqa: F841
        out[0, cuda.threadIdx.x] = twice(1) + twice(half)

    run = simulate(kernel, 1, 2, zeros((1, 2)), 7)
    shown = texts(run.show(view="steps", step=-1, thread=1))
    assert {"size = 7", "half = 0.5", "pair = (7, True)", "garbage = undefined"} <= set(shown)
    inside = texts(run.show(view="steps", step=steps_on(tape_of(run), "y = 2")[1], thread=1))
    assert {"Thread 1, in twice", "x = 0.5", "y = 1"} <= set(inside)


def test_taking_notes_does_not_change_what_is_found():
    @cuda.jit
    def kernel(out):
        t = cuda.threadIdx.x
        if t < 2:
            cuda.syncthreads()
            out[t] = 1
        unused = t + 1  # noqa: F841

    run = simulate(kernel, 1, 4, zeros(4))
    assert not run.findings and tape_of(run).recording.found is None


def test_it_opens_at_the_finding(panels):
    run = simulate(racy, 1, 4, zeros(4), counting(4))
    picture = run.show(view="steps")
    assert f"run line {run.findings[0].lines[-1]}." in picture.description
    assert "✗ race on box[1]" in words(picture)
    assert framed(panels["box"], memory.AT_FAULT) == [1]


def test_an_undefined_value_is_not_shown_as_a_number():
    @cuda.jit
    def kernel(out):
        box = cuda.shared.array(3, float32)
        box[0] = box[1] + 1
        box[2] = 5

    tape = tape_of(simulate(kernel, 1, 1, zeros(1)))
    assert contents(tape, "box", tape.last)[1].tolist() == [UNDEFINED, UNWRITTEN, KNOWN]


def test_it_starts_from_the_original_arguments_and_leaves_the_callers_alone():
    @cuda.jit
    def kernel(whole, odd):
        whole[1] += 10
        odd[1] = odd[0]

    a = counting(4)
    run = simulate(kernel, 1, 1, a, a[1::2])
    a[0] = -1
    tape = tape_of(run)
    assert contents(tape, "whole", 0)[0].tolist() == [1, 2, 3, 4]
    assert contents(tape, "odd", tape.last)[0].tolist() == [12, 12]
    assert a.tolist() == [-1, 12, 3, 12]


def test_odd_arguments_are_drawn():
    @cuda.jit
    def kernel(pair, records, single, empty, turned):
        pair[0][0] = pair[1][1, 0]
        records[1].x = 3
        single[()] = 1j
        turned[0, 1] = pair[0].view(np.uint8)[0]

    records = np.zeros(2, np.dtype([("x", "f4"), ("y", "i4")]))
    pair = zeros(2), np.broadcast_to(counting(2), (2, 2))
    turned = counting((3, 2)).T[::-1]
    run = simulate(kernel, 1, 1, pair, records, zeros((), np.complex64), zeros(0), turned)
    assert not run.findings
    tape = tape_of(run)
    assert contents(tape, "turned", tape.last)[0].tolist() == turned.ravel().tolist()
    for cell in "pair[0][0]", "records[1]", "single[]", "turned[0, 1]", None:
        assert_legible(run.show(view="steps", step=-1, cell=cell, block=0, colour="sector"))


def test_a_block_a_warp_or_a_thread_shows_all_that_it_owns(summed, panels):
    summed.show(view="steps", step=0, block=1)
    assert list(names(panels["a"])) == [(0, at) for at in range(8, 16)]
    summed.show(view="steps", step=0, thread=1)
    assert list(names(panels["cache"])) == [(0, 1), (0, 3), (0, 5)]
    simulate(strided, 1, 64, zeros((2, 64)), counting(512)).show(view="steps", warp=1)
    coloured = (panels["out"].fills != 1).any(axis=2)
    assert coloured[:, 32:].all() and not coloured[:, :32].any()


@pytest.mark.parametrize(
    ("colour", "array", "labels"),
    [
        ("thread", "a", ["T0", "T1", "T0", "T1"]),
        ("warp", "a", ["W0"] * 4),
        ("value", "a", ["V1", "V1", "V0", "V0"]),
        ("sector", "a", ["S0", "S0", "S1", "S1"]),
        ("bank", "box", ["B0", "B1", "B0", "B1"]),
    ],
)
def test_colours(colour, array, labels, panels):
    @cuda.jit
    def kernel(a):
        box = cuda.shared.array(34, float32)
        t = cuda.threadIdx.x
        box[32 + t] = a[8 + t]
        box[t] = a[t]

    simulate(kernel, 1, 2, counting(10)).show(view="steps", colour=colour, block=0)
    named = names(panels[array])
    assert list(named.values()) == labels
    assert len({tuple(panels[array].fills[place]) for place in named}) == len(set(labels))


def test_a_local_array_shows_the_chosen_threads_values(panels):
    @cuda.jit
    def kernel(a):
        kept = cuda.local.array(1, float32)
        kept[0] = a[cuda.threadIdx.x]

    simulate(kernel, 1, 4, counting(4096)).show(view="steps", step=-1, thread=2)
    assert panels["kept"].labels == {(0, 0): ("3",)}


@pytest.mark.parametrize(("rows", "label"), [(2, ("T3", "4")), (18, ("T3 4",))])
def test_a_cell_shows_its_thread_and_its_value(rows, label, panels):
    @cuda.jit
    def kernel(a):
        a[0, cuda.threadIdx.x] += 0

    simulate(kernel, 1, 8, counting((rows, 16))).show(view="steps", step=1)
    assert panels["a"].labels[0, 3] == label and panels["a"].labels[1, 0][-1] == "17"


def test_shared_memory_that_is_never_used_is_left_out_unless_it_is_asked_about(panels):
    @cuda.jit
    def kernel(a):
        tile = cuda.shared.array((16, 16), float32)
        tile[1, cuda.threadIdx.x] = a[cuda.threadIdx.x]

    run = simulate(kernel, 1, 3, counting(3))
    run.show(view="steps", step=-1)
    assert panels["tile"].fills.shape[:2] == (2, 4) and panels["tile"].labels[1, 2][1] == "3"
    run.show(view="steps", cell="tile[5, 6]")
    assert tuple(panels["tile"].fills[5, 6]) == memory.ASKED


def test_a_step_says_what_it_costs_a_warp():
    run = simulate(strided, 1, 64, zeros((2, 64)), counting(512))
    (step,) = steps_on(tape_of(run), "a[8 * t]")
    assert (
        "a (32 sectors for warp 1)" in run.show(view="steps", step=step, colour="sector", warp=1).description
    )
    assert "tile (32 wavefronts for warp 0)" in run.show(view="steps", step=step, colour="bank").description


def test_a_cell_tells_its_history(summed):
    said = summed.show(view="steps", step=-1, cell="cache[3]", block=1).description
    assert "cache[3] is written by thread 3 of block 1 (steps 2 to 7)" in said
    assert "read by thread 3 of block 1, thread 1 of block 1 (steps 7 to 12)" in said
    assert "from step 7, 28, is made from a[11], a[15]." in said
    assert (
        "from step 2, 12, is made from a[11]."
        in summed.show(view="steps", step=3, cell="cache[3]", block=1).description
    )


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"step": 99}, "there is no step 99: they run from 0 to 23"),
        ({"step": "3"}, "there is no step '3'"),
        ({"colour": "red"}, "choose one of thread, warp, value, bank, sector"),
        ({"color": "warp"}, "no option 'color': it takes step, colour"),
        ({"warp": 1}, "there is no warp 1: the last is 0"),
        ({"block": 2}, "there is no block 2"),
        ({"cell": "out[2]"}, r"whose shape is \(2,\)"),
        ({"cell": "b[0]"}, "the arrays are out, a, cache"),
    ],
)
def test_bad_options(summed, options, says):
    with pytest.raises(BadOption, match=says):
        summed.show(view="steps", **options)


def test_a_kernel_that_does_not_run_gets_a_notice():
    @cuda.jit
    def kernel(out):
        out[0.5] = 1

    assert "nothing to draw" in simulate(kernel, 1, 1, zeros(1)).show(view="steps").description


def test_arguments_too_large_to_copy_get_a_notice(monkeypatch):
    monkeypatch.setattr(running, "KEPT_BYTES", 16)
    assert (
        "too large to step through" in simulate(racy, 1, 4, zeros(4), zeros(4)).show(view="steps").description
    )


@pytest.mark.parametrize("limit", ["MOST_STEPS", "MOST_ACTS", "ROOM"])
def test_a_long_run_is_cut_with_a_notice(limit, monkeypatch):
    monkeypatch.setattr(recorder, limit, 50)
    run = running.execute(capture(endless), Geometry.of(1, 1), [zeros(2)], step_limit=9000)
    run = Run(**vars(replace(run, before=[zeros(2)])))
    stepper = subjects.of_run(run)
    assert stepper.tape(0).recording.cut and 10 < stepper.tape(0).last < 100
    assert "too long to record in full" in words(run.show(view="steps"))


def test_any_block_of_a_large_launch_can_be_chosen():
    run = simulate(tree, 5000, 8, zeros(5000), np.ones(40_000, np.float32))
    picture = run.show(view="steps", block=4999, step=-1, cell="out[4999]")
    assert "Only blocks 4,608 to 4,999 are recorded" in words(picture)
    assert ", 8, is made from a[39992], a[39993]" in picture.description
    assert tape_of(run, 4999).recording.size <= recorder.MOST_THREADS
    assert_legible(picture)


def test_source_is_text_whatever_it_holds():
    @cuda.jit
    def kernel(out):
        out[0] = 1  # $\frac{$ <b>漢</b>

    picture = simulate(kernel, 1, 1, zeros(1)).show(view="steps")
    picture.draw_without_rendering()
    assert r"# $\frac{$ <b>漢</b>" in words(picture)


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")])
def test_any_state_is_a_file(summed, tmp_path, name, start):
    summed.show(view="steps", step=7, colour="bank").savefig(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_gif_has_a_frame_for_each_step(tmp_path):
    run = simulate(racy, 1, 4, zeros(4), counting(4))
    run.show(view="steps").savefig(tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == tape_of(run).last + 1 == 5


def test_a_long_gif_is_a_sample_that_says_so(summed, tmp_path, monkeypatch):
    monkeypatch.setattr(film, "MOST_FRAMES", 4)
    drawn, draw = [], film.draw_step
    monkeypatch.setattr(film, "draw_step", lambda *given: drawn.append(draw(*given)) or drawn[-1])
    summed.show(view="steps").savefig(tmp_path / "run.gif")
    assert len(drawn) == 3 and "This film shows 3 of the 24 steps" in words(drawn[0])
    assert "Step 0 " in drawn[0].description and "Step 23 " in drawn[-1].description
