# mypy: allow-untyped-defs
"""Array operations that are loops. They are written as device functions, and inlined like any other."""

import numpy as np


def fill(array, value):
    if array.ndim == 0:
        array[()] = value
    elif array.ndim == 1:
        for k in range(len(array)):
            array[k] = value
    else:
        for row in array:
            row.fill(value)


def copy(target, source):
    for index in np.ndindex(target.shape):
        target[index] = source[index]


def count_into(array, start, step):
    for k in range(len(array)):
        array[k] = start + k * step


def copy_items(array, items):
    for k in range(len(items)):
        array[k] = items[k]


def total(items, start):
    for item in items:
        start += item
    return start


def array_total(array, start):
    for item in array:
        start += item if array.ndim == 1 else item.sum()
    return start


def reduce(items, pick):
    best = items[0]
    for item in items[1:]:
        best = pick(best, item)
    return best


def fold(items, start, combine):
    for item in items:
        start = combine(start, item)
    return start


def contains(array, wanted):
    for item in array.flat:  # noqa: SIM110 (a kernel cannot use `any`)
        if item == wanted:
            return True
    return False


def product(array, start):
    for item in array.flat:
        start *= item
    return start


def count_nonzero(array):
    count = 0
    for item in array.flat:
        count += item != 0
    return count


def has_truth(array, truth):
    for item in array.flat:  # noqa: SIM110
        if bool(item) == truth:
            return True
    return False


def fold_numbers(array, start, combine):
    """Here and below, the *numbers* are the elements other than NaN."""
    for item in array.flat:
        if item == item:
            start = combine(start, item)
    return start


def mean_of_numbers(array):
    total, count = 0.0, 0
    for item in array.flat:
        if item == item:
            total += item
            count += 1
    return np.divide(total, count)


def variance_of_numbers(array):
    mean = np.nanmean(array)
    squares, count = 0.0, 0
    for item in array.flat:
        if item == item:
            squares += ((item - mean) * np.conj(item - mean)).real
            count += 1
    return np.divide(squares, count)


def best_number(array, beats):
    best = array.flat[0]
    for item in array.flat:
        if item == item and not beats(best, item):
            best = item
    return best


def best(array, beats):
    """NaN, if there is one."""
    best = array.flat[0]
    for item in array.flat:
        if item != item or beats(item, best):
            best = item
    return best


def trace(matrix, offset):
    top, left = max(-offset, 0), max(offset, 0)
    total = 0
    for k in range(min(matrix.shape[0] - top, matrix.shape[1] - left)):
        total += matrix[top + k, left + k]
    return total


def variance(array):
    mean = array.mean()
    squares = 0.0
    for item in array.flat:
        squares += ((item - mean) * np.conj(item - mean)).real
    return squares / array.size


def position_of_best(array, beats):
    """Of the first NaN, if there is one."""
    best, position = array.flat[0], 0
    for k, item in enumerate(array.flat):
        if item != item:
            return k
        if beats(item, best):
            best, position = item, k
    return position


def position_in(items, wanted):
    for k in range(len(items)):
        if items[k] == wanted:
            return k
    raise ValueError("the tuple does not have this item")


def bisect(array, value, goes_before):
    low, high = 0, len(array)
    while low < high:
        middle = (low + high) // 2
        item = array[middle]
        # NaN sorts last.
        if goes_before(item, value) or (value != value and goes_before(item != item, True)):
            low = middle + 1
        else:
            high = middle
    return low


def map_into(out, ufunc, first, second=None):
    """Each source is a number, or an array of the shape of `out`."""
    for index in np.ndindex(out.shape):
        x = first if np.isscalar(first) else first[index]
        if second is None:
            out[index] = ufunc(x)
        else:
            out[index] = ufunc(x, second if np.isscalar(second) else second[index])
