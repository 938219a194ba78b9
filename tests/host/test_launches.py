"""Launches: translations that are used again, faults that let a program go on, and those that do not."""

import enum
import gc
import math
import runpy
import weakref
from collections import namedtuple
from types import ModuleType

import numba
import numpy as np
import pytest
from numba import cuda
from numba.core.errors import TypingError

import warpwise
from tests.host.kernels import copy, count, fill, kinds, line_above, racy_count
from tests.support import counting, marked_lines, zeros
from warpwise.diagnostics.errors import BadOption
from warpwise.host import kernels, progress
from warpwise.host.errors import LaunchFailed, LaunchRefused


def test_one_translation_serves_other_arrays_and_numbers(device, monkeypatch):
    Pair, Sign = namedtuple("Pair", "array offset"), enum.IntEnum("Sign", {"UP": 1, "DOWN": -1})

    @cuda.jit
    def shift(out, pair, sign):
        i = cuda.grid(1)
        out[i] = pair.array[i] + sign.value * pair.offset

    translations, prepare = [], kernels.prepare
    monkeypatch.setattr(kernels, "prepare", lambda *a, **k: translations.append(1) or prepare(*a, **k))
    for step, sign in enumerate([Sign.UP, Sign.DOWN, Sign.DOWN]):
        shift[1, 4](out := zeros(4), Pair(step * counting(4), step + 10), sign)
        assert (out == step * counting(4) + sign * (step + 10)).all()
    assert len(translations) == 1
    shift[1, 8](out := zeros(8), Pair(counting(8), 0), Sign.UP)
    assert (out == counting(8)).all() and len(translations) == 2


def test_arguments_that_overlap_only_in_a_later_launch_race_then(device):
    d, other = cuda.to_device(counting(9)), cuda.to_device(zeros(9))
    copy[1, 8](other[1:], d[:8])
    assert not device.findings
    copy[1, 8](d[1:], d[:8])
    assert kinds(device.findings) == ["race"]


def test_a_finding_is_printed_once_with_its_file_and_the_launch(device, capsys):
    for threads in (2, 3, 4):
        racy_count[1, threads](zeros(1))
    launch = line_above()
    text = capsys.readouterr().err
    assert text.count("race on total[0]") == 1
    assert f"kernels.py:{device.findings[0].lines[0]}: race" in text
    assert f"test_launches.py:{launch}." in text


def test_a_launch_runs_to_its_end_after_a_fault(device):
    @cuda.jit
    def racy(out, last):
        i = cuda.grid(1)
        for k in range(4000 if i < 32 else 1):  # more than a check would run after a fault
            last[0] = i
            out[i] += k + 1

    racy[80, 256](out := zeros(80 * 256, np.int64), zeros(1))
    assert kinds(device.findings) == ["race"]
    assert (out[:32] == 4000 * 4001 // 2).all() and (out[32:] == 1).all()


@pytest.mark.parametrize("allowed", [False, True])
def test_a_negative_index_counts_from_the_end_even_where_it_is_reported(allowed):
    @cuda.jit
    def rotate(out, a):
        i = cuda.grid(1)
        out[i] = a[i - 1]

    with warpwise.simulated(allow_negative_indices=allowed) as device:
        rotate[1, 4](out := zeros(4), counting(4))
    assert out.tolist() == [4, 1, 2, 3]
    assert kinds(device.findings) == ([] if allowed else ["out-of-bounds"])
    assert allowed or "--allow-negative-indices" in device.findings[0].message


def test_a_race_in_the_first_batch_does_not_hide_an_overrun_in_the_last(device):
    @cuda.jit
    def both(total, a):
        total[0] += a[cuda.grid(1)]

    both[100, 256](zeros(1), counting(100 * 256 - 1))
    assert kinds(device.findings) == ["race", "out-of-bounds"]


def test_a_deadlock_ends_the_program_even_after_another_fault(device):
    @cuda.jit
    def stuck(total, flag):
        total[0] += 1
        while cuda.atomic.add(flag, 0, 0) == 0:
            pass

    with pytest.raises(LaunchFailed, match=r"cannot go on from .*: deadlock"):
        stuck[1, 2](zeros(1), zeros(1, np.int32))
    assert kinds(device.findings) == ["race", "deadlock"]


def test_a_kernel_that_waits_for_the_host_is_told_why_it_cannot(device):
    @cuda.jit
    def wait(flag):
        is_set = False
        while not is_set:
            is_set = cuda.atomic.add(flag, 0, 0) != 0

    with pytest.raises(LaunchFailed):
        wait[1, 1, cuda.stream()](cuda.mapped_array(1, np.int32))
    assert kinds(device.findings) == ["unsupported"]
    assert "If the host is meant to" in device.findings[0].message


def test_what_a_card_raises_may_be_caught_and_then_does_not_count(device, capsys):
    @cuda.jit
    def scaled(out):
        out[0] = LATER  # here

    with pytest.raises(TypingError, match="LATER"):
        scaled[1, 1](zeros(1))
    assert (device.findings[0].kind, device.findings[0].lines) == ("compile-error", marked_lines(scaled))
    assert not device.reported and not capsys.readouterr().err
    LATER = 3
    scaled[1, 1](out := zeros(1))
    assert out[0] == 3


def test_a_debug_kernel_raises_its_exception_on_the_host(device):
    @cuda.jit(debug=True, opt=False)
    def check(a):
        if a[cuda.grid(1)] > 2:
            raise OverflowError("too large")

    with pytest.raises(OverflowError, match="too large"):
        check[1, 4](counting(4))
    assert not device.findings


def test_a_launch_past_the_limits_is_refused_before_it_starts(device):
    with pytest.raises(LaunchFailed, match="a launch of 134,218,752 threads is too large"):
        count[(1 << 17) + 1, 1024](total := zeros(1))
    assert (kinds(device.findings), total[0], device.runs) == (["unsupported"], 0, [])


@cuda.jit
def long_loop(out, rounds):
    for k in range(rounds):
        out[0] = math.sqrt(k)


def test_a_long_loop_is_told_how_to_raise_the_limit(device, monkeypatch):
    monkeypatch.setenv("WARPWISE_STEP_LIMIT", "1000")
    with pytest.raises(LaunchFailed):
        long_loop[1, 1](zeros(1), 101)
    assert "set the environment variable WARPWISE_STEP_LIMIT to 10000" in device.findings[0].message
    monkeypatch.setenv("WARPWISE_STEP_LIMIT", "1e4")
    long_loop[1, 1](out := zeros(1), 101)
    assert out[0] == 10


def test_the_limit_blames_the_loop_that_has_run_for_longest(device, monkeypatch):
    @cuda.jit
    def sweep(a, passes):
        while passes:  # here
            passes += 1
            for i in range(a.size):
                a[i] = i

    monkeypatch.setenv("WARPWISE_STEP_LIMIT", "9000")
    with pytest.raises(LaunchFailed):
        sweep[1, 1](zeros(100), 1)
    assert device.findings[0].lines == marked_lines(sweep)


def test_a_loop_that_cannot_end_is_not_told_so(device):
    @cuda.jit
    def endless(out, n):
        while n > 0:
            out[0] = 1

    with pytest.raises(LaunchFailed, match="never ends"):
        endless[1, 1](zeros(1), 1)
    assert "WARPWISE" not in device.findings[0].message


@pytest.mark.parametrize("text", ["many", "0", "-5", "inf", "nan"])
def test_a_bad_limit_is_refused_at_once(monkeypatch, text):
    monkeypatch.setenv("WARPWISE_STEP_LIMIT", text)
    with pytest.raises(BadOption, match="WARPWISE_STEP_LIMIT must be"), warpwise.simulated():
        pytest.fail("it was entered")


def test_only_a_long_launch_shows_progress(device, monkeypatch, capsys):
    ticks = iter(range(10**6))
    monkeypatch.setattr(progress, "time", ModuleType("time"))
    progress.time.monotonic = lambda: 0
    count[200, 256](zeros(1))
    assert not capsys.readouterr().err
    progress.time.monotonic = lambda: next(ticks)
    count[200, 256](zeros(1))
    assert "simulating `count` for 3 s: 64 of 200 blocks are done, about 7 s to go" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("array", "says"),
    [
        (zeros(4, np.float64), "an array of float64"),
        (zeros((2, 2)), "a 2-dimensional array"),
        (1.5, "a number"),
    ],
)
def test_an_array_that_belies_the_only_signature_is_a_finding(device, array, says):
    with pytest.raises(LaunchFailed, match=f"`total` is {says}, but the signature says"):
        cuda.jit("void(float32[::1])")(count.py_func)[1, 1](array)
    assert kinds(device.findings) == ["error"]


def test_a_pointer_reaches_to_the_end_of_its_array(device):
    @cuda.jit("void(CPointer(float32), int32)")
    def put(pointer, at):
        pointer[at] = 5

    d = cuda.to_device(zeros(4))
    address = d[1:].__cuda_array_interface__["data"][0]
    put[1, 1](address, 2)
    assert (d.copy_to_host().tolist(), device.findings) == ([0, 0, 0, 5], [])
    put[1, 1](address, 3)
    assert kinds(device.findings) == ["out-of-bounds"]


def test_outside_values_are_frozen_even_when_another_shape_needs_a_new_translation(device):
    table, settings = counting(2), ModuleType("settings")
    settings.GAIN = 10

    @cuda.jit
    def look_up(out):
        out[0] = settings.GAIN * table[1]

    look_up[1, 1](zeros(1))
    table[1], settings.GAIN = 7, 100
    look_up[1, 1](out := zeros(2))
    assert out[0] == 20
    assert [note.summary for note in device.notes] == ["`table` has changed since `look_up` was compiled"]


def test_a_captured_device_array_is_not_frozen(device):
    d = cuda.to_device(zeros(1))

    @cuda.jit
    def bump():
        d[0] += 1

    bump[1, 1]()
    d[0] = 10
    bump[1, 1]()
    assert (d[0], device.notes) == (11, [])


def test_a_kernel_may_be_made_from_text(device):
    made = []
    for value in (1, 2):
        exec(f"def made_up(out):\n    out[0] = {value}\n    out[1] = 0", namespace := {})
        made.append(cuda.jit(namespace["made_up"]))
    for value, kernel in enumerate(made, 1):
        kernel[1, 1](out := zeros(1))
        assert out[0] == value
    assert [(finding.kind, finding.lines) for finding in device.findings] == [("out-of-bounds", (3,))]


def test_a_file_that_is_edited_after_its_import_runs_as_it_was(device, tmp_path):
    text = "from numba import cuda\n@cuda.jit\ndef kernel(out):\n    out[0] = 1\n"
    (path := tmp_path / "edited.py").write_text(text)
    kernel = runpy.run_path(str(path))["kernel"]
    path.write_text(text.replace("1", "22"))
    kernel[1, 1](out := zeros(1))
    assert out[0] == 1


def test_a_fault_in_a_ufunc_names_the_programs_line(device):
    @numba.guvectorize(["void(float32[:], float32[:])"], "(n)->(n)", target="cuda")
    def differences(row, out):
        for i in range(row.size):
            out[i] = row[i + 1] - row[i]

    line = line_above() - 1
    differences(counting((2, 3)))
    assert [(finding.kind, finding.lines) for finding in device.findings] == [("out-of-bounds", (line,))]


def negated(x):
    return -x


def test_a_race_between_ufuncs_names_only_the_programs_lines(device):
    negate, d = numba.vectorize(["f4(f4)"], target="cuda")(negated), cuda.to_device(zeros(4))
    negate(d, out=d, stream=cuda.stream())
    negate(d, out=d, stream=cuda.stream())
    second = line_above()
    assert device.findings[0].lines == (second - 1, second)
    assert "the launch of `negated`" in device.findings[0].message


def test_a_grid_that_synchronises_and_does_not_fit_is_refused_as_on_a_card(device):
    @cuda.jit("void()")
    def meet():
        cuda.cg.this_grid().sync()

    most = meet.overloads[()].max_cooperative_grid_blocks(1024)
    with pytest.raises(LaunchRefused, match="too large"):
        meet[most + 1, 1024]()
    assert most == 264 and not device.reported


def test_a_kernel_prints(device, capsys):
    @cuda.jit
    def greet():
        print("thread", cuda.grid(1))

    greet[1, 2]()
    assert capsys.readouterr().out == "thread 0\nthread 1\n"


def test_a_kernel_that_relies_on_activemask_is_found(device):
    @cuda.jit
    def first_lanes_value(out, a):
        i = cuda.grid(1)
        out[i] = cuda.shfl_sync(cuda.activemask(), a[i], 0)

    first_lanes_value[1, 32](out := zeros(32), counting(32))
    assert (out == 1).all() and kinds(device.findings) == ["warp-mask"]


def test_a_kernel_that_is_dropped_is_freed():
    with warpwise.simulated():
        kernel = cuda.jit(fill.py_func)
        kernel[1, 1](zeros(1), 1)
    reference = weakref.ref(kernel)
    del kernel
    gc.collect()
    assert reference() is None
