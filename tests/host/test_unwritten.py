"""A device array holds garbage until something writes it."""

import numpy as np
import pytest
from numba import cuda

from tests.host.kernels import copy, count, fill, kinds, line_above
from tests.support import counting, zeros


def test_a_kernel_that_uses_one_is_told_where_it_was_made(device):
    total = cuda.device_array(1)
    made = line_above()
    count[1, 4](total)
    (finding,) = device.findings
    assert (finding.kind, str(finding.cell)) == ("uninitialized-read", "total[0]")
    assert f"test_unwritten.py:{made} starts with" in finding.message
    assert total[0] == 4  # the program goes on as it does with a card's fresh memory


@pytest.mark.parametrize(
    "read", [lambda d: d.copy_to_host(), lambda d: d[1], lambda d: np.asarray(d[2:]), lambda d: list(d)]
)
@pytest.mark.parametrize("make", [cuda.device_array_like, lambda a: cuda.to_device(a, copy=False)])
def test_copying_one_back_is_a_finding(device, make, read):
    read(make(zeros(4)))
    assert kinds(device.findings) == ["uninitialized-read"]
    assert device.findings[0].lines == (read.__code__.co_firstlineno,)


@pytest.mark.parametrize(
    "write",
    [
        lambda d: fill[1, 8](d, 1),
        lambda d: [fill[1, 4](d[first::2], 1) for first in (0, 1)],
        lambda d: fill[1, 32](d.view(np.uint8), 1),
        lambda d: d.copy_to_device(counting(8)),
        lambda d: [part.copy_to_device(counting(4)) for part in d.split(4)],
        lambda d: d.copy_to_device(cuda.to_device(counting(8))),
        lambda d: d.setitem(slice(None), 3),
        lambda d: cuda.cudadrv.driver.device_memset(d, 0, d.nbytes),
    ],
)
def test_any_way_of_writing_counts(device, write):
    write(d := cuda.device_array(8, np.float32))
    copy[1, 8](zeros(8), d)
    d.copy_to_host()
    assert device.findings + device.notes == []


def test_what_is_missing_is_known_by_the_element_across_launches_and_copies(device):
    d, moved = cuda.device_array(8), cuda.to_device(zeros(8, np.float64))
    fill[1, 5](d, 1)
    moved.copy_to_device(d)
    copy[1, 5](zeros(5), moved)
    assert not device.findings
    copy[1, 4](zeros(4), moved[2:])
    assert [str(finding.cell) for finding in device.findings] == ["a[3]"]


def test_an_element_of_which_only_some_bytes_are_written_is_not_written(device):
    d = cuda.device_array(2, np.int32)
    fill[1, 7](d.view(np.uint8), 1)
    copy[1, 2](zeros(2), d)
    assert [str(finding.cell) for finding in device.findings] == ["a[1]"]


def test_copying_back_a_partly_written_array_gives_only_a_note(device):
    fill[1, 5](d := cuda.device_array(8), 1)
    d.copy_to_host()
    assert not device.findings
    assert device.notes[0].summary == "3 of the 8 elements that this copies were never written"


def test_the_gaps_in_records_do_not_count(device):
    @cuda.jit
    def start(records):
        records[cuda.grid(1)].flag = 1
        records[cuda.grid(1)].value = 2

    start[1, 4](d := cuda.device_array(4, np.dtype([("flag", "i1"), ("value", "f8")], align=True)))
    assert d.copy_to_host()["value"].tolist() == [2] * 4
    assert device.findings + device.notes == []


def test_a_fault_in_one_of_numbas_kernels_starts_with_the_programs_line(device, capsys):
    cuda.reduce(lambda a, b: a + b)(cuda.device_array(8))
    line = line_above()
    assert f"test_unwritten.py:{line}: uninitialized-read" in capsys.readouterr().err.splitlines()[0]


def test_an_argument_marked_as_out_is_not_copied_in(device):
    count[1, 1](cuda.Out(zeros(1)))
    assert kinds(device.findings) == ["uninitialized-read"]
