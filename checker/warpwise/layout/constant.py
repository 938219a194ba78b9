"""The base class of the values that a kernel can use as compile-time constants."""

from typing import Any


class Constant:
    """A frozen, hashable value that is made outside a kernel and used inside one."""

    @property
    def _numba_type_(self) -> Any:
        """numba asks for this when it compiles a kernel that names the value."""
        from warpwise.gpu.staged import constant_type

        return constant_type(self)
