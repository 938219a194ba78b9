"""The same tensors outside a kernel, on NumPy arrays."""

import numpy as np
import pytest

from tests.support import counting, zeros
from warpwise.layout import Layout, LayoutError, Swizzle, composition, make_tiled_copy, universal_copy
from warpwise.tensor import copy, copy_async, make_fragment_like, make_tensor

MATRIX, LANES = Layout((4, 32), (32, 1)), Layout((4, 8), (8, 1))
COPY = make_tiled_copy(universal_copy(128, np.float32), LANES, Layout((1, 4)))


def test_a_tensor_reads_and_writes_its_array():
    array = counting((4, 32))
    tile = make_tensor(array, MATRIX).tile((2, 8), (1, 2))
    assert (tile.shape, len(tile), tile[1, 3]) == ((2, 8), 16, array[3, 19])
    assert list(tile) == array[2:, 16:24].ravel("F").tolist()
    tile[0, 0] = -1
    assert array[2, 16] == -1


def test_only_the_arrays_memory_counts():
    assert make_tensor(counting((4, 32)).T, MATRIX)[1, 0] == 33


def test_a_threads_vector_is_a_tuple():
    share = make_tensor(counting(128), MATRIX).vectorize((1, 4)).distribute(LANES, 9)
    assert list(share) == [(37, 38, 39, 40)]


def test_a_swizzle_moves_the_elements():
    swizzled = composition(Swizzle(2, 2, 3), MATRIX)
    assert make_tensor(np.arange(128), swizzled)[1, 0] == 36


def test_the_threads_of_a_tiled_copy_move_the_whole_tile():
    source, target = counting((4, 32)), zeros((4, 32))
    for thread in range(32):
        mine = COPY.get_slice(thread)
        share = mine.partition_D(make_tensor(target, MATRIX))
        fragment = make_fragment_like(share)
        copy(COPY, mine.partition_S(make_tensor(source, MATRIX)), fragment)
        copy(COPY, fragment, share)
        assert np.count_nonzero(target) == 4 * (thread + 1)
    np.testing.assert_array_equal(target, source)


def whole(dtype=np.float32):
    return make_tensor(zeros(128, dtype), MATRIX)


@pytest.mark.parametrize(
    ("action", "error", "says"),
    [
        (lambda: make_tensor(zeros(100), MATRIX), LayoutError, "needs 128 elements, but the array has 100"),
        (lambda: make_tensor(zeros(256)[::2], MATRIX), LayoutError, "contiguous"),
        (lambda: make_tensor(zeros(128), (4, 32)), TypeError, "needs a layout"),
        (lambda: make_tensor([0] * 128, MATRIX), TypeError, "must be an array, but it is a list"),
        (lambda: whole()[4, 0], LayoutError, "is 4, but it must be from 0 to 3"),
        (lambda: whole()[-1], LayoutError, "is -1"),
        (lambda: whole().tile((2, 8), (2, 0)), LayoutError, "axis 0 is 2"),
        (lambda: whole().vectorize((4, 1))[0], LayoutError, "column-major"),
        (lambda: copy(whole(), whole(np.int32)), TypeError, "does not convert"),
        (lambda: copy(whole(), zeros(128)), TypeError, "must be a tensor"),
        (lambda: copy_async(whole(), whole()), TypeError, "only inside a kernel"),
    ],
)
def test_a_mistake_raises_with_its_cause(action, error, says):
    with pytest.raises(error, match=says):
        action()
