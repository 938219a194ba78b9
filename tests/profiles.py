"""The profiles that the solution notebooks have made for their comparisons, earlier in this run of the tests.

The solution notebooks always make their own. So does any other test, if it finds none here.
"""

import pickle

from tests.support import ROOT


def saving_to(folder, chapter):
    """The environment in which a chapter's kernel saves its profiles."""
    return {
        "PYTHONSTARTUP": str(ROOT / "tests/book/kernel_startup.py"),
        "SAVE_PROFILES_TO": str(path_of(folder, chapter)),
    }


def path_of(folder, chapter):
    return folder / f"{chapter}.pickle"


def saved_in(folder):
    """Each report by its launch's digest, as `warpwise.tools.speed` remembers them."""
    reports = {}
    for path in folder.glob("*.pickle"):
        reports |= pickle.loads(path.read_bytes())
    return reports


def cell_that_loads(path):
    return (
        "import pathlib as _pathlib, pickle as _pickle, warpwise.tools.speed as _speed\n"
        f"_speed._reports |= _pickle.loads(_pathlib.Path({str(path)!r}).read_bytes())"
    )
