from warpwise.course.benchmarks import harness_of
from warpwise.course.products import square_benchmark

launch = harness_of(__file__)["launch"]

BENCHMARKS = [square_benchmark(side, lambda a, b: launch(a, b, grid=None)) for side in (4096, 8192)]
