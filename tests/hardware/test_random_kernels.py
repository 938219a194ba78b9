"""The simulator against random kernels that were run on an H100."""

import numpy as np
import pytest

from tests.hardware import random_kernels
from tests.hardware.random_kernels import BLOCK, GRID
from tests.support import ROOT
from warpwise import simulate

SAMPLE = ROOT / "tests/data/card/random_kernels.npz"
SAMPLE_SIZE = 80
COMPARED = {"ints": 0, "rigid": 1, "loose": 2, "totals": 4}


def compare(source, recorded):
    """Returns how many loose floats differ at all."""
    ours, twin = random_kernels.arguments(), random_kernels.arguments()
    assert simulate(random_kernels.kernel(source), GRID, BLOCK, *ours).findings == []
    assert simulate(random_kernels.kernel(source, with_bounds=True), GRID, BLOCK, *twin).findings == []
    for name in ("ints", "rigid", "totals"):
        np.testing.assert_array_equal(ours[COMPARED[name]], recorded[name], err_msg=name)
    difference, bound = abs(ours[COMPARED["loose"]] - recorded["loose"]), twin[3]
    assert (difference <= bound).all()
    return np.count_nonzero(difference)


@pytest.fixture(scope="module")
def sample():
    with np.load(SAMPLE) as file:
        return dict(file)


@pytest.mark.parametrize("seed", range(SAMPLE_SIZE))
def test_the_simulator_agrees_with_the_card(sample, seed):
    compare(str(sample["sources"][seed]), {name: sample[name][seed] for name in COMPARED})


def test_the_sample_is_what_the_generator_makes(sample):
    assert [random_kernels.generate(seed) for seed in range(SAMPLE_SIZE)] == list(sample["sources"])


@pytest.mark.parametrize(("name", "spoil"), [("ints", lambda x: x + 1), ("loose", lambda x: x * (1 + 1e-5))])
def test_a_small_disagreement_would_be_seen(sample, name, spoil):
    recorded = {each: sample[each][0] for each in COMPARED}
    with pytest.raises(AssertionError):
        compare(str(sample["sources"][0]), recorded | {name: spoil(recorded[name])})
