"""Kernels and helpers that these tests share."""

import sys

from numba import cuda


@cuda.jit
def fill(out, value):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = value


@cuda.jit
def copy(out, a):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i]


@cuda.jit
def count(total):
    cuda.atomic.add(total, 0, 1)


@cuda.jit
def racy_count(total):
    total[0] += 1


def kinds(findings):
    return [finding.kind for finding in findings]


def line_above():
    return sys._getframe(1).f_lineno - 1
