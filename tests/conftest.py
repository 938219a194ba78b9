import gc
import os

import pytest

from warpwise.workspace import progress

# No test, and no process that one starts, may touch the progress of whoever runs the tests.
os.environ[progress.OFF] = "1"
# Every core has a worker already, so NumPy's own threads would only wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Without saved bytecode, each of the many processes that the tests start would compile Warpwise anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_collection_finish():
    """The tests and their modules stay to the end, so the garbage collector need not go over them again."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_unconfigure():
    """IPython's exit handlers collect garbage many times, and would go over all that the tests have left."""
    gc.freeze()


@pytest.fixture(scope="session")
def profiles_folder(tmp_path_factory, worker_id):
    """See `tests/profiles.py`. It is new in each run, and the same for all of the run's workers."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "profiles"
    folder.mkdir(exist_ok=True)
    return folder
