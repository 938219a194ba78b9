"""Ways to order threads and asynchronous work that are finer than `cuda.syncthreads()`.

An *mbarrier* is an element of a shared uint64 array. It goes through *phases*, numbered from 0. A phase
ends when all its arrivals have come, and all the bytes that they said to expect. Arriving and waiting
are separate, so whoever arrives need not stop.

`cp.async`, `wgmma` and TMA stores are instead waited for in *groups*, with `commit_group` and `wait_group`.
"""

from functools import partial
from typing import Any

import numpy as np

from warpwise.hardware import MAX_GROUPS, MAX_MBARRIER_COUNT, NAMED_BARRIERS, WARP
from warpwise.staging.actions import Action, Engine
from warpwise.staging.forms import Operation
from warpwise.staging.instruction import ANY_CARD, HOPPER, Address, Instruction, Needs, Value
from warpwise.staging.threads import Span, Threads
from warpwise.staging.values import CompileError, describe, fixed, one_of

__all__ = ["mbarrier_arrive", "mbarrier_arrive_expect_tx", "mbarrier_init", "mbarrier_wait"]
__all__ += ["bar_arrive", "bar_sync", "fence_proxy_async"]


def mbarrier(barriers: Any, index: Any) -> Address:
    """The operand for the mbarrier `barriers[index]`."""
    address = Address(barriers, index, "shared", 8)
    if barriers.dtype not in (np.uint64, np.int64):
        found = f"`{barriers.label}` is {describe(barriers)}"
        raise CompileError(f"an mbarrier is an element of a uint64 array, but {found}")
    return address


@Operation
def fence_proxy_async() -> None:
    """Let TMA and `wgmma` see what has been stored in shared memory, which they reach by another path."""

    def meaning(threads: Threads) -> None:
        threads.fence_proxy()

    ptx = "fence.proxy.async.shared::cta;"
    Instruction("fence_proxy_async", ptx, HOPPER, meaning, Action.FENCE, label="proxy fence").issue()


@Operation
def mbarrier_init(barriers: Any, index: Any, count: Any) -> None:
    """Each phase will need `count` arrivals. One thread does this, and a barrier follows before any use."""

    def meaning(threads: Threads, barrier: Span, count: np.ndarray) -> None:
        valid = (count > 0) & (count <= MAX_MBARRIER_COUNT)
        threads.require(valid, "error", f"an mbarrier's count must be from 1 to {MAX_MBARRIER_COUNT:,}")
        threads.init_barrier(barrier, count)

    ptx = "mbarrier.init.shared::cta.b64 [<barrier>], <count>; fence.mbarrier_init.release.cluster;"
    init = Instruction("mbarrier_init", ptx, HOPPER, meaning, Action.BARRIER_INIT, label="init barriers")
    init.issue(barrier=mbarrier(barriers, index), count=Value(count, role="the count"))


@Operation
def mbarrier_arrive(barriers: Any, index: Any, rank: Any = None, release: Any = True) -> None:
    """One arrival; with `rank`, at the same barrier in that block of the cluster.

    To `release` its loads and stores to another block, a thread has to wait for them all, which is slow.
    Without that, the arrival tells the other block only of the products and copies that are over.
    """
    is_remote = rank is not None
    release = bool(fixed(release, "`release`"))
    if not release and not is_remote:
        raise CompileError("`release=False` is for an arrival in another block, so it needs a `rank`")

    def meaning(threads: Threads, barrier: Span, rank: np.ndarray) -> None:
        threads.arrive(barrier.in_block(rank) if is_remote else barrier, release=release)

    if is_remote:
        ptx = "{ .reg .b32 t; mapa.shared::cluster.u32 t, <barrier>, <rank>; "
        scope = "cluster" if release else "cta"
        ptx += f"mbarrier.arrive.release.{scope}.shared::cluster.b64 _, [t]; }}"
    else:
        ptx = "mbarrier.arrive.shared::cta.b64 _, [<barrier>];"
    arrive = Instruction("mbarrier_arrive", ptx, HOPPER, meaning, Action.ARRIVE, label="arrive")
    arrive.issue(barrier=mbarrier(barriers, index), rank=Value(rank if is_remote else 0, role="the rank"))


@Operation
def mbarrier_arrive_expect_tx(barriers: Any, index: Any, nbytes: Any) -> None:
    """One arrival, which also makes the phase wait for this many bytes from TMA."""

    def meaning(threads: Threads, barrier: Span, nbytes: np.ndarray) -> None:
        valid = (nbytes >= 0) & (nbytes <= MAX_MBARRIER_COUNT)
        threads.require(valid, "error", f"a phase can expect at most {MAX_MBARRIER_COUNT:,} bytes")
        threads.arrive(barrier, nbytes)

    ptx = "mbarrier.arrive.expect_tx.shared::cta.b64 _, [<barrier>], <nbytes>;"
    arrive = Instruction("mbarrier_arrive_expect_tx", ptx, HOPPER, meaning, Action.ARRIVE, label="expect")
    arrive.issue(barrier=mbarrier(barriers, index), nbytes=Value(nbytes, role="the number of bytes"))


@Operation
def mbarrier_wait(barriers: Any, index: Any, parity: Any) -> None:
    """Wait for the end of phase `n` with the parity `n % 2`. On a new barrier, parity 1 passes at once."""

    def meaning(threads: Threads, barrier: Span, parity: np.ndarray) -> None:
        advice = "To wait for the end of phase `n`, give `n % 2`."
        threads.require((parity == 0) | (parity == 1), "error", "a parity is 0 or 1", advice)
        threads.wait_for_phase(barrier, parity)

    # Another block may have arrived, or sent the bytes. The default scope would cover this block alone.
    attempt = "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [<barrier>], <parity>;"
    ptx = "{ .reg .pred p; again: " + attempt + " @!p bra again; }"
    wait = Instruction("mbarrier_wait", ptx, HOPPER, meaning, Action.WAIT_FOR_PHASE, label="wait")
    wait.issue(barrier=mbarrier(barriers, index), parity=Value(parity, role="the parity"))


@Operation
def bar_sync(number: Any, threads: Any) -> None:
    """Wait at the named barrier `number`, from 1 to 15, until so many threads, in whole warps, have come."""
    _named_barrier("sync", Action.SYNC, number, threads, label="sync")


@Operation
def bar_arrive(number: Any, threads: Any) -> None:
    """Count as arrived at that named barrier, without waiting."""
    _named_barrier("arrive", Action.ARRIVE, number, threads)


def _named_barrier(verb: str, action: Action, number: Any, count: Any, label: str = "") -> None:
    def meaning(threads: Threads, number: np.ndarray, count: np.ndarray) -> None:
        alike = (number == number[::WARP].repeat(WARP)) & (count == count[::WARP].repeat(WARP))
        threads.require(alike, "warp-mask", "the lanes of a warp name different barriers")
        exists = (number > 0) & (number < NAMED_BARRIERS)
        summary = f"a named barrier's number is from 1 to {NAMED_BARRIERS - 1}"
        threads.require(exists, "error", summary, "Number 0 is `cuda.syncthreads()`.")
        threads.meet(number, count, wait=action is Action.SYNC)

    ptx = f"bar.{verb} <number>, <count>;"
    Instruction(f"bar_{verb}", ptx, ANY_CARD, meaning, action, team=WARP, label=label).issue(
        number=Value(number, role="the barrier's number"), count=Value(count, role="the number of threads")
    )


def commit_group(engine: Engine, ptx: str, needs: Needs, team: int = 1) -> None:
    def meaning(threads: Threads) -> None:
        threads.commit(*engine.agents)

    Instruction(engine.commit, ptx, needs, meaning, Action.COMMIT, engine, team=team, label="commit").issue()


def wait_group(engine: Engine, ptx: str, left: Any, needs: Needs, team: int = 1, read: Any = False) -> None:
    """Leaves `left` groups in flight. With `read`, it waits only for the agent that reads the source."""
    left = one_of(left, range(MAX_GROUPS), "the number of groups")
    agents = engine.agents
    if fixed(read, "`read`"):
        ptx += ".read"
        agents = agents[:1]

    def meaning(threads: Threads) -> None:
        threads.wait_for_groups(left, *agents)

    wait = partial(Instruction, team=team, label=f"{engine.wait}({left})", pending=left)
    wait(engine.wait, f"{ptx} {left};", needs, meaning, Action.WAIT_FOR_GROUPS, engine).issue()
