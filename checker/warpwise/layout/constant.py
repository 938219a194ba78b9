"""The base class of the values that a kernel can use as compile-time constants."""


class Constant:
    """A frozen, hashable value that is made outside a kernel and used inside one."""
