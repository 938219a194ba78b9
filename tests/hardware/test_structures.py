"""Functions, arrays, records, strings and exceptions, against what an H100 gave."""

import functools
import json

import numpy as np
import pytest

from tests.hardware import structures
from tests.support import ROOT
from warpwise import simulated

pytest.importorskip("numba_cuda")


@functools.cache
def recorded():
    return json.loads((ROOT / "tests/data/card/structures.json").read_text())


def on_simulator(name):
    with simulated() as device:
        return structures.outcome(name), device.findings


@pytest.mark.parametrize("name", [name for name in structures.CASES if name not in structures.ENDING])
def test_a_kernel_gives_what_the_card_gave(name):
    out, findings = on_simulator(name)
    assert findings == []
    np.testing.assert_allclose(out, recorded()[name], rtol=1e-12)


@pytest.mark.parametrize("name", structures.RAISING)
def test_with_debug_a_launch_raises_what_it_raised_on_the_card(name):
    assert on_simulator(name)[0] == recorded()[name]


@pytest.mark.parametrize("name", structures.ENDING)
def test_without_debug_the_card_ends_the_thread_in_silence_and_the_simulator_says_so(name):
    assert recorded()[name] == [2, 2, 2, 1, 2, 2, 2, 2]
    _, (finding,) = on_simulator(name)
    assert (finding.kind, finding.threads, finding.raises) == ("error", (3,), None)
    assert "in silence" in finding.message
