"""One kernel for `wgmma` in every format, layout and source, staging row-major inputs itself."""

from dataclasses import dataclass

import numpy as np
from numba import cuda, uint64

from warpwise import ptx
from warpwise.ptx import TensorMap, TileFormat, Wgmma
from warpwise.ptx.elements import decode, encode

FORMATS = [f"{major}{swizzle}" for major in ("K", "MN") for swizzle in (0, 32, 64, 128)]


@dataclass(frozen=True)
class Product:
    types: str
    n: int
    steps: int
    a: str
    b: str
    how: str = "staged"
    spoil: int = 0
    """XORed into B's descriptors."""

    def __str__(self):
        spoilt = f" xor {self.spoil:#x}" * bool(self.spoil)
        return f"{self.types} n{self.n} x{self.steps} {self.a} {self.b} {self.how}{spoilt}".replace(" ", "-")

    @property
    def mma(self):
        return Wgmma(
            self.n, *self.types.split(), *("MN" if "MN" in each else "K" for each in (self.a, self.b))
        )

    def tile(self, rows, element, spelt):
        major = "MN" if "MN" in spelt else "K"
        swizzle = 0 if spelt == "reg" else int(spelt.removeprefix(major))
        return TileFormat(rows, self.steps * self.mma.k, element, major, swizzle)

    def arguments(self):
        mma, rng = self.mma, np.random.default_rng(self.n + self.steps)
        shapes = (64, self.steps * mma.k), (self.n, self.steps * mma.k)
        a, b = (
            encode(rng.integers(0 if each == "u8" else -4, 5, shape), each)
            for shape, each in zip(shapes, (mma.a, mma.b))
        )
        if self.how == "tma":
            a, b = TensorMap(a, a.shape, 128), TensorMap(b, b.shape, 128)
        return [np.zeros((64, self.n), mma.d_dtype), a, b]

    def expected(self):
        _, a, b = (getattr(each, "array", each) for each in self.arguments())
        return decode(a, self.mma.a) @ decode(b, self.mma.b).T

    def kernel(self):
        MMA = self.mma
        A, B = self.tile(64, MMA.a, self.a), self.tile(self.n, MMA.b, self.b)
        IN_REGISTERS, PIPELINED, BY_TMA = self.a == "reg", self.how == "pipelined", self.how == "tma"
        SPOIL, STEPS, A_VALUES = np.uint64(self.spoil), self.steps, MMA.a_values
        B_ROOM = B.size * (2 if self.spoil else 1)

        @cuda.jit
        def kernel(out, a, b):
            a_tile = cuda.shared.array(A.size, A.dtype, alignment=1024)
            b_tile = cuda.shared.array(B_ROOM, B.dtype, alignment=1024)
            fragments = cuda.local.array((STEPS, A_VALUES), A.dtype)
            total = cuda.local.array(MMA.d_values, MMA.d_dtype)
            t = cuda.threadIdx.x
            if BY_TMA:
                full = cuda.shared.array(1, uint64)
                if t == 0:
                    ptx.mbarrier_init(full, 0, 1)
                cuda.syncthreads()
                if t == 0:
                    ptx.mbarrier_arrive_expect_tx(full, 0, A.nbytes + B.nbytes)
                    ptx.tma_load(a_tile, 0, a, (0, 0), full, 0)
                    ptx.tma_load(b_tile, 0, b, (0, 0), full, 0)
                ptx.mbarrier_wait(full, 0, 0)
            else:
                for i in range(t, A.size, 128):
                    a_tile[A.offset(i // A.depth, i % A.depth)] = a[i // A.depth, i % A.depth]
                for i in range(t, B.size, 128):
                    b_tile[B.offset(i // B.depth, i % B.depth)] = b[i // B.depth, i % B.depth]
                for i in range(B.size + t, B_ROOM, 128):
                    b_tile[i] = i % 5
                if IN_REGISTERS:
                    for step in range(STEPS):
                        for value in range(A_VALUES):
                            row, k = MMA.a_position(t, value)
                            fragments[step, value] = a[row, step * MMA.k + k]
                ptx.fence_proxy_async()
                cuda.syncthreads()
            ptx.wgmma_fence()
            for step in range(STEPS):
                if IN_REGISTERS:
                    MMA(total, fragments[step], B.descriptor(b_tile, step), step > 0)
                else:
                    MMA(
                        total,
                        A.descriptor(a_tile, step),
                        B.descriptor(b_tile, step) ^ SPOIL,
                        accumulate=step > 0,
                    )
                if PIPELINED:
                    ptx.wgmma_commit_group()
                    ptx.wgmma_wait_group(1)
            ptx.wgmma_commit_group()
            ptx.wgmma_wait_group(0)
            for value in ptx.unrolled(MMA.d_values):
                out[MMA.d_position(t, value)] = total[value]

        return kernel


HALF = "f16 f16 f32"
MATRIX = [
    *(Product(HALF, n, 1, "K0", "K0") for n in (8, 64, 256)),
    *(Product(HALF, 64, 4, each, "K0") for each in FORMATS),
    *(Product(HALF, 64, 4, "K0", each, "staged" if each != "K0" else "again") for each in FORMATS),
    Product(HALF, 128, 4, "K64", "K0"),
    Product(HALF, 64, 8, "K128", "K128", "pipelined"),
    Product(HALF, 64, 1, "reg", "K0"),
    Product(HALF, 128, 2, "reg", "MN128"),
    Product(HALF, 128, 4, "K128", "K128", "tma"),
    Product("f16 f16 f16", 64, 4, "K32", "K0"),
    Product("bf16 bf16 f32", 64, 4, "MN64", "K0"),
    Product("bf16 bf16 f32", 64, 2, "reg", "K0"),
    Product("tf32 tf32 f32", 8, 1, "K0", "K0"),
    Product("tf32 tf32 f32", 64, 4, "K128", "K128"),
    Product("tf32 tf32 f32", 64, 2, "reg", "K0"),
    Product("e4m3 e4m3 f32", 64, 4, "K128", "K128"),
    Product("e5m2 e4m3 f16", 64, 2, "K64", "K0"),
    Product("e4m3 e5m2 f32", 64, 1, "reg", "K0"),
    Product("s8 s8 s32", 64, 4, "K128", "K128"),
    Product("u8 s8 s32", 32, 1, "K0", "K0"),
    Product("s8 u8 s32", 64, 1, "reg", "K0"),
]

ODD_WIDTHS = [Product(HALF, n, 2, "K32", "K32") for n in (24, 104, 200, 248)] + [
    Product("s8 s8 s32", n, 1, "K0", "K0") for n in (24, 48, 240)
]

LEADING, STRIDE, PATTERN, SWIZZLE = 1 << 16, 1 << 32, 1 << 49, 1 << 62
WRONG_DESCRIPTORS = [
    Product(HALF, 64, 4, "K0", b, spoil=spoil)
    for b, spoil in [
        ("K0", (64 ^ 8) * (LEADING + STRIDE)),  # the two offsets swapped
        ("K0", (8 ^ 16) * STRIDE),
        ("K0", 1),  # 16 bytes off
        ("K0", 3 * SWIZZLE),
        ("K128", SWIZZLE),
        ("K128", 3 * SWIZZLE),
        ("K128", (64 ^ 32) * STRIDE),
        ("K128", 30 * LEADING),  # which a swizzled K-major tile ignores
        ("K128", 3 * PATTERN),
        ("K128", 8),  # one line down
        ("K64", (32 ^ 8) * STRIDE),
        ("K32", 3 * SWIZZLE),
        ("MN0", (64 ^ 8) * (LEADING + STRIDE)),
        ("MN32", (64 ^ 16) * (LEADING + STRIDE)),
        ("MN64", SWIZZLE),
        ("MN128", 64 * STRIDE),
    ]
]
