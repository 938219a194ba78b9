"""A tensor map that is made again is not copied to the card again."""

from types import SimpleNamespace

from numba import cuda

from tests.support import needs_compiler
from warpwise.ptx import TensorMap


def matrix_at(address):
    return SimpleNamespace(
        __cuda_array_interface__={"data": (address, False), "shape": (8, 8), "typestr": "<f2"}
    )


@needs_compiler
def test_a_context_keeps_each_map_that_it_has_encoded(monkeypatch):
    from warpwise.gpu import tensor_maps

    def encoded(address, box):
        return tensor_maps.encode(TensorMap(matrix_at(address), box))

    context = SimpleNamespace(extras={})  # It cannot be hashed, and nor can numba's.
    monkeypatch.setattr(cuda, "current_context", lambda: context)
    monkeypatch.setattr(tensor_maps, "_encoded_at", lambda *description: object())
    first = encoded(256, (8, 8))
    assert encoded(256, (8, 8)) is first
    assert encoded(512, (8, 8)) is not first
    assert encoded(256, (4, 8)) is not first
    context = SimpleNamespace(extras={})
    assert encoded(256, (8, 8)) is not first
