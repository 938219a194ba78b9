"""Small host programs, whose outcomes were recorded on an H100. Each returns plain values, or raises.

PYTHONPATH=checker python -m tests.hardware.host FOLDER
"""

import json
import math
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np
from numba import cuda, float32, float64, int32
from numba.cuda import random

import warpwise.gpu  # noqa: F401 (it lets numba-cuda compile under NumPy 2.5)

PROGRAMS = {}


def program(function):
    PROGRAMS[function.__name__] = function
    return function


def raised(error):
    """Warpwise's own errors count as the class that a program would catch."""
    return "raises " + next(each.__name__ for each in type(error).mro() if "warpwise" not in each.__module__)


def outcome(name):
    try:
        with warnings.catch_warnings(action="ignore"):
            return json.loads(json.dumps(PROGRAMS[name](), default=lambda value: value.tolist()))
    except Exception as error:
        return raised(error)


def attempts(*steps):
    """What each step gives or raises."""
    results = []
    for step in steps:
        try:
            results.append(step())
        except Exception as error:
            results.append(raised(error))
    return results


@cuda.jit
def double(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] *= 2


@cuda.jit
def copy(out, a):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i]


@cuda.jit
def put(out, value):
    out[0] = value


@cuda.jit
def shape_of_launch(out):
    if cuda.grid(1) == 0:
        out[0] = cuda.gridDim.x
        out[1] = cuda.blockDim.x


@cuda.jit
def reverse_in_shared(a):
    t = cuda.threadIdx.x
    cache = cuda.shared.array(0, float32)
    cache[t] = a[t]
    cuda.syncthreads()
    a[t] = cache[cuda.blockDim.x - 1 - t]


def after(launch, array, *others):
    launch(array, *others)
    cuda.synchronize()
    return np.array(array)


@program
def slices_and_copies():
    d = cuda.to_device(np.arange(24.0).reshape(4, 6))
    double[1, 32](d[1])
    double[1, 32](d[:, 2])
    d[3, 1:3] = -1
    d[0] = np.arange(6.0)[::-1].copy()
    other = cuda.device_array_like(d)
    other.copy_to_device(d)
    return other.copy_to_host(), d[1, 2], d.T.copy_to_host(), d.reshape(2, 12)[1].copy_to_host()


@program
def device_arrays_are_not_numpy_arrays():
    d = cuda.to_device(np.arange(8.0))
    return attempts(
        lambda: d + 1,
        lambda: d.sum(),
        lambda: d[[1, 2]],
        lambda: d.astype(np.float32),
        lambda: d.copy_to_host(np.zeros(8, np.float32)),
        lambda: d.copy_to_host(np.zeros(9)),
        lambda: d[::-1].copy_to_host(),
        lambda: cuda.to_device(np.arange(8.0)[::2]),
        lambda: d[8],
        lambda: np.asarray(d),
        lambda: cuda.device_array(0).copy_to_host(),
    )


@program
def host_arrays_as_arguments():
    frozen, twice, tail = np.arange(4.0), np.arange(4.0), np.arange(8.0)
    frozen.flags.writeable = False
    copy[1, 4](twice, twice)
    double[1, 4](tail[4:])
    return attempts(
        lambda: (twice, tail),
        lambda: after(copy[1, 4], np.zeros(4), frozen),
        lambda: after(double[1, 4], frozen),
        lambda: after(double[1, 4], np.zeros(0)),
        lambda: double[1, 4]([1.0, 2.0]),
        lambda: put[1, 1](np.zeros(1), "text"),
        lambda: put[1, 1](np.zeros(1), None),
        lambda: put[1, 1](np.zeros(1)),
        lambda: put[1, 1](np.zeros(1), 1, 2),
        lambda: put[1, 1](np.zeros(1), value=1),
        lambda: put(np.zeros(1), 1),
    )


@program
def a_host_array_that_is_passed_twice_is_two_arrays():
    a = np.arange(4.0)

    @cuda.jit
    def both(first, second):
        first[0] = 10
        second[1] = second[0]

    both[1, 1](a, a)
    return a


@program
def a_strided_host_array():
    a = np.arange(16.0)
    return attempts(lambda: after(double[1, 8], a[::2]), lambda: a)


@program
def a_reversed_host_array():
    return after(copy[1, 8], np.zeros(8), np.arange(8.0)[::-1])


@program
def a_broadcast_host_array():
    return after(copy[1, 8], np.zeros(8), np.broadcast_to(np.float64(3), 8))


@program
def hints_for_arguments():
    kept, out = np.arange(4.0), np.zeros(4)
    double[1, 4](cuda.In(kept))
    copy[1, 4](cuda.Out(out), cuda.InOut(kept))
    return kept, out


@program
def launches_that_a_card_refuses():
    d = cuda.to_device(np.zeros(32, np.float32))
    return attempts(
        lambda: double[1, 1025](d),
        lambda: double[0, 32](d),
        lambda: double[1, 0](d),
        lambda: double[-1, 32](d),
        lambda: double[(1, 70_000), 32](d),
        lambda: double[1.0, 32](d),
        lambda: double[(1, 1, 1, 1), 32](d),
        lambda: double[[1], [32]](d),
        lambda: double[1, 32, "stream"](d),
        lambda: double[1, 32, None](d),
        lambda: reverse_in_shared[1, 32, 0, 48 * 1024](d),
        lambda: reverse_in_shared[1, 32, 0, 48 * 1024 + 4](d),
        lambda: reverse_in_shared[1, 32, 0, 128.0](d),
        lambda: cuda.jit(device=True)(lambda: 1)[1, 1](),
        lambda: d.copy_to_host().sum(),
    )


@program
def dynamic_shared_memory_on_a_stream():
    stream, a = cuda.stream(), np.arange(32, dtype=np.float32)
    d = cuda.to_device(a, stream)
    reverse_in_shared[1, 32, stream, 128](d)
    d.copy_to_host(a, stream)
    stream.synchronize()
    return a


@program
def forall_chooses_the_block():
    bounded = cuda.jit(launch_bounds=128)(shape_of_launch.py_func)
    launches = shape_of_launch.forall(3000), shape_of_launch.forall(5, tpb=4), bounded.forall(3000)
    return [after(launch, np.zeros(2)) for launch in (*launches, shape_of_launch.forall(0))]


@program
def one_signature():
    typed = cuda.jit("void(float64[:], int32)")(put.py_func)
    rounded = cuda.jit("void(float64[:], float32)")(put.py_func)
    return attempts(
        lambda: after(typed[1, 1], np.zeros(1), 2**32 + 5),
        lambda: after(typed[1, 1], np.zeros(1), 2.5),
        lambda: after(rounded[1, 1], np.zeros(1), 0.1),
        lambda: after(rounded[1, 1], np.zeros(1), 3),
        lambda: after(rounded[1, 1], np.zeros(1), np.int8(3)),
        lambda: str(typed.signatures),
        lambda: cuda.jit("float64(float64[:], int32)")(put.py_func),
    )


@program
def several_signatures():
    signatures = [(float32[:], float32), (float64[:], float64), (float64[:], int32)]
    typed = cuda.jit(signatures)(put.py_func)
    return attempts(
        lambda: after(typed[1, 1], np.zeros(1, np.float32), 0.1),
        lambda: after(typed[1, 1], np.zeros(1), 0.1),
        lambda: after(typed[1, 1], np.zeros(1), np.int16(3)),
        lambda: after(typed[1, 1], np.zeros(1, np.int32), 1),
        lambda: len(typed.overloads),
    )


@program
def a_signature_compiles_at_once():
    def wrong(a):
        a[0, 0] = 1

    return attempts(lambda: bool(cuda.jit("void(float32[:])")(wrong)), lambda: bool(cuda.jit(wrong)))


GAIN = 2


@program
def globals_are_frozen_for_each_set_of_types():
    global GAIN

    @cuda.jit(device=True)
    def gain():
        return GAIN

    @cuda.jit
    def scale(out):
        out[0] = GAIN
        out[1] = gain()

    GAIN = 3
    first = after(scale[1, 1], np.zeros(2))
    GAIN = 5
    return first, after(scale[1, 1], np.zeros(3)), after(scale[1, 1], np.zeros(2, np.float32))


@program
def pinned_mapped_and_managed_arrays():
    pinned, mapped, managed = cuda.pinned_array(4), cuda.mapped_array(4), cuda.managed_array(4)
    plain = np.arange(4.0)
    for each in (pinned, mapped, managed):
        each[:] = plain
        double[1, 4](each)
    with cuda.mapped(plain) as d:
        double[1, 4](d)
        cuda.synchronize()
    return [np.array(each) for each in (pinned, mapped, managed, plain, mapped + 1)]


@program
def slices_of_host_memory():
    arrays = cuda.pinned_array(4), cuda.mapped_array(4), cuda.managed_array(4)
    for each in arrays:
        each[:] = 1
    return attempts(*(lambda each=each: after(double[1, 4], each[2:]) for each in arrays))


@program
def a_slice_of_a_managed_array_seen_as_a_device_array():
    a = cuda.managed_array(4)
    a[:] = 1
    double[1, 4](cuda.as_cuda_array(a)[2:])
    cuda.synchronize()
    return np.array(a)


@program
def an_array_after_the_device_is_closed():
    d = cuda.to_device(np.ones(4))
    cuda.current_context().memory_manager.deallocations.clear()
    cuda.close()
    return attempts(d.copy_to_host, lambda: cuda.to_device(np.ones(1)).copy_to_host())


@program
def none_as_an_argument():
    cuda.jit(lambda nothing: None)[1, 1](None)


@program
def pinning_twice():
    a = np.zeros(1024)
    with cuda.pinned(a), cuda.pinned(a):
        return "allowed"


@cuda.jit
def slowly_count(out, rounds):
    total = 0.0
    for _ in range(rounds):
        total = math.sqrt(total + 2.0)
    out[cuda.grid(1)] = round(total)


def copied_behind_a_slow_kernel(host, stream):
    d = cuda.to_device(np.zeros(32))
    slowly_count[1, 32, stream](d, 1_000_000 if __name__ == "__main__" else 100)
    d.copy_to_host(host, stream)


@program
def a_copy_to_pageable_memory_waits():
    host = np.zeros(32)
    copied_behind_a_slow_kernel(host, cuda.stream())
    return host[0]


@program
def a_copy_to_pinned_memory_does_not_wait():
    host, stream = np.zeros(32), cuda.stream()
    with cuda.pinned(host):
        copied_behind_a_slow_kernel(host, stream)
        early = host[0]
        stream.synchronize()
    return early, host[0]


@program
def unpinning_waits():
    host, stream = np.zeros(32), cuda.stream()
    with cuda.pinned(host):
        copied_behind_a_slow_kernel(host, stream)
    return host[0]


@program
def events():
    start, end, unused, untimed = cuda.event(), cuda.event(), cuda.event(), cuda.event(timing=False)
    for event in (start, end, untimed):
        event.record()
    end.synchronize()
    return attempts(
        lambda: start.elapsed_time(end) >= 0,
        lambda: cuda.event_elapsed_time(start, end) == start.elapsed_time(end),
        lambda: start.elapsed_time(unused),
        lambda: start.elapsed_time(untimed),
        lambda: (end.query(), unused.query(), unused.synchronize(), unused.wait()),
    )


@program
def reductions():
    total, largest = cuda.reduce(lambda a, b: a + b), cuda.reduce(lambda a, b: max(a, b))
    a, result = np.arange(10_000.0) % 97, cuda.to_device(np.zeros(1))
    total(cuda.to_device(a), res=result, init=5)
    return total(a), largest(a[:50]), total(a, size=129), result[0]


@program
def ufuncs():
    @numba.vectorize(["float32(float32, float32)", "float64(float64, float64)"], target="cuda")
    def mix(a, b):
        return a * 0.5 + b

    @numba.guvectorize(["void(int64[:], int64[:])"], "(n)->(n)", target="cuda")
    def running_sum(row, out):
        total = 0
        for i in range(row.size):
            total += row[i]
            out[i] = total

    a = np.arange(6, dtype=np.float32)
    on_device = mix(cuda.to_device(a), np.float32(2))
    return mix(a, a), on_device.copy_to_host(), running_sum(np.arange(6).reshape(2, 3))


@program
def a_ufunc_with_no_result_type():
    @numba.vectorize([(int32,)], target="cuda")
    def halved(a):
        return a / 2

    result = halved(np.arange(4, dtype=np.int32))
    return result, result.dtype.name


@program
def random_states():
    @cuda.jit
    def draw(out, states):
        i = cuda.grid(1)
        out[i] = random.xoroshiro128p_uniform_float32(states, i)

    states = random.create_xoroshiro128p_states(8, seed=7, subsequence_start=2)
    return [after(draw[2, 4], np.zeros(8), states) for _ in range(2)]


@program
def arrays_of_other_libraries():
    class Foreign:
        def __init__(self, array):
            self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__

    d = cuda.to_device(np.arange(4.0))
    double[1, 4](Foreign(d))
    return attempts(lambda: cuda.as_cuda_array(Foreign(d))[1:].copy_to_host(), lambda: cuda.as_cuda_array([]))


@program
def device_queries():
    device, context = cuda.get_current_device(), cuda.current_context()
    return attempts(
        lambda: (cuda.is_available(), len(cuda.gpus), cuda.gpus.current.id, str(cuda.gpus)),
        lambda: (device.name, tuple(device.compute_capability), cuda.select_device(0).id),
        lambda: (device.compute_capability.major, cuda.is_bfloat16_supported(), cuda.cuda_error()),
        lambda: context.get_memory_info().total,
        lambda: cuda.select_device(1),
        lambda: device.NO_SUCH_THING,
        lambda: cuda.device_array(1 << 40),
        lambda: (repr(cuda.default_stream()), int(cuda.legacy_default_stream()), bool(cuda.default_stream())),
    )


def attributes():
    from cuda.bindings.driver import CUdevice_attribute

    names = [name.removeprefix("CU_DEVICE_ATTRIBUTE_") for name in CUdevice_attribute.__members__]
    values = attempts(*(lambda name=name: getattr(cuda.get_current_device(), name) for name in names))
    return {name: value for name, value in zip(names, values) if isinstance(value, int)}


def outcome_in_new_process(name):
    """An error on the card can spoil all that follows it, or kill the process."""
    command = [sys.executable, "-m", "tests.hardware.host", "--only", name]
    try:
        return json.loads(subprocess.run(command, capture_output=True, timeout=40, check=True).stdout)
    except subprocess.SubprocessError:
        return "crashes"


if __name__ == "__main__" and sys.argv[1] == "--only":
    print(json.dumps(outcome(sys.argv[2])))
elif __name__ == "__main__":
    with ThreadPoolExecutor(16) as pool:
        outcomes = dict(zip(PROGRAMS, pool.map(outcome_in_new_process, PROGRAMS)))
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in outcomes.items())
    Path(sys.argv[1], "host.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    Path(sys.argv[1], "h100.json").write_text(json.dumps(attributes(), indent=0) + "\n")
