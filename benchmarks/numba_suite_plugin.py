"""The pytest plugin behind `numba_suite.py`: runs numba-cuda's tests on a target, and notes the results."""

import contextlib
import json
import os
import signal
from collections.abc import Generator
from typing import Any

import pytest

import warpwise

TARGET = os.environ["SUITE_TARGET"]  # warpwise, cudasim or card
SECONDS = int(os.environ["SUITE_SECONDS"])  # for one test
_stack = contextlib.ExitStack()
_launches: list[object] = []
_results: dict[str, dict[str, Any]] = {}
_device: Any = None


class OutOfTime(BaseException):
    """No test's `except Exception` can swallow it."""


def pytest_configure() -> None:
    global _device
    if TARGET == "warpwise":
        _device = _stack.enter_context(warpwise.simulated())
    if TARGET == "card":
        from numba.cuda.dispatcher import _Kernel

        launch = _Kernel.launch

        def counted(*arguments: Any) -> None:
            _launches.append(None)
            launch(*arguments)

        _Kernel.launch = counted


@pytest.fixture(scope="class")
def initialize_from_pytest_config(request: Any) -> None:
    """The tests ask for this, but the file that defines it is not in the wheel."""
    request.cls._dump_failed_filechecks = False


def name_of(item: Any) -> str:
    return item.module.__name__.removeprefix("numba.cuda.tests.") + "::" + item.nodeid.partition("::")[2]


def pytest_collection_modifyitems(items: list[Any]) -> None:
    if chosen := os.environ.get("SUITE_TESTS"):
        with open(chosen, encoding="utf-8") as file:
            names = set(json.load(file))
        items[:] = [item for item in items if name_of(item) in names]


def _give_up(*_: object) -> None:
    raise OutOfTime(f"not finished in {SECONDS} seconds")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: Any) -> Generator[None, object, object]:
    result = _results[item.nodeid] = {"name": name_of(item), "outcome": "passed", "error": ""}
    _launches.clear()
    known = len(_device.findings) if _device else 0
    signal.signal(signal.SIGALRM, _give_up)
    signal.setitimer(signal.ITIMER_REAL, SECONDS, 1)  # and again each second, to get out of subtests
    try:
        return (yield)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        result["launches"] = len(_launches)
        result["findings"] = [repr(each) for each in _device.findings[known:]] if _device else []
        with open(os.environ["SUITE_RESULTS"], "a", encoding="utf-8") as file:
            print(json.dumps(result), file=file)


def pytest_runtest_logreport(report: Any) -> None:
    result = _results[report.nodeid]
    if report.failed and result["outcome"] != "failed":
        crash = getattr(report.longrepr, "reprcrash", None)
        result.update(outcome="failed", error=crash.message if crash else str(report.longrepr))
    elif report.skipped and result["outcome"] == "passed" and not hasattr(report, "context"):
        result["outcome"] = "expected to fail" if hasattr(report, "wasxfail") else "skipped"
