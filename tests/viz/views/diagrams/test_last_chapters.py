"""The small models behind the diagrams of chapters 7 and 8."""

import runpy

import numpy as np
import pytest
from numba import cuda, float32, uint32, uint64

from warpwise import ptx, simulate
from warpwise.course import stubs
from warpwise.course.catalog import find
from warpwise.diagnostics.errors import BadOption
from warpwise.viz.diagrams import draw_diagram
from warpwise.viz.painter.drawing import Text
from warpwise.viz.views.diagrams import (
    flash_attention,
    hopper_path,
    mbarrier_phases,
    number_formats,
    persistent,
    softmax_overlap,
    swizzled_atom,
    tile_order,
)


def words(name, **options):
    return " | ".join(text.text for text in draw_diagram(name, **options).each(Text))


def test_the_instructions_for_one_pair_of_tiles():
    expected = {"cp.async": 64, "ldmatrix": 128, "mma": 512, "tma_load": 2, "wgmma": 8}
    assert hopper_path.instructions() == expected


@pytest.mark.parametrize(("order", "leading", "stride"), [("MN", 384, 128), ("K", 128, 512)])
def test_a_descriptors_offsets_follow_the_order_of_the_atoms(order, leading, stride):
    text = words("descriptor", atoms_along=order)
    assert f"leading = {leading} bytes" in text and f"stride = {stride} bytes" in text


def test_the_widest_swizzle_puts_a_chunk_at_its_xor_with_the_line():
    places = swizzled_atom.chunks(128, 128)
    assert places == {8 * line + (chunk ^ line): (line, chunk) for line in range(8) for chunk in range(8)}


@pytest.mark.parametrize(("swizzle", "passes"), [(32, 2), (64, 4), (128, 8)])
def test_every_swizzle_cures_the_conflicts_of_its_lines(swizzle, passes):
    text = words("swizzled_atom", swizzle=swizzle)
    assert f"in order: {passes} wavefronts" in text and "As they do lie: 1 wavefront for" in text


@pytest.mark.parametrize(
    ("name", "fields", "kept", "largest"),
    [
        ("tf32", (8, 10), 3.298828125, (2 - 2**-10) * 2.0**127),
        ("bf16", (8, 7), 3.296875, (2 - 2**-7) * 2.0**127),
        ("f16", (5, 10), 3.30078125, 65504),
        ("e5m2", (5, 2), 3.5, 57344),
        ("e4m3", (4, 3), 3.25, 448),
    ],
)
def test_each_format_has_its_bits_its_rounding_and_its_range(name, fields, kept, largest):
    assert number_formats.fields(name) == fields
    assert number_formats.stored(3.3, name)[1] == kept
    assert number_formats.largest(name) == largest


def test_a_number_out_of_a_formats_range_is_called_so():
    assert words("number_formats", value=70000).count("too large") == 3
    for value in (float("nan"), float("inf"), 10**400, True):
        with pytest.raises(BadOption, match="`value` must be"):
            draw_diagram("number_formats", value=value)


@cuda.jit
def two_boxes(out, a, announced):
    tile = cuda.shared.array((8, 8), float32, alignment=128)
    full = cuda.shared.array(1, uint64)
    ptx.mbarrier_init(full, 0, 1)
    cuda.syncthreads()
    ptx.mbarrier_arrive_expect_tx(full, 0, announced)
    ptx.tma_load(tile, (0, 0), a, (0, 0), full, 0)
    ptx.tma_load(tile, (4, 0), a, (4, 0), full, 0)
    ptx.mbarrier_wait(full, 0, 0)
    out[0] = tile[7, 7]


@pytest.mark.parametrize(
    ("announced", "phases"), [(128, [0, 0, 1, 1]), (256, [0, 0, 0, 1, 1, 1, 2]), (384, [0, 0, 0, 0])]
)
def test_the_mbarrier_goes_wrong_when_the_simulators_does(announced, phases):
    states = [state for _, _, state in mbarrier_phases.history(announced)]
    assert [state.phase for state in states] == phases
    a = ptx.TensorMap(np.ones((8, 8), np.float32), (4, 8))
    run = simulate(two_boxes, 1, 1, np.zeros(1, np.float32), a, announced)
    assert bool(run.findings) == (states[-1].nbytes != 0)


def test_a_new_mbarrier_holds_only_parity_0():
    assert [mbarrier_phases.State().passes(parity) for parity in (0, 1)] == [False, True]


def test_fusing_leaves_two_of_twelve_trips():
    assert "12 trips" in words("fusion") and "kernel: 2 trips" in words("fusion")


def test_staying_saves_the_same_time_however_long_a_tile_takes():
    saved = [
        persistent.schedule(turns, False).end - persistent.schedule(turns, True).end for turns in (4, 64)
    ]
    assert saved[0] > 0 and saved[1] == pytest.approx(saved[0])


@pytest.mark.parametrize("side", [2048, 8192])
def test_the_wave_is_the_one_that_puzzle_49_has(tmp_path, side):
    source = tmp_path / "gemm.py"
    source.write_text(stubs.solution_code(find(49)), encoding="utf-8")
    names = runpy.run_path(str(source))
    corner = names["corner"]

    @cuda.jit
    def corners(out):
        t = uint32(cuda.threadIdx.x)
        out[t, 0], out[t, 1] = corner(t, side, side)

    wave = tile_order.wave(names["BAND"], side)
    out = np.zeros((len(wave), 2), np.int64)
    assert not simulate(corners, 1, len(wave), out).findings
    assert (out == np.array(wave) * [names["A"].rows, names["B"].rows]).all()


def test_bands_halve_the_bytes_of_a_wave():
    assert [tile_order.bytes_needed(band, 8192) >> 20 for band in (1, 16)] == [5 * 2 + 32 * 4, 16 * 2 + 9 * 4]


def test_the_walk_ends_at_the_softmaxs_average():
    last = flash_attention.walk()[-1]
    expected = np.average(flash_attention.VALUES, weights=np.exp2(flash_attention.SCORES))
    assert last.mixed / last.total == pytest.approx(expected)


@pytest.mark.parametrize("softmax", [100, 900, 2 * softmax_overlap.PRODUCT])
def test_each_remedy_hides_more_of_the_softmax(softmax):
    product = softmax_overlap.PRODUCT
    assert softmax_overlap.in_order(softmax).busy == pytest.approx(2 * product / (2 * product + softmax))
    skewed = 2 * product / (product + max(product, softmax))
    assert softmax_overlap.skewed(softmax, consumers=1).busy == pytest.approx(skewed)
    assert softmax_overlap.skewed(softmax, consumers=2).busy == pytest.approx(1)
