from warpwise.puzzle import Benchmark, Tolerance, harness_of, normal

ROWS = 2**20
HARNESS = harness_of(__file__)
FEATURES = HARNESS["FEATURES"]

BENCHMARKS = [
    Benchmark(
        work="2²⁰×32",
        case=lambda rng: HARNESS["points"](normal(rng, ROWS, FEATURES)),
        shape=(1,),
        reference=lambda case, rows: HARNESS["total_length"](case.a),
        tolerance=Tolerance(relative=1e-4),  # thousands of blocks add to one float32
        libraries={"torch norm, sum": lambda torch, out, a: torch.linalg.vector_norm(a, dim=1).sum()},
        nbytes=4 * ROWS * FEATURES,
        flops=0,
    )
]
