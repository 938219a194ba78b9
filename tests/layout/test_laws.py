"""The laws of the algebra, on layouts drawn at random from a fixed seed."""

import math

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import warpwise.layout as cute
from warpwise.layout import Layout, Swizzle, composition, cosize, make_layout, size
from warpwise.layout.algebra import offsets

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
POWERS = (1, 2, 4)


@st.composite
def nested(draw, sizes, strides):
    """A layout with these leaves, in which some neighbours are grouped."""
    modes = list(map(Layout, sizes, strides))
    while len(modes) > 2 and draw(st.booleans()):
        i = draw(st.integers(0, len(modes) - 2))
        modes[i : i + 2] = [make_layout(*modes[i : i + 2])]
    return make_layout(*modes)


@st.composite
def any_layout(draw, extents=(1, 2, 3, 4, 5)):
    sizes = draw(st.lists(st.sampled_from(extents), min_size=1, max_size=4))
    return draw(nested(sizes, [draw(st.integers(0, 20)) for _ in sizes]))


@st.composite
def injective(draw, extents=(1, 2, 3, 4), gaps=(1, 2), leaves=(1, 3)):
    sizes = draw(st.lists(st.sampled_from(extents), min_size=leaves[0], max_size=leaves[1]))
    strides, reached = [0] * len(sizes), 1
    for i in draw(st.permutations(range(len(sizes)))):
        strides[i] = reached * draw(st.sampled_from(gaps))
        reached = strides[i] * sizes[i]
    return draw(nested(sizes, strides))


def bijective(**options):
    return injective(gaps=(1,), **options)


def counts_up(values):
    return sorted(values) == list(range(len(values)))


@seeded
@given(any_layout())
def test_an_index_and_its_coordinate_have_one_offset(layout):
    for i in range(size(layout)):
        coordinate = cute.idx2crd(i, layout.shape)
        assert cute.crd2idx(coordinate, layout.shape) == i
        assert layout(coordinate) == layout(i) == offsets(layout)[i]
    assert cosize(layout) == offsets(layout).max() + 1


@seeded
@given(any_layout())
def test_coalesce_keeps_the_function_and_is_done_in_one_go(layout):
    short = cute.coalesce(layout)
    assert np.array_equal(offsets(short), offsets(layout))
    assert cute.coalesce(short) == short


@seeded
@given(any_layout(POWERS), injective(POWERS))
def test_composition_is_one_function_after_the_other(outer, inner):
    outer = make_layout(outer, Layout(cosize(inner) + 1, 1000))
    composed = composition(outer, inner)
    assert cute.product_each(composed.shape) == cute.product_each(inner.shape)
    assert np.array_equal(offsets(composed), outer(offsets(inner)))


@seeded
@given(injective(), st.integers(1, 200))
def test_a_layout_and_its_complement_cover_each_offset_once(layout, cover):
    rest = cute.complement(layout, cover)
    assert counts_up(offsets(make_layout(layout, rest)))
    assert size(layout) * size(rest) >= cover
    assert (np.diff(offsets(rest)) > 0).all()


@seeded
@given(st.one_of(any_layout(), injective()))
def test_a_layout_undoes_its_right_inverse(layout):
    inverse = cute.right_inverse(layout)
    assert offsets(layout)[offsets(inverse)].tolist() == list(range(size(inverse)))


@seeded
@given(injective())
def test_the_left_inverse_undoes_a_layout(layout):
    assert [cute.left_inverse(layout)(layout(i)) for i in range(size(layout))] == list(range(size(layout)))


@seeded
@given(any_layout(POWERS), injective(POWERS))
def test_a_divide_rearranges_a_layout_and_its_first_tile_is_the_composition(layout, tiler):
    layout = make_layout(layout, Layout(2 ** (math.ceil(math.log2(cosize(tiler))) + 1), 1000))
    divided = cute.logical_divide(layout, tiler)
    assert divided[0] == composition(layout, tiler)
    assert np.array_equal(np.sort(offsets(divided)), np.sort(offsets(layout)))
    assert np.array_equal(offsets(cute.tiled_divide(layout, tiler)), offsets(divided))


@seeded
@given(bijective(), bijective())
def test_a_product_of_numberings_is_a_numbering(block, repeats):
    for product in cute.logical_product, cute.blocked_product, cute.raked_product:
        result = product(block, repeats)
        assert size(result) == size(block) * size(repeats)
        assert counts_up(offsets(result))
    assert cute.logical_product(block, repeats)[0] == block


@seeded
@given(bijective(leaves=(2, 2)), bijective(leaves=(2, 2)))
def test_each_thread_gets_a_patch_shaped_like_the_values(threads, values):
    tiler, layout_tv = cute.make_layout_tv(threads, values)
    rows, columns = np.indices(tiler)
    height, width = values.shape
    found = layout_tv(threads(rows // height, columns // width), values(rows % height, columns % width))
    assert (found == rows + tiler[0] * columns).all()


@seeded
@given(bijective(leaves=(2, 2)), st.integers(1, 3), st.integers(1, 3))
def test_distribute_gives_a_thread_the_cells_where_the_pattern_has_its_number(threads, down, across):
    height, width = threads.shape
    tensor = cute.make_identity_tensor((height * down, width * across))
    for thread in range(size(threads)):
        wanted = [(i, j) for i, j in tensor if threads(i % height, j % width) == thread]
        assert list(tensor.distribute(threads, thread)) == wanted


@seeded
@given(st.integers(0, 3), st.integers(0, 3), st.integers(0, 2), st.sampled_from([1, -1]))
def test_a_swizzle_undoes_itself_and_keeps_runs_together(bits, base, extra, sign):
    swizzle, every = Swizzle(bits, base, sign * (bits + extra)), np.arange(2048)
    assert np.array_equal(swizzle(swizzle(every)), every)
    assert np.array_equal(swizzle(every) % 2**base, every % 2**base)
    assert (swizzle(every) != every).any() == (bits > 0)
