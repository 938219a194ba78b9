from collections.abc import Callable
from typing import Any

from warpwise.puzzle import SAMPLED, Benchmark, harness_of

BATCH, HEADS, FEATURES = 4, 16, 128
HARNESS = harness_of(__file__)


def library(backend: str, causal: bool) -> Callable[..., Any]:
    def run(torch: Any, out: Any, *inputs: Any) -> Any:
        q, k, v = (each.view(BATCH, HEADS, -1, FEATURES) for each in inputs)
        with torch.nn.attention.sdpa_kernel(getattr(torch.nn.attention.SDPBackend, backend)):
            return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=causal)

    return run


def benchmark(length: int, causal: bool) -> Benchmark:
    flops = 4 * BATCH * HEADS * length**2 * FEATURES
    return Benchmark(
        work=f"float16, {BATCH}×{HEADS}×{length}×{FEATURES}" + (", causal" if causal else ""),
        case=lambda rng: HARNESS["launch"](rng, BATCH * HEADS, length, causal, grid=None),
        shape=(BATCH * HEADS * length, FEATURES),
        reference=lambda case, rows: HARNESS["attention"](case.q, case.k, case.v, length, causal, rows),
        every=SAMPLED,
        tolerance=HARNESS["tolerance"],
        libraries={"flash": library("FLASH_ATTENTION", causal), "cuDNN": library("CUDNN_ATTENTION", causal)},
        nbytes=8 * BATCH * HEADS * length * FEATURES,
        flops=flops // 2 if causal else flops,
        tensor_cores=True,
    )


BENCHMARKS = [benchmark(length, causal) for length in (4096, 1024) for causal in (False, True)]
