from warpwise.puzzle import harness_of, square_benchmark

HARNESS = harness_of(__file__)

BENCHMARKS = [square_benchmark(4096, lambda a, b: HARNESS["launch"](a, b, HARNESS["full_size"]()))]
