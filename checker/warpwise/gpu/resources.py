"""What a compiled kernel takes of a multiprocessor (SM), and so how many of its warps fit on one."""

from dataclasses import dataclass

from warpwise.hardware import MULTIPROCESSORS, WARP, Capability, ceil_div


@dataclass(frozen=True)
class Resources:
    capability: Capability
    registers: int  # for each thread
    stack_bytes: int  # local memory for each thread: arrays that could not be kept in registers, and spills
    shared_bytes: int
    block_threads: int

    @property
    def blocks_per_sm(self) -> int | None:
        """How many blocks one SM holds at once, or None for a card whose limits are not listed."""
        sm = MULTIPROCESSORS.get(self.capability)
        return sm.resident_blocks(self.block_threads, self.shared_bytes, self.registers) if sm else None

    @property
    def shortage(self) -> str | None:
        """Why not even one block fits, if so."""
        if self.blocks_per_sm != 0:
            return None
        limit = MULTIPROCESSORS[self.capability].max_block_shared
        if self.shared_bytes > limit:
            return f"a block needs {self.shared_bytes:,} bytes of shared memory, and the card gives {limit:,}"
        return f"the card has too few registers for {self.block_threads:,} threads with {self.registers} each"

    @property
    def occupancy(self) -> float | None:
        """The share of an SM's places for warps that the kernel can fill."""
        if self.blocks_per_sm is None:
            return None
        warps = self.blocks_per_sm * ceil_div(self.block_threads, WARP)
        return warps / MULTIPROCESSORS[self.capability].warps

    def __repr__(self) -> str:
        memory = f"{self.stack_bytes} bytes of stack, {self.shared_bytes:,} bytes shared"
        occupancy = "" if self.occupancy is None else f", occupancy {self.occupancy:.0%}"
        major, minor = self.capability
        return f"{self.registers} registers, {memory}{occupancy} on sm_{major}{minor}"
