"""`wgmma`: four warps, a *warpgroup*, multiply a 64×k matrix by a k×n one, and go on while it is in flight.

The order is always: `wgmma_fence()`, the products, `wgmma_commit_group()`, `wgmma_wait_group(…)`.
Until that wait, the tiles and A's registers must not change, and the accumulator must not be accessed.
"""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from warpwise.hardware import MAX_WGMMA_N, REGISTER_REQUESTS, WARP, WARPGROUP
from warpwise.ptx.barriers import commit_group, wait_group
from warpwise.ptx.elements import decode
from warpwise.ptx.fragments import WARP_ROWS, Product
from warpwise.ptx.tiles import MAJORS, chunk_addresses
from warpwise.staging.actions import TENSOR_CORES, Action
from warpwise.staging.forms import Operation
from warpwise.staging.instruction import HOPPER, ONLY_HOPPER, Instruction, Value
from warpwise.staging.threads import Agent, Bytes, Span, Threads
from warpwise.staging.values import Buffer, CompileError, Number, describe, one_of

__all__ = ["Wgmma", "wgmma_commit_group", "wgmma_fence", "wgmma_wait_group"]
__all__ += ["setmaxnreg_dec", "setmaxnreg_inc"]

_TRANSPOSABLE = ("f16", "bf16")
_WIDTHS = range(8, MAX_WGMMA_N + 1, 8)
_INTEGER_WIDTHS = (8, 16, 24, *range(32, MAX_WGMMA_N + 1, 16))
_together = functools.partial(Instruction, team=WARPGROUP)  # declares what a whole warpgroup does


@dataclass(frozen=True)
class Wgmma(Product):
    """`MMA = Wgmma(64)` outside the kernel, then `MMA(accumulator, a, b)` inside it.

    `b` is a descriptor, and `a` a descriptor or a local array. The formats are those of `Mma`, and "e4m3"
    and "e5m2". An MN-major operand, which must have 16-bit elements, is transposed on the way in.
    """

    n: int
    a: str = "f16"
    b: str = ""
    d: str = ""
    a_major: str = "K"
    b_major: str = "K"

    m = 64

    def __post_init__(self) -> None:
        self._settle_formats(("f16", "bf16", "tf32", "e4m3", "e5m2", "s8", "u8"))
        one_of(self.n, _INTEGER_WIDTHS if self.d == "s32" else _WIDTHS, f"for {self.a}, n")
        for major in self.a_major, self.b_major:
            one_of(major, MAJORS if self.a in _TRANSPOSABLE else ("K",), f"for {self.a}, the major side")

    def __call__(self, accumulator: Any, a: Any, b: Any, accumulate: Any = True) -> None:
        """Without `accumulate`, the product replaces what the accumulator held."""
        in_registers = isinstance(a, Buffer)
        if in_registers and self.a_major != "K":
            raise CompileError("A from registers cannot be MN-major")
        ptx = self._ptx(in_registers)
        _together("wgmma", ptx, ONLY_HOPPER, self._meaning, Action.PRODUCT, TENSOR_CORES, product=self).issue(
            d=self._accumulator(accumulator),
            a=self._fragment(a, 4, self.a, "the fragment of A") if in_registers else _descriptor(a, "A"),
            b=_descriptor(b, "B"),
            accumulate=Value(accumulate, role="`accumulate`"),
        )

    def _ptx(self, a_in_registers: bool) -> str:
        operands = "<d>, <a>, <b>, p"
        if self.d != "s32":
            operands += ", 1, 1"  # the signs of A and of B
        if self.a in _TRANSPOSABLE:
            majors = [self.b_major] if a_in_registers else [self.a_major, self.b_major]
            operands += "".join(f", {MAJORS.index(major)}" for major in majors)  # 1 transposes that tile
        opcode = f"wgmma.mma_async.sync.aligned.m64n{self.n}k{self.k}.{self.d}.{self.a}.{self.b}"
        return f"{{ .reg .pred p; setp.ne.b32 p, <accumulate>, 0; {opcode} {operands}; }}"

    def _meaning(self, threads: Threads, d: Span, a: Any, b: np.ndarray, accumulate: np.ndarray) -> None:
        def product(d: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
            left = self._gather_a(left) if isinstance(a, Span) else self._matrix(left, self.a, self.a_major)
            right = self._matrix(right, self.b, self.b_major)
            return self._add_product(d, left, right, keep=accumulate[:, None] != 0)

        threads.count("tensor_multiply_adds", self.m * self.n * self.k // WARPGROUP)
        old = threads.read(d, Agent.WGMMA)
        if isinstance(a, Span):
            left = threads.read(a, Agent.WGMMA)
        else:
            left = _read_tile(threads, "A", a, self.a_major, rows=WARP_ROWS)
        right = _read_tile(threads, "B", b, self.b_major, rows=self.n)
        threads.write(d, threads.compute(product, old, left, right), Agent.WGMMA)

    def _matrix(self, chunks: np.ndarray, element: str, major: str) -> np.ndarray:
        """[warp, row, k], from what `_read_tile` gave to each warp's first lane."""
        values = decode(chunks[::WARP], element)
        if major == "K":
            return values.reshape(len(values), -1, self.k)
        return values.reshape(len(values), self.k, -1).swapaxes(1, 2)


def _descriptor(value: Any, operand: str) -> Value:
    if not isinstance(value, Number) or value.dtype.kind not in "iu" or value.dtype.itemsize != 8:
        advice = "Make one with `matrix_descriptor`, or with a tile format's `.descriptor`."
        raise CompileError(f"{operand} must be a descriptor, but it is {describe(value)}", advice)
    return Value(value, np.uint64)


def _read_tile(threads: Threads, operand: str, descriptors: np.ndarray, major: str, rows: int) -> Bytes:
    """Each warp reads `rows` rows: its own part of A, and all of B."""
    summary = f"the threads of a warpgroup give `wgmma` different descriptors for {operand}"
    advice = "All 128 describe the same tile. The hardware finds each warp's rows in it."
    threads.require(descriptors == descriptors[::WARPGROUP].repeat(WARPGROUP), "error", summary, advice)
    warp = np.arange(len(descriptors) // WARP) % (WARPGROUP // WARP)  # within its warpgroup
    first = warp * (rows if operand == "A" else 0)
    addresses = chunk_addresses(descriptors[::WARP], first, rows, major)
    return threads.read(threads.shared(addresses, operand), Agent.WGMMA)


@Operation
def wgmma_fence() -> None:
    """Hand the registers over: needed before the first `wgmma`, and after the threads have accessed them."""

    def meaning(threads: Threads) -> None:
        threads.fence_registers()

    ptx = "wgmma.fence.sync.aligned;"
    _together("wgmma_fence", ptx, ONLY_HOPPER, meaning, Action.FENCE, TENSOR_CORES).issue()


@Operation
def wgmma_commit_group() -> None:
    """Make one group of the products that were started since the last commit."""
    commit_group(TENSOR_CORES, "wgmma.commit_group.sync.aligned;", ONLY_HOPPER, WARPGROUP)


@Operation
def wgmma_wait_group(pending: Any) -> None:
    """Wait until at most the latest `pending` groups are still in flight."""
    wait_group(TENSOR_CORES, "wgmma.wait_group.sync.aligned", pending, ONLY_HOPPER, WARPGROUP)


@Operation
def setmaxnreg_dec(count: Any) -> None:
    """The warpgroup gives up all but `count` registers a thread. It needs `launch_bounds=(threads, 1)`."""
    _set_registers("dec", Action.RELEASE_REGISTERS, count)


@Operation
def setmaxnreg_inc(count: Any) -> None:
    """The warpgroup waits until others have given up enough for it to have `count` registers a thread."""
    _set_registers("inc", Action.ACQUIRE_REGISTERS, count)


def _set_registers(way: str, action: Action, count: Any) -> None:
    count = one_of(count, REGISTER_REQUESTS, "the number of registers")

    def meaning(threads: Threads, _: np.ndarray) -> None:
        threads.hold_registers(count, more=action is Action.ACQUIRE_REGISTERS)

    # PTX wants the count as a literal. It is an operand too, so that the simulator can see it beforehand.
    ptx = f"setmaxnreg.{way}.sync.aligned.u32 {count};"
    _together(f"setmaxnreg_{way}", ptx, HOPPER, meaning, action).issue(count=Value(count))
