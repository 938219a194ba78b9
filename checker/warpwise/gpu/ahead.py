"""Compiles in a second process, while this one is still simulating.

A puzzle's cases may bind other constants, and then each is a kernel of its own to compile. The second process
starts from the last of them, and this one, when it has simulated, from the first, until they meet. Only a
success is taken over. Whatever else happens there, this process compiles the kernel as if it were alone.
"""

import ast
import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from warpwise.gpu import compiler, machine
from warpwise.gpu.launcher import COMPILE_SECONDS, WORKER_COMMAND, Worker
from warpwise.hardware import H100_CAPABILITY, Capability
from warpwise.sim.collector import collecting_seldom
from warpwise.sim.geometry import Geometry
from warpwise.sim.run import Run, prepare
from warpwise.source.function import Function
from warpwise.source.jitted import is_library

WORTHWHILE_NODES = 2000  # of syntax trees. So many take about as long to compile as a process does to start.
_LEAST_FREE_BYTES = 1 << 30
_USUAL_MODULES = ("math", "cmath", "operator", "numpy", "numba", "warpwise")

Compiled = tuple[Capability, str]  # the card that it was compiled for, and the linker's log
Offer = Future[Compiled | None]

COMPILER = Worker(WORKER_COMMAND)
_in_use = threading.Lock()  # It may still be busy with a kernel whose check has ended.
_offers: dict[object, Offer] = {}  # by variant


@dataclass(frozen=True)
class CompileJob:
    kernel: Function
    geometry: Geometry
    arguments: Sequence[Any]
    shared_bytes: int
    card: Capability

    def perform(self, compiled: Callable[[], None]) -> Compiled:
        compiled()  # Nothing is launched, so the time limit is on compiling.
        with collecting_seldom():
            program = prepare(self.kernel, self.geometry, self.arguments, self.shared_bytes, notes={})
            capability = compiler.first_choice(program.needs, self.card)
            return capability, compiler.compile_kernel(self.kernel, self.arguments, capability)


@contextlib.contextmanager
def offering(jobs: Sequence[CompileJob]) -> Iterator[None]:
    """Inside, the second process works on those that have not been compiled before, if they are enough."""
    wanted = {}
    with contextlib.suppress(Exception):  # numba has no type for an argument, which the check will word
        wanted = {compiler.variant(job.kernel, job.arguments): job for job in jobs}
    wanted = {key: job for key, job in wanted.items() if not compiler.is_compiled(key)}
    offers: dict[object, Offer] = {key: Future() for key in wanted}
    if is_worthwhile([job.kernel for job in wanted.values()]):
        _offers.update(offers)
        queue = [(wanted[key], offers[key]) for key in reversed(offers)]
        threading.Thread(target=_hand_over, args=(queue,), daemon=True).start()
    try:
        yield
    finally:
        for key, offer in offers.items():
            _offers.pop(key, None)
            offer.cancel()


def collect(run: Run) -> None:
    """Before compiling a kernel: wait for the second process if it has begun, or else take it back."""
    if not _offers:
        return
    key = compiler.variant(run.kernel, run.arguments)
    offer = _offers.pop(key, None)
    if offer and not offer.cancel() and (compiled := offer.result()):
        compiler.keep_log(key, *compiled)


def is_worthwhile(kernels: Iterable[Function]) -> bool:
    functions = [function for kernel in kernels for function in kernel.family()]
    nodes = sum(1 for function in functions for _ in ast.walk(function.tree))
    if nodes < WORTHWHILE_NODES or any(map(_uses_own_module, functions)):
        return False
    return machine.compiler_problem() is None and has_room()


def has_room() -> bool:
    import psutil  # which a browser lacks

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return cores > 1 and psutil.virtual_memory().available >= _LEAST_FREE_BYTES


def _uses_own_module(function: Function) -> bool:
    """Another process would import it afresh, and might find other values in it."""
    modules = (value.__name__ for value in function.bindings.values() if isinstance(value, ModuleType))
    return not all(name in _USUAL_MODULES or is_library(name) for name in modules)


def _hand_over(queue: list[tuple[CompileJob, Offer]]) -> None:
    """Runs in a thread. It takes no kernel until the process is warm, so nobody waits for that to start."""
    with _in_use:
        if not _compiled(CompileJob(compiler.EMPTY_KERNEL, Geometry.of(1, 1), (), 0, H100_CAPABILITY)):
            return
        for job, offer in queue:
            if not offer.set_running_or_notify_cancel():
                return
            compiled = _compiled(job)
            offer.set_result(compiled)
            if not compiled:
                return


def _compiled(job: CompileJob) -> Compiled | None:
    with contextlib.suppress(
        Exception
    ):  # If the kernel is at fault, the check meets that again and words it.
        return COMPILER.run(job, COMPILE_SECONDS)[0]
    return None
