"""The host API gives and refuses what it does on an H100."""

import json

import pytest

import warpwise
from tests.hardware import host
from tests.support import ROOT

RECORDED = json.loads((ROOT / "tests" / "data" / "card" / "host.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", host.PROGRAMS)
def test_a_program_has_the_outcome_that_it_has_on_the_card(name):
    with warpwise.simulated() as device:
        assert host.outcome(name) == RECORDED[name]
    assert not device.reported, device.findings
