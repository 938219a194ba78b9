"""Calls a host function on the simulated card, for a check: with limits, and with a journal."""

import contextlib
import io
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import cuda

from warpwise.diagnostics.findings import Finding, Remark
from warpwise.diagnostics.site import Site
from warpwise.hardware import H100_MULTIPROCESSORS
from warpwise.host import kernels, mistakes
from warpwise.host.card import CARD
from warpwise.host.device import Device
from warpwise.host.device_arguments import Afterwards, placed, read_back
from warpwise.host.errors import LaunchFailed, NotSimulated
from warpwise.host.journal import Disguise, Journal
from warpwise.host.limits import Limits, Stopped
from warpwise.host.places import site_at
from warpwise.host.takeover import simulating
from warpwise.sim.run import Run
from warpwise.source.host_function import HostFunction
from warpwise.source.running import described, isolated


@dataclass(frozen=True)
class Called:
    """What came of one call."""

    result: Any
    findings: list[Finding]
    notes: list[Finding]
    printed: list[str]
    journal: Journal
    runs: list[Run]  # one for each of the journal's launches
    on_device: dict[int, Afterwards]  # the arguments that the check has put there, by position


class _Checked(Device):
    """It prints nothing, since the verdict does that."""

    def __init__(self, journal: Journal, multiprocessors: int) -> None:
        super().__init__(stream=io.StringIO())
        self.journal: Journal = journal
        self.multiprocessors = multiprocessors
        self.faults: list[Finding] = []

    def report(self, finding: Finding, launch: Site | None = None, raised: bool = False) -> None:
        if not raised:  # The function may expect that one.
            self.faults.append(mistakes.with_launch(finding, launch))
            self.journal.limits.has_fault = True


@contextlib.contextmanager
def afresh() -> Iterator[None]:
    """A simulated card on which no kernel has run yet, so each sees its outside names as they are now."""
    with simulating(Device(keep_runs=False, stream=io.StringIO())):
        kernels.forget_all()
        try:
            yield
        finally:
            kernels.forget_all()


def call(
    function: HostFunction,
    arguments: Sequence[Any],
    step_limit: int,
    most_operations: int,
    disguise: Disguise | None = None,
    multiprocessors: int = H100_MULTIPROCESSORS,
    outputs: Sequence[np.ndarray] | None = None,
) -> Called:
    """Whatever goes wrong in the function becomes a finding.

    With `outputs`, it gets device arrays: first some like those, and then the arguments.
    """
    files = {each.file for each in function.family()}
    limits = Limits(step_limit, most_operations, files)
    device, result = _Checked(Journal(limits, disguise), multiprocessors), None
    if outputs is not None:
        with simulating(Device(keep_runs=False)):  # These copies are not the function's.
            arguments = placed(outputs, arguments, function.site())
    output = io.StringIO()
    with (
        function.callable() as python,
        isolated(function.file),
        contextlib.redirect_stdout(output),
        simulating(device),
    ):
        try:
            with limits.enforced():
                result = python(*arguments)
            device.faults += map(mistakes.returned_too_early, CARD.arriving(CARD.ordering.busy_buffers))
        except Stopped:
            device.faults += [limits.finding] if limits.finding else []
        except (KeyboardInterrupt, MemoryError):
            raise
        except BaseException as error:
            device.faults.append(_finding_for(error, function, files))
        on_device = {at: read_back(each) for at, each in enumerate(arguments) if cuda.is_cuda_array(each)}
    of_runs = [note for run in device.runs if not run.kernel.library for note in run.notes]
    notes = {note.kind: note for note in reversed([*device.notes, *of_runs]) if note.kind != "unawaited-copy"}
    printed = output.getvalue().splitlines()
    findings = device.faults[:1]
    return Called(result, findings, list(notes.values()), printed, device.journal, device.runs, on_device)


def _finding_for(error: BaseException, function: HostFunction, files: set[str]) -> Finding:
    if isinstance(error, LaunchFailed):
        return mistakes.with_launch(error.finding, error.launch)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files]
    site = site_at(frames[-1].filename, frames[-1].lineno or 0) if frames else function.site()
    if isinstance(error, NotSimulated):
        return Finding("unsupported", "this cannot be simulated", str(error), (Remark(site),))
    return Finding("error", f"the host raises {described(error)}", "", (Remark(site),))
