"""An array seen through a layout: tile it, partition it, copy it. Inside a kernel, or on the host."""

from warpwise.ptx.copies import cp_async_commit_group, cp_async_wait_group
from warpwise.tensor.tensor import clear, copy, copy_async, make_fragment_like, make_tensor
from warpwise.tensor.tiled_mma import gemm, make_tiled_copy_A, make_tiled_copy_B, make_tiled_mma

__all__ = ["clear", "copy", "copy_async", "cp_async_commit_group", "cp_async_wait_group"]
__all__ += ["make_fragment_like", "make_tensor"]
__all__ += ["gemm", "make_tiled_copy_A", "make_tiled_copy_B", "make_tiled_mma"]
