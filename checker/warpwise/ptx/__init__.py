"""Instructions that numba lacks, named after PTX so that what you learn carries over to CUDA C++."""

from warpwise.ptx.vector import ld_global_v4, ld_shared_v4, st_global_v4, st_shared_v4

__all__ = ["ld_global_v4", "ld_shared_v4", "st_global_v4", "st_shared_v4"]
