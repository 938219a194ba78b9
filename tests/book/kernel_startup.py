"""A solution notebook's kernel runs this first. After each cell, it saves the comparisons' profiles so far.

They take minutes to make, so the other tests that need them look there first: see `tests/profiles.py`.
All the names are local to a function, since the notebook must find its namespace empty.
"""


def _save_profiles(result):
    import os
    import pickle
    import sys
    from pathlib import Path

    if speed := sys.modules.get("warpwise.tools.speed"):
        path = Path(os.environ["SAVE_PROFILES_TO"])
        unfinished = path.with_suffix(".part")  # so that another worker never reads half a file
        unfinished.write_bytes(pickle.dumps(speed._reports))
        unfinished.replace(path)


get_ipython().events.register("post_run_cell", _save_profiles)  # noqa: F821
del _save_profiles
