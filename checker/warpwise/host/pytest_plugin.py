"""Makes a test fail if it has a finding. `warpwise run` has pytest load it, also in xdist's workers."""

import contextlib
import os
from collections.abc import Generator
from typing import Any

import pytest

from warpwise.diagnostics.terminal import printable
from warpwise.host.card import CARD
from warpwise.host.device import Device
from warpwise.host.programs import NEGATIVE_INDICES
from warpwise.host.takeover import simulating


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> None:
    if not CARD.devices:  # this is a process that the program has started
        stack = contextlib.ExitStack()
        stack.enter_context(simulating(Device(bool(os.environ.get(NEGATIVE_INDICES)), keep_runs=False)))
        early_config.add_cleanup(stack.close)


def _failing_on_findings(phase: str) -> Any:
    def hook(item: Any) -> Generator[None, None, None]:
        device = CARD.devices[0]
        device.start_afresh()
        earlier = set(device.reported)
        try:
            yield
        except pytest.skip.Exception:
            if not device.latest:
                raise
        except BaseException:
            item.add_report_section(phase, "findings", _text(device))
            raise
        finally:
            if item.get_closest_marker("xfail"):  # pytest's own exit code says whether it was as expected
                device.reported = earlier
        if device.latest:
            pytest.fail(_text(device), pytrace=False)

    return pytest.hookimpl(wrapper=True, trylast=True)(hook)


def _text(device: Device) -> str:
    return printable("\n\n".join(device.latest.values()))


pytest_runtest_setup = _failing_on_findings("setup")
pytest_runtest_call = _failing_on_findings("call")
pytest_runtest_teardown = _failing_on_findings("teardown")
