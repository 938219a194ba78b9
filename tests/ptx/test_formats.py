"""Tile formats and fragment layouts equal C++ CuTe's, and impossible ones are refused."""

import json
import re

import numpy as np
import pytest
from numba import cuda

from tests.support import ROOT
from warpwise import simulate
from warpwise.ptx import Mma, TileFormat, Wgmma


def recorded(name, kind):
    lines = (ROOT / "tests/data/cute" / name).read_text().splitlines()
    return [case for case in map(json.loads, lines) if case["kind"] == kind]


def as_tuples(nested):
    return tuple(map(as_tuples, nested)) if isinstance(nested, list) else nested


@pytest.mark.parametrize(
    "case",
    recorded("swizzle.jsonl", "wgmma_smem"),
    ids=lambda case: f"{case['atom']}-{case['element_bytes']}",
)
def test_a_tile_has_cutes_offsets_and_descriptors(case):
    size = case["element_bytes"]
    FORMAT = TileFormat(
        *case["tile"], {1: "s8", 2: "f16", 4: "tf32"}[size], case["major"], case["swizzle_bytes"]
    )
    assert (FORMAT.offset(*np.indices(case["tile"])) * size).tolist() == case["byte_offset"]

    @cuda.jit
    def describe(out):
        tile = cuda.shared.array(FORMAT.size, FORMAT.dtype, alignment=FORMAT.alignment)
        out[cuda.threadIdx.x] = FORMAT.descriptor(tile, cuda.threadIdx.x)

    out = np.zeros(FORMAT.steps, np.uint64)
    assert simulate(describe, 1, FORMAT.steps, out).findings == []
    assert [f"{each:#018x}" for each in out.tolist()] == case["descriptor"]["hex_per_k_step"]


@pytest.mark.parametrize(
    "case", recorded("atoms.jsonl", "mma"), ids=lambda case: f"{case['instruction']}-{case['operand']}"
)
def test_a_fragment_has_cutes_layout_and_positions(case):
    name, shape, d, a, b, *_ = case["instruction"].split(".")
    product = Mma(a, b, d) if name == "mma" else Wgmma(int(re.findall(r"\d+", shape)[1]), a, b, d)
    operand = {"A": "a", "B": "b", "C": "d"}[case["operand"]]
    layout, wanted = getattr(product, f"{operand}_layout"), case["layout_tv"]
    assert (layout.shape, layout.stride) == (as_tuples(wanted["shape"]), as_tuples(wanted["stride"]))
    threads, values, _ = np.shape(case["coords"])
    assert getattr(product, f"{operand}_values") == values
    places = getattr(product, f"{operand}_position")(*np.indices((threads, values)))
    assert np.stack(places, axis=2).tolist() == case["coords"]


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda: Mma("f32"), "the format of A must be 'f16'"),
        (lambda: Mma("e4m3"), "the format of A"),
        (lambda: Mma("f16", "bf16"), "with A in f16, the format of B must be 'f16'"),
        (lambda: Mma("bf16", d="f16"), "the format of D must be 'f32'"),
        (lambda: Wgmma(12), "a multiple of 8 from 8 to 256"),
        (lambda: Wgmma(264), "a multiple of 8 from 8 to 256"),
        (lambda: Wgmma(40, "s8"), "for s8, n must be 8, 16, 24, 32, 48"),
        (lambda: Wgmma(8, "tf32", b_major="MN"), "the major side must be 'K'"),
        (lambda: TileFormat(60, 16), "the number of rows must be a multiple of 8"),
        (lambda: TileFormat(64, 32, swizzle=128), "the depth must be a multiple of 64"),
        (lambda: TileFormat(64, 32, "s8", "MN"), "must be K-major"),
        (lambda: TileFormat(64, 64, swizzle=16), "the swizzle must be 0, 32, 64 or 128"),
        (lambda: TileFormat(64, 64, np.float16), "the format of the elements"),
    ],
)
def test_what_the_hardware_lacks_is_refused_with_the_choices(make, says):
    with pytest.raises(TypeError, match=says):
        make()
