"""Other libraries' arrays, and outside names that change between runs."""

import ctypes

import ml_dtypes
import numpy as np
import pytest
from numba import cuda, float32

from tests.support import counting, marked_lines, zeros
from warpwise import simulate, simulated
from warpwise.sim import arguments


class Tensor:
    def __init__(self, values, device=(1, 0)):
        self._values, self._device = values, device

    def __dlpack__(self, **options):
        return self._values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._device


class OldTensor(Tensor):
    def __dlpack__(self, stream=None):
        return self._values.__dlpack__()


class BrainTensor(Tensor):
    """NumPy cannot export bfloat16, so this gives its bits that type's code."""

    def __dlpack__(self, **options):
        capsule = self._values.view(np.uint16).__dlpack__()
        ctypes.c_uint8.from_address(arguments._capsule_address(capsule, b"dltensor") + 20).value = 4
        return capsule


@cuda.jit
def triple(a):
    i = cuda.grid(1)
    a[i] = 3 * float32(a[i])


def by_simulate(kernel, threads, *given):
    return simulate(kernel, 1, threads, *given).findings


def by_launch(kernel, threads, *given):
    with simulated() as device:
        kernel[1, threads](*given)
    return device.findings


@pytest.mark.parametrize("run", [by_simulate, by_launch])
@pytest.mark.parametrize(
    ("wrap", "dtype"), [(Tensor, np.float32), (OldTensor, np.int16), (BrainTensor, ml_dtypes.bfloat16)]
)
def test_a_tensor_on_the_cpu_is_changed_in_place(run, wrap, dtype):
    values = counting(8, dtype)
    assert not run(triple, 4, wrap(values[::2]))
    assert values.tolist() == [3, 2, 9, 4, 15, 6, 21, 8]


def test_a_tensor_that_is_read_only_or_on_a_card_is_not_written():
    values = counting(4)
    with pytest.raises(TypeError, match="`a` is on the GPU"):
        simulate(triple, 1, 4, Tensor(values, device=(2, 0)))
    with pytest.raises(TypeError, match="`a` cannot be shared with a kernel"):
        simulate(triple, 1, 4, Tensor(values.astype("datetime64[s]")))
    values.flags.writeable = False
    if np.lib.NumpyVersion(np.__version__) >= "2.1.0":  # the first to export one
        assert "read-only" in by_simulate(triple, 4, Tensor(values))[0].message


def test_two_streams_race_on_a_tensor():
    tensor = Tensor(counting(4))
    with simulated() as device:
        for _ in range(2):
            triple[1, 4, cuda.stream()](tensor)
    assert [finding.kind for finding in device.findings] == ["race"]


def test_a_new_tensor_does_not_inherit_the_history_of_a_freed_one():
    with simulated() as device:
        for _ in range(20):
            triple[1, 4, cuda.stream()](Tensor(counting(4)))
    assert not device.findings


def test_a_tensor_can_be_seen_as_a_device_array():
    values = counting(6)
    with simulated() as device:
        part, whole = cuda.as_cuda_array(Tensor(values[1:3])), cuda.as_cuda_array(Tensor(values))
        triple[1, 4](whole[2:])
        part.copy_to_device(zeros(2))
        assert whole.copy_to_host().tolist() == values.tolist() == [1, 0, 0, 12, 15, 18]
    assert not device.findings


def test_pytorch_tensors():
    torch = pytest.importorskip("torch")
    for dtype in (torch.float32, torch.float16, torch.bfloat16, torch.int32):
        tensor = torch.arange(8).to(dtype)
        assert not by_launch(triple, 4, tensor.reshape(4, 2)[:, 1])
        assert tensor.tolist() == [0, 3, 2, 9, 4, 15, 6, 21]
    with pytest.raises(TypeError, match="detach"):
        by_launch(triple, 4, torch.ones(4, requires_grad=True))


def test_simulate_uses_an_outside_names_new_value_and_says_that_a_card_would_not():
    gain = 2

    @cuda.jit
    def scale(out):
        out[0] = gain  # here

    assert not simulate(scale, 1, 1, zeros(1)).notes
    gain = 5
    (note,) = simulate(scale, 1, 1, out := zeros(1)).notes
    assert (out[0], note.kind, note.lines) == (5, "changed-global", marked_lines(scale))
    assert "`gain`" in note.message
    assert not simulate(scale, 1, 1, zeros(1, np.int32)).notes  # for other types, numba compiles again
