"""Every result equals C++ CuTe's, verbatim."""

import json
from pathlib import Path

import numpy as np
import pytest

import warpwise.layout as cute
from warpwise.layout import Layout, LayoutError, Swizzle, composition, make_identity_tensor, size

DATA = Path(__file__).parents[1] / "data" / "cute"


def decoded(value):
    if isinstance(value, list):
        return tuple(map(decoded, value))
    if isinstance(value, dict):
        fields = {name: decoded(field) for name, field in value.items()}
        return Layout(**fields) if set(fields) == {"shape", "stride"} else fields
    return value


def cases(name, kind=None):
    lines = (DATA / f"{name}.jsonl").read_text().splitlines()
    return [decoded(case) for case in map(json.loads, lines) if case.get("kind") == kind]


ALGEBRA = cases("algebra")
RENAMED = {"zip": cute.zip_modes, "with_shape": Layout.with_shape}
EXPLANATIONS = {
    "Shape Divisibility": "does not divide",
    "Stride Divisibility": "unevenly spaced",
    "Non-injective": "modes overlap",
    "Left inverse": "not a multiple",
}


@pytest.mark.parametrize("case", ALGEBRA, ids=[f"{i}-{case['op']}" for i, case in enumerate(ALGEBRA)])
def test_algebra(case):
    operation = RENAMED.get(case["op"]) or getattr(cute, case["op"])
    if case.get("error"):
        (why,) = (ours for theirs, ours in EXPLANATIONS.items() if theirs in case["reason"])
        with pytest.raises(LayoutError, match=why):
            operation(*case["args"])
    else:
        assert operation(*case["args"]) == case["result"]


@pytest.mark.parametrize("case", cases("tiled_copy"), ids=lambda case: case["name"])
def test_tiled_copy(case):
    if case["atom"] == "UniversalCopy":
        atom = cute.universal_copy(case["atom_bits"], case["element_bits"])
        copy = cute.make_tiled_copy(atom, case["thr_layout"], case["val_layout"])
        assert cute.raked_product(case["thr_layout"], case["val_layout"]) == case["layout_mn"]
    else:
        atom = cute.ldmatrix(4, case["element_bits"])
        copy = cute.TiledCopy(atom, case["layout_tv"], case["tiler"])
    assert (atom.src, atom.dst, atom.ref) == (case["atom_src"], case["atom_dst"], case["atom_ref"])
    assert atom.bits == case["atom_bits"]
    assert (copy.layout_tv, copy.tiler) == (case["layout_tv"], case["tiler"])
    identity = make_identity_tensor(case["tensor"].shape)
    tensor = identity.moved(0, case["tensor"], identity.vector)
    for side in "SD":
        assert getattr(copy, f"layout{side}_TV") == case[f"layout{side}_TV"]
        assert getattr(copy, f"tidfrg_{side}")(case["tensor"]) == case[f"tidfrg_{side}"]
        for thread in range(size(copy.layout_tv[0])):
            partition = getattr(copy.get_slice(thread), f"partition_{side}")
            share = partition(tensor)
            assert (share.layout, share.offset) == (case[f"partition_{side}"], case[f"offset_{side}"][thread])
            assert tuple(partition(identity)) == case[f"coords_{side}"][thread]


@pytest.mark.parametrize("case", cases("atoms", "ldmatrix"), ids=lambda case: case["instruction"])
def test_ldmatrix(case):
    _, count, *trans = case["instruction"].split(".")
    elements, bits = (cute.ldmatrix(int(count[1:]), width, trans=bool(trans)) for width in (np.float16, 1))
    assert (elements.matrices, elements.transposed) == (int(count[1:]), bool(trans))
    for side in "src", "dst", "ref":
        assert getattr(elements, side) == case[side]
        assert getattr(bits, side) == case[f"{side}_bits"]
    for side in "src", "dst":
        layout = getattr(elements, side)
        places = tuple(tuple(divmod(layout(t, v), 8) for v in range(size(layout[1]))) for t in range(32))
        assert places == case[f"{side}_coords"]


@pytest.mark.parametrize("case", cases("atoms", "mma"), ids=lambda case: f"{case['atom']}-{case['operand']}")
def test_mma_fragments(case):
    threads, values = np.indices(cute.product_each(case["layout_tv"].shape))
    places = cute.idx2crd(case["layout_tv"](threads, values), case["tile"])
    assert np.array_equal(np.stack(places, axis=-1), case["coords"])


@pytest.mark.parametrize("case", cases("swizzle", "swizzle"), ids=lambda case: "{B}-{M}-{S}".format(**case))
def test_swizzle(case):
    swizzle = Swizzle(case["B"], case["M"], case["S"])
    assert tuple(map(swizzle, range(len(case["table"])))) == case["table"]


@pytest.mark.parametrize(
    "case", cases("swizzle", "wgmma_smem"), ids=lambda case: f"{case['atom']}-{case['element_bytes']}"
)
def test_swizzled_shared_tiles(case):
    rows, columns = np.indices(case["tile"])
    swizzled = composition(Swizzle(*case["swizzle_on_elements"]), case["layout"])
    assert np.array_equal(swizzled(rows, columns) * case["element_bytes"], case["byte_offset"])
    in_bytes = case["layout"](rows, columns) * case["element_bytes"]
    assert np.array_equal(Swizzle(*case["swizzle_on_bytes"])(in_bytes), case["byte_offset"])


def test_worked_example():
    threads, values, physical = Layout((4, 8), (8, 1)), Layout((1, 4), (4, 1)), Layout((4, 32), (32, 1))
    atom = cute.universal_copy(128, np.float32)
    copy = cute.make_tiled_copy(atom, threads, values)
    eight = cute.make_tiled_copy(atom, threads, Layout((1, 8), (8, 1)))
    matrices = cute.TiledCopy(cute.ldmatrix(4, np.float32), Layout((32, 4)), (128,))
    layout_mn = cute.raked_product(threads, values)
    flat = cute.coalesce(layout_mn)
    tiles = cute.zipped_divide(physical, copy.tiler)
    by_atom = cute.zipped_divide(copy.layout_tv, (1, 4))
    to_reference = composition(cute.right_inverse(atom.ref), atom.src)
    target = composition(by_atom, (to_reference, None))
    zipped = cute.zip_modes(target)
    identity = make_identity_tensor((4, 32))

    def share(partition, layout):
        return partition(identity.moved(0, layout, identity.vector)).layout

    def described(copy, prefix):
        names = "AtomLayoutSrc AtomLayoutDst AtomLayoutRef TiledLayout_TV get_layoutS_TV get_layoutD_TV"
        found = copy.atom.src, copy.atom.dst, copy.atom.ref, copy.layout_tv, copy.layoutS_TV, copy.layoutD_TV
        return {prefix + name: layout for name, layout in zip(names.split(), found)}

    first = copy.get_slice(0)
    ours = {
        **described(matrices, "ldmatrix/"),
        **described(copy, ""),
        "thr_layout": threads,
        "val_layout": values,
        "logical_product": cute.logical_product(threads, values),
        "layout_mn": layout_mn,
        "right_inverse": cute.right_inverse(layout_mn),
        "right_inverse/coalesced input": flat,
        "right_inverse/prefix products": (*Layout(flat.shape).stride, size(flat)),
        "right_inverse/stride-sorted modes": tuple(np.argsort(flat.stride)),
        "right_inverse/input strides": flat.stride,
        **dict(zip(("tiler", "layout_tv"), cute.make_layout_tv(threads, values))),
        "blocked_product": cute.blocked_product(threads, values),
        "zipped_divide(physical,tiler)": tiles,
        "atom_layout_TV": by_atom,
        "source_to_reference": to_reference,
        "trg_layout_TV": target,
        "zip(trg_layout_TV)": zipped,
        "thrval2mn": cute.coalesce(zipped, (1, (1, 1))),
        "coalesce without profile": cute.coalesce(zipped),
        "coalesce profile (1,1)": cute.coalesce(zipped, (1, 1)),
        "coalesce profile (7,(7,7))": cute.coalesce(zipped, (7, (7, 7))),
        "tv_tensor": composition(tiles, (copy.layoutS_TV, None)),
        "tidfrg_S": copy.tidfrg_S(physical),
        "partition_S": share(first.partition_S, physical),
        "partition_D": share(first.partition_D, physical),
        **{f"thread {t}": tuple(copy.get_slice(t).partition_S(identity)) for t in (0, 1, 7, 8, 31)},
        "large partition_S": share(first.partition_S, Layout((8, 128), (128, 1))),
        "eight-value TiledLayout_TV": eight.layout_tv,
        "eight-value tiler": eight.tiler,
        "eight-value partition_S": share(eight.get_slice(0).partition_S, Layout((4, 64), (64, 1))),
        "column-major partition_S": share(first.partition_S, Layout((4, 32), (1, 4))),
    }
    theirs = decoded(json.loads((DATA / "worked_example.json").read_text()))
    assert ours == {name: value for name, value in theirs.items() if not name.startswith("Verified")}
