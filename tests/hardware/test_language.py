"""The simulator against results and counters that were recorded on an H100."""

import json

import numpy as np
import pytest

from tests.hardware import language, patterns
from tests.support import ROOT
from warpwise import simulate

FOLDER = ROOT / "tests/data/card"


@pytest.mark.parametrize("case", language.CASES, ids=lambda case: case.name)
def test_results_equal_the_cards(case):
    arguments = case.make_args()
    assert (
        simulate(case.kernel, case.grid, case.block, *arguments, shared_bytes=case.shared_bytes).findings
        == []
    )
    with np.load(FOLDER / "language.npz") as recorded:
        for position, ours in enumerate(arguments):
            if isinstance(ours, np.ndarray) and ours.dtype.kind in "fc":
                np.testing.assert_allclose(ours, recorded[f"{case.name}/{position}"], case.rtol, case.atol)
            elif isinstance(ours, np.ndarray):
                np.testing.assert_array_equal(ours, recorded[f"{case.name}/{position}"])


@pytest.mark.parametrize("launch", list(patterns.launches()), ids=lambda launch: launch[0])
def test_counts_equal_nsight_computes(launch):
    name, kernel, arguments = launch
    recorded = json.loads((FOLDER / "counters.json").read_text())[name]
    counts = simulate(kernel, 1, 32, *arguments).counts
    assert {count: counts[count] for count in recorded} == recorded
