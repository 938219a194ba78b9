"""Every limit and size of a card that Warpwise relies on. Where cards differ, they are an H100's."""

from dataclasses import dataclass
from typing import Any

Capability = tuple[int, int]  # a compute capability, such as `(9, 0)` for Hopper
Release = tuple[int, int]  # of CUDA, such as `(13, 0)`

# Threads
WARP = 32
WARPGROUP = 4 * WARP
MAX_BLOCK_THREADS = 1024
MAX_BLOCK = (1024, 1024, 64)
MAX_GRID = (2**31 - 1, 65535, 65535)
MAX_ACCESS = 16  # the most bytes that a thread loads or stores in one instruction

# Global memory
SECTOR = 32  # global memory moves in aligned pieces of this many bytes
LINE = 4 * SECTOR  # a cache keeps sectors in aligned groups of this many bytes
BURST = 2 * SECTOR  # an H100 moves no less than this to or from DRAM
GLOBAL_ALIGNMENT = 256  # the driver starts every allocation at a multiple of this

# Shared memory
BANKS = 32
BANK_BYTES = 4
BANK_ROW = BANKS * BANK_BYTES  # the bytes that go once round the banks
CHUNK = 16  # the bytes that the copy engine and the tensor cores move at a time
MAX_STATIC_SHARED = 48 * 1024
MAX_SHARED = 227 * 1024  # static and dynamic together, for one block
DYNAMIC_ALIGNMENT = 16

# Registers and local memory
REGISTER_BYTES = 4
REGISTER_FILE = 1 << 16  # the registers of one multiprocessor, divided evenly among its warp schedulers
WARP_SCHEDULERS = 4
REGISTER_UNIT = 256  # a warp is given registers in multiples of this
MAX_THREAD_REGISTERS = 255
REGISTER_REQUESTS = range(24, 257, 8)  # what `setmaxnreg` may ask for, for each thread
MAX_CONSTANT = 64 * 1024
USUAL_UNROLLING = 4  # the copies of its body that the compiler gives a simple loop of unknown length
MAX_LOCAL = 512 * 1024  # for one thread

# Barriers and clusters
NAMED_BARRIERS = 16  # For one block. Number 0 is `cuda.syncthreads()`.
MAX_MBARRIER_COUNT = (1 << 20) - 1  # an mbarrier has 20 bits for its arrivals, and 20 for its bytes
MAX_CLUSTER = 16  # the bits of a multicast's mask: one for each block of a cluster
MAX_PORTABLE_CLUSTER = 8  # the most blocks in a cluster, unless the launch asks the driver for more

# TMA and the tensor cores
MAX_BOX_SIDE = 256
TMA_ALIGNMENT = 128  # of a box in shared memory
TENSOR_MAP_BYTES = 128
MAX_WGMMA_N = 256
MAX_GROUPS = 16  # a wait for groups of copies or products must leave fewer than this in flight


@dataclass(frozen=True)
class Multiprocessor:
    """What one streaming multiprocessor (SM) holds at once."""

    warps: int
    blocks: int
    shared_bytes: int
    reserved_bytes: int = 1024  # the shared memory that each block takes on top of what it asks for
    shared_unit: int = 128  # a block is given shared memory in multiples of this

    @property
    def max_block_shared(self) -> int:
        """The most shared memory that one block can ask for, static and dynamic together."""
        return self.shared_bytes - self.reserved_bytes

    def resident_blocks(self, block_threads: int, shared_bytes: int, registers: int = 1) -> int:
        """How many such blocks fit. `registers` are those of each thread."""
        warps = ceil_div(block_threads, WARP)
        warp_registers = round_up(registers * WARP, REGISTER_UNIT)
        warps_by_registers = WARP_SCHEDULERS * (REGISTER_FILE // WARP_SCHEDULERS // warp_registers)
        block_bytes = round_up(max(shared_bytes + self.reserved_bytes, 1), self.shared_unit)
        by_warps = min(self.warps, warps_by_registers) // warps
        return min(self.blocks, by_warps, self.shared_bytes // block_bytes)


# From `cuda::arch_traits` in libcu++, and from the toolkit's `cuda_occupancy.h`.
MULTIPROCESSORS: dict[Capability, Multiprocessor] = {
    (7, 0): Multiprocessor(64, 32, 96 * 1024, reserved_bytes=0, shared_unit=256),
    (7, 5): Multiprocessor(32, 16, 64 * 1024, reserved_bytes=0, shared_unit=256),
    (8, 0): Multiprocessor(64, 32, 164 * 1024),
    (8, 6): Multiprocessor(48, 16, 100 * 1024),
    (8, 7): Multiprocessor(48, 16, 164 * 1024),
    (8, 8): Multiprocessor(48, 16, 100 * 1024),
    (8, 9): Multiprocessor(48, 24, 100 * 1024),
    (9, 0): Multiprocessor(64, 32, 228 * 1024),
    (10, 0): Multiprocessor(64, 32, 228 * 1024),
    (10, 3): Multiprocessor(64, 32, 228 * 1024),
    (11, 0): Multiprocessor(48, 24, 228 * 1024),
    (12, 0): Multiprocessor(48, 24, 100 * 1024),
    (12, 1): Multiprocessor(48, 24, 100 * 1024),
}

H100_CAPABILITY = (9, 0)
H100_MULTIPROCESSORS = 132
H100_NAME = "NVIDIA H100 80GB HBM3"
H100_L2_BYTES = 50 << 20
H100_L1_AND_SHARED = 256 << 10  # one piece of memory in each SM, which the two divide between them
H100_CORES = WARP_SCHEDULERS * WARP  # the float32 units of one SM: each scheduler has one for each lane
H100_HOST_LINK = 64e9  # bytes in a second each way, which is the nominal rate of 16 lanes of PCIe 5
H100_MEMORY = 85_017_493_504  # the bytes that the driver reports
SIMULATED_RELEASE = (13, 0)  # of the driver that a simulated program finds


@dataclass(frozen=True)
class Rates:
    """All that a profile knows of a card's speed. `python -m benchmarks.rates` measures each figure."""

    clock: float  # cycles in a second
    launch_seconds: float  # for a kernel that does nothing
    block_seconds: float  # from the start of one block to that of the next, over the whole card

    # In a second, for the whole card
    dram_bytes: float
    scattered_dram_bytes: float  # in bursts that lie far from each other
    mma_flops: float  # on float16
    wgmma_flops: float

    # The largest table that stays in each cache. The L2 cache keeps some data twice.
    l1_bytes: int
    l2_bytes: int

    # One SM's cycles for a warp's instruction
    integer: float
    multiply: float  # of integers
    uniform: float  # integer arithmetic that all the lanes share
    special: float  # `exp`, a reciprocal or a conversion
    float64: float
    shuffle: float
    barrier: float

    # One SM's cycles for a part of a warp's access, while all the others do the same
    l1_line: float  # to look up a line
    l2_line: float  # to send a request for one
    l2_read: float  # for each sector
    l2_copy: float  # the same when a copy engine reads whole tiles
    l2_write: float
    l2_update: float  # to change a part of a sector
    shared_float_turn: float  # for each of the float atomics on one bank of shared memory

    # Cycles from one atomic on a cell of global memory to the next
    atomic_turn: float
    float_atomic_turn: float

    # Cycles until a result can be used
    special_latency: float
    barrier_latency: float
    shared_latency: float
    l1_latency: float
    l2_latency: float
    dram_latency: float
    block_latency: float  # from the end of a block to the start of the one that takes its place
    furthest: float  # the latency of the slowest of many lines, over that of one

    knee: float  # Two parts of the card that each need a time t take `2 ** (1 / knee) * t` together.


H100 = Rates(
    clock=1.98e9,
    launch_seconds=2.98e-6,
    block_seconds=0.602e-9,
    dram_bytes=3.15e12,
    scattered_dram_bytes=2.01e12,
    mma_flops=599e12,
    wgmma_flops=930e12,
    l1_bytes=229_000,
    l2_bytes=28_700_000,
    integer=0.51,
    multiply=0.502,
    uniform=0.547,
    special=2.0,
    float64=0.503,
    shuffle=1.01,
    barrier=2.08,
    l1_line=0.334,
    l2_line=1.96,
    l2_read=1.02,
    l2_copy=0.686,
    l2_write=1.6,
    l2_update=2.08,
    shared_float_turn=5.01,
    atomic_turn=1.45,
    float_atomic_turn=3.47,
    special_latency=17,
    barrier_latency=14.2,
    shared_latency=30.8,
    l1_latency=44.1,
    l2_latency=283,
    dram_latency=694,
    block_latency=331,
    furthest=1.49,
    knee=2.7,
)
H100_FLOAT32_FLOPS = 2 * H100_CORES * H100_MULTIPROCESSORS * H100.clock  # a multiply-add in every cycle


def h100_resident_blocks(block_threads: int, shared_bytes: int) -> int:
    """How many such blocks the whole card holds at once, if registers are not what limits them."""
    per_sm = MULTIPROCESSORS[H100_CAPABILITY].resident_blocks(block_threads, shared_bytes)
    return H100_MULTIPROCESSORS * per_sm


def slice_of(address: Any) -> Any:
    """Which of the nearby slices of the L2 cache has this byte: two share each KB, 256 bytes at a time."""
    return address // 1024 * 2 + address // 256 % 2


def max_registers(block_threads: int) -> int:
    """The most that each thread can have, if one such block is to fit a multiprocessor."""
    warps = ceil_div(ceil_div(block_threads, WARP), WARP_SCHEDULERS)  # on the busiest scheduler
    units = REGISTER_FILE // WARP_SCHEDULERS // warps // REGISTER_UNIT
    return min(units * REGISTER_UNIT // WARP, MAX_THREAD_REGISTERS)


def ceil_div(number: int, divisor: int) -> int:
    return (number + divisor - 1) // divisor


def round_up(size: int, multiple: int) -> int:
    return ceil_div(size, multiple) * multiple
