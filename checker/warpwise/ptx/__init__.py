"""Instructions that numba lacks, named after PTX so that what you learn carries over to CUDA C++."""

from warpwise.ptx.barriers import (
    bar_arrive,
    bar_sync,
    fence_proxy_async,
    mbarrier_arrive,
    mbarrier_arrive_expect_tx,
    mbarrier_init,
    mbarrier_wait,
)
from warpwise.ptx.clusters import (
    cluster_dims,
    cluster_rank,
    cluster_sync,
    ld_shared_cluster,
    st_shared_cluster,
)
from warpwise.ptx.conversions import (
    cvt_bf16x2,
    cvt_e4m3x2,
    cvt_e5m2x2,
    cvt_f16x2,
    cvt_tf32,
    ex2,
    unpack_bf16x2,
    unpack_f16x2,
)
from warpwise.ptx.copies import cp_async, cp_async_commit_group, cp_async_wait_group
from warpwise.ptx.descriptors import matrix_descriptor
from warpwise.ptx.loops import unrolled
from warpwise.ptx.matrices import ldmatrix, stmatrix
from warpwise.ptx.mma import Mma
from warpwise.ptx.tiles import TileFormat
from warpwise.ptx.tma import TensorMap, tma_commit_group, tma_load, tma_store, tma_wait_group
from warpwise.ptx.vector import ld_global_v4, ld_shared_v4, st_global_v4, st_shared_v4
from warpwise.ptx.wgmma import (
    Wgmma,
    setmaxnreg_dec,
    setmaxnreg_inc,
    wgmma_commit_group,
    wgmma_fence,
    wgmma_wait_group,
)

__all__ = [
    "Mma",
    "TensorMap",
    "TileFormat",
    "Wgmma",
    "bar_arrive",
    "bar_sync",
    "cluster_dims",
    "cluster_rank",
    "cluster_sync",
    "cp_async",
    "cp_async_commit_group",
    "cp_async_wait_group",
    "cvt_bf16x2",
    "cvt_e4m3x2",
    "cvt_e5m2x2",
    "cvt_f16x2",
    "cvt_tf32",
    "ex2",
    "fence_proxy_async",
    "ld_global_v4",
    "ld_shared_cluster",
    "ld_shared_v4",
    "ldmatrix",
    "matrix_descriptor",
    "mbarrier_arrive",
    "mbarrier_arrive_expect_tx",
    "mbarrier_init",
    "mbarrier_wait",
    "setmaxnreg_dec",
    "setmaxnreg_inc",
    "st_global_v4",
    "st_shared_cluster",
    "st_shared_v4",
    "stmatrix",
    "tma_commit_group",
    "tma_load",
    "tma_store",
    "tma_wait_group",
    "unpack_bf16x2",
    "unpack_f16x2",
    "unrolled",
    "wgmma_commit_group",
    "wgmma_fence",
    "wgmma_wait_group",
]
