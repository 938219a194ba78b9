import numpy as np

from warpwise.puzzle import Benchmark, Call


def sort_of(size: int, work: str) -> Benchmark:
    return Benchmark(
        work=work,
        case=lambda rng: Call(keys=rng.integers(0, 2**32, size, np.uint32)),
        shape=(size,),
        reference=lambda case, rows: np.sort(case.keys)[rows],
        # PyTorch sorts the same bits as signed numbers. It always moves each key's index along with it.
        libraries={"torch sort": lambda torch, out, keys: torch.sort(keys.view(torch.int32))},
        nbytes=8 * size,
        flops=0,
        beyond_the_task=True,
    )


BENCHMARKS = [sort_of(10**6, "10⁶ uint32"), sort_of(2**26, "2²⁶ uint32")]
