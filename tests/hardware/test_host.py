"""The host API gives and refuses what it does on an H100."""

import json

import pytest

import warpwise
from tests.hardware import host
from tests.support import ROOT

RECORDED = json.loads((ROOT / "tests" / "data" / "card" / "host.json").read_text(encoding="utf-8"))
CLOSED = "an_array_after_the_device_is_closed"


@pytest.mark.parametrize("name", [name for name in host.PROGRAMS if name != CLOSED])
def test_a_program_has_the_outcome_that_it_has_on_the_card(name):
    with warpwise.simulated() as device:
        assert host.outcome(name) == RECORDED[name]
    assert not device.reported, device.findings


def test_after_closing_old_arrays_are_refused_but_unlike_on_the_card_new_ones_work():
    with warpwise.simulated():
        old, new = host.outcome(CLOSED)
    assert RECORDED[CLOSED] == [old, "raises CudaAPIError"]
    assert new == [1]
