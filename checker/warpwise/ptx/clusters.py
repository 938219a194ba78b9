"""A *cluster* is a few consecutive blocks that run at once and can reach each other's shared memory."""

from typing import Any

import numpy as np

from warpwise.hardware import MAX_PORTABLE_CLUSTER, REGISTER_BYTES
from warpwise.ptx.elements import register_type
from warpwise.staging.actions import Action
from warpwise.staging.forms import Operation
from warpwise.staging.instruction import HOPPER, Address, Instruction, Result, Stored, Value
from warpwise.staging.threads import Bytes, Span, Threads
from warpwise.staging.values import compiler, one_of

__all__ = ["cluster_dims", "cluster_rank", "cluster_sync", "ld_shared_cluster", "st_shared_cluster"]

_REMOTE_ADDRESS = "{ .reg .b32 t; mapa.shared::cluster.u32 t, <address>, <rank>; "
"""Opens a scope in which `t` is the same address in the block `rank`."""


@Operation
def cluster_dims(blocks: Any) -> None:
    """Launch the kernel in clusters of so many blocks along x. Call it in the kernel, not in a helper."""
    compiler().cluster(one_of(blocks, range(1, MAX_PORTABLE_CLUSTER + 1), "the size of a cluster"))


@Operation
def cluster_rank() -> Any:
    """This block's number within its cluster."""
    ptx = "mov.u32 <rank>, %cluster_ctarank;"
    read = Instruction("cluster_rank", ptx, HOPPER, lambda threads: (threads.cluster_rank(),), pure=True)
    return read.issue(rank=Result(np.int32))[0]


@Operation
def cluster_sync() -> None:
    """A barrier for all the cluster's threads. Blocks may reach each other only between two of these."""
    ptx = "barrier.cluster.arrive; barrier.cluster.wait;"
    Instruction(
        "cluster_sync", ptx, HOPPER, lambda threads: threads.meet_cluster(), Action.CLUSTER_SYNC
    ).issue()


@Operation
def ld_shared_cluster(array: Any, index: Any, rank: Any) -> Any:
    """`array[index]` as the block `rank` of the cluster has it."""

    def meaning(threads: Threads, address: Span, rank: np.ndarray) -> tuple[Bytes]:
        return (threads.read(address.in_block(rank)),)

    address = Address(array, index, "shared", REGISTER_BYTES)
    ptx = _REMOTE_ADDRESS + f"ld.shared::cluster.{register_type(array, 'this')} <value>, [t]; }}"
    load = Instruction("ld_shared_cluster", ptx, HOPPER, meaning, Action.REMOTE_ACCESS)
    return load.issue(value=Result(array.dtype), address=address, rank=Value(rank, role="the rank"))[0]


@Operation
def st_shared_cluster(array: Any, index: Any, rank: Any, value: Any) -> None:
    """`array[index] = value` in the block `rank` of the cluster."""

    def meaning(threads: Threads, address: Span, rank: np.ndarray, value: Bytes) -> None:
        threads.write(address.in_block(rank), value)

    address = Address(array, index, "shared", REGISTER_BYTES)
    ptx = _REMOTE_ADDRESS + f"st.shared::cluster.{register_type(array, 'this')} [t], <value>; }}"
    Instruction("st_shared_cluster", ptx, HOPPER, meaning, Action.REMOTE_ACCESS).issue(
        address=address,
        rank=Value(rank, role="the rank"),
        value=Stored(value, array.dtype.type, "the value"),
    )
