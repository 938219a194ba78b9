"""128-bit loads and stores: four adjacent 32-bit elements in one instruction.

The first element's address must be a multiple of 16 bytes.
"""

from typing import Any

from warpwise.ptx.instruction import Address, Elements, Threads, instruction


@instruction("ld.global.v4.TYPE {$0, $1, $2, $3}, [$4];", Address("global"), result=Elements(4))
def ld_global_v4(threads: Threads, address: Any) -> Any:
    """`w, x, y, z = ld_global_v4(a, i)` reads `a[i : i + 4]`."""
    return threads.load(address, 4)


@instruction("st.global.v4.TYPE [$0], {$1, $2, $3, $4};", Address("global"), Elements(4))
def st_global_v4(threads: Threads, address: Any, values: Any) -> None:
    """`st_global_v4(a, i, (w, x, y, z))` writes `a[i : i + 4]`."""
    threads.store(address, values)


@instruction("ld.shared.v4.TYPE {$0, $1, $2, $3}, [$4];", Address("shared"), result=Elements(4))
def ld_shared_v4(threads: Threads, address: Any) -> Any:
    """As `ld_global_v4`, from a shared array that was declared with `alignment=16`."""
    return threads.load(address, 4)


@instruction("st.shared.v4.TYPE [$0], {$1, $2, $3, $4};", Address("shared"), Elements(4))
def st_shared_v4(threads: Threads, address: Any, values: Any) -> None:
    """As `st_global_v4`, to a shared array that was declared with `alignment=16`."""
    threads.store(address, values)
