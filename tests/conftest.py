import gc
import os

from warpwise.workspace import progress

# No test, and no process that one starts, may touch the progress of whoever runs the tests.
os.environ[progress.OFF] = "1"
# Every core has a worker already, so NumPy's own threads would only wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_collection_finish():
    """The tests and their modules stay to the end, so the garbage collector need not go over them again."""
    gc.freeze()
    gc.set_threshold(20_000)
