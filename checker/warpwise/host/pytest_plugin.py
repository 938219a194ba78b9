"""Makes a test fail if it has a finding. `warpwise run -m pytest` loads it, also in xdist's workers."""

from collections.abc import Generator
from typing import Any

import pytest

from warpwise.diagnostics.terminal import printable
from warpwise.host.card import CARD
from warpwise.host.device import Device
from warpwise.host.takeover import simulating


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--allow-negative-indices", action="store_true", help="as in `warpwise run`")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> None:
    if not CARD.devices:  # this is a worker
        manager = simulating(Device("--allow-negative-indices" in args, keep_runs=False))
        manager.__enter__()
        early_config.add_cleanup(lambda: manager.__exit__(None, None, None))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport() -> Generator[None, Any, Any]:
    """Called after a test's set-up, after the test itself, and after its teardown."""
    report = yield
    device = CARD.devices[0]
    text = printable("\n\n".join(device.latest.values()))
    device.start_afresh()
    if text and report.passed:
        report.outcome, report.longrepr = "failed", text
    elif text:
        report.sections.append(("Warpwise's findings", text))
    return report
