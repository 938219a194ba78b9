import numpy as np

from warpwise.puzzle import Benchmark, Call


def scan_of(size: int, work: str) -> Benchmark:
    return Benchmark(
        work=work,
        case=lambda rng: Call(a=rng.integers(-9, 10, size, np.int32)),
        shape=(size,),
        reference=lambda case, rows: np.cumsum(case.a)[rows],
        libraries={"torch cumsum": lambda torch, out, a: torch.cumsum(a, 0, dtype=torch.int32, out=out)},
        nbytes=8 * size,
        flops=0,
        beyond_the_task=size > 10**6,
    )


BENCHMARKS = [scan_of(10**6, "10⁶ int32"), scan_of(2**26, "2²⁶ int32")]
