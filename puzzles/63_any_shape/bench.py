from warpwise.puzzle import Call, product_benchmark

SQUARES = [(side, side, side) for side in (1024, 2048, 3072, 4096, 5000, 8192)]
# A language model with 4,096 features, whose layers widen them to 14,336 and narrow them again. m is the
# number of words in hand: a few while it writes, and many while it reads.
LANGUAGE_MODEL = [
    *((words, 4096, 4096) for words in (16, 128, 512)),
    *((words, 14336, 4096) for words in (16, 2048)),
    *((words, 4096, 14336) for words in (128, 2048)),
]
AWKWARD = [(512, 512, 8192), (4096, 4096, 128), (1352, 1800, 2504)]  # a long K, a short one, and all ragged

BENCHMARKS = [
    product_benchmark(*shape, lambda a, b: Call(a=a, b=b)) for shape in (*SQUARES, *LANGUAGE_MODEL, *AWKWARD)
]
