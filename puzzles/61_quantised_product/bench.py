import functools
from typing import Any

from warpwise.puzzle import SAMPLED, Benchmark, harness_of, normal

ROWS, COLUMNS = 28672, 8192
HARNESS = harness_of(__file__)
PUZZLE = HARNESS["PUZZLE"]


@functools.cache
def unquantised(torch: Any, x: Any) -> tuple[Any, Any]:
    """The rival is the same layer with float16 weights. Its time does not depend on which."""
    return torch.randn(ROWS, COLUMNS, dtype=torch.float16, device=x.device), x.half()


BENCHMARKS = [
    Benchmark(
        work="4 bits, 28672×8192",
        case=lambda rng: HARNESS["layer"](rng, ROWS, normal(rng, COLUMNS), 256),
        shape=(ROWS,),
        reference=lambda case, rows: PUZZLE.reference(case.packed[rows], case.scales[rows], case.x),
        every=SAMPLED,
        tolerance=PUZZLE.tolerance,
        libraries={
            "torch mv in float16": lambda torch, out, packed, scales, x: torch.mv(*unquantised(torch, x))
        },
        nbytes=ROWS * COLUMNS * 5 // 8,
        flops=0,
    )
]
