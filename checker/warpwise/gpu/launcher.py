"""Launches kernels through the worker process, with a time limit."""

import atexit
import contextlib
import os
import pickle
import queue
import sys
import threading
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import IO, Any

import numpy as np

from warpwise.diagnostics.findings import Fault, Finding, Kind, Remark
from warpwise.diagnostics.terminal import emit
from warpwise.gpu.compiler import compile_kernel
from warpwise.gpu.job import Job, Task, host_arrays
from warpwise.gpu.machine import DoesNotFit, NoGpu, require_card
from warpwise.sim.geometry import Geometry
from warpwise.source.function import capture

COMPILE_SECONDS = 180
CHECK_SECONDS = 10
LAUNCH_SECONDS = 60
CALL_SECONDS = 120  # for all the cases of a host function, and compiling its kernels
_BYTES_PER_SECOND = 50e6  # the least that copying results back may be expected to manage


class Worker:
    """Starts the process when it is first needed, and again after anything goes wrong."""

    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._process: Popen[bytes] | None = None
        self._answers: queue.Queue[tuple[Any, ...]] = queue.Queue()
        atexit.register(self.stop)

    def run(self, job: Task, seconds: float) -> tuple[Any, str]:
        """The outcome and what the kernel printed. Raises `Fault` or `NoGpu`, by who is to blame."""
        seconds += sum(array.nbytes for array in host_arrays(job.arguments).values()) / _BYTES_PER_SECOND
        try:
            match self._ask(job, seconds):
                case "done", outcome, printed:
                    return outcome, printed
                case "broken", problem:
                    raise NoGpu(problem)
                case "does not fit", problem:
                    raise DoesNotFit(problem)
                case "fault", cause:
                    raise _blame(job, "error", f"the kernel failed on the GPU: {cause}")
            raise _blame(job, "step-limit", f"the kernel did not finish on the GPU in {seconds:.0f} seconds")
        except BaseException:  # After Ctrl-C too, since the kernel may still be running.
            self.stop()
            raise

    def _ask(self, job: Task, seconds: float) -> tuple[Any, ...]:
        """The last of the answers that `worker` lists to come in time. After a hang that is "compiled"."""
        from numba import cloudpickle

        stream = self._start()
        with contextlib.suppress(OSError):  # It has died, and its last answer says why.
            stream.write(b"!")  # Any byte tells it that a job follows.
            cloudpickle.dump(job, stream, pickle.HIGHEST_PROTOCOL)
            stream.flush()
        answer: tuple[Any, ...] = "broken", f"the driver did not answer in {COMPILE_SECONDS} seconds"
        with contextlib.suppress(queue.Empty):
            answer = self._answers.get(timeout=COMPILE_SECONDS)
            if answer[0] == "compiled":
                answer = self._answers.get(timeout=seconds)
        return answer

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.wait()
            assert process.stdin
            with contextlib.suppress(OSError):
                process.stdin.close()

    def _start(self) -> IO[bytes]:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            path = os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, sys.path)])
            environment = os.environ | {"PYTHONPATH": path}
            command = [*self._command, str(os.getpid())]
            self._process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment)
            self._answers = queue.Queue()
            threading.Thread(target=_listen, args=(self._process.stdout, self._answers), daemon=True).start()
        assert self._process.stdin
        return self._process.stdin


def _blame(job: Task, kind: Kind, summary: str) -> Fault:
    return Fault(Finding(kind, summary, "", (Remark(job.kernel.site()),)))


def _listen(stream: IO[bytes], answers: queue.Queue[tuple[Any, ...]]) -> None:
    """Runs in a thread, because a pipe cannot be read with a time limit on every system."""
    with stream, contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            answers.put(pickle.load(stream))
    answers.put(("broken", "the process that launches kernels stopped"))


WORKER_COMMAND = [sys.executable, "-P", "-m", "warpwise.gpu.worker"]
WORKER = Worker(WORKER_COMMAND)


def launch(kernel: Any, grid: Any, block: Any, *args: Any, shared_bytes: int = 0) -> None:
    """Run a `@cuda.jit` kernel on the GPU, changing the arrays among `args` in place.

    With NumPy arrays alone it runs in another process, so a fault or a hang raises RuntimeError and
    harms nothing. Arrays that are on the GPU already can only be used from this process.
    """
    job = Job(capture(kernel), Geometry.of(grid, block), args, shared_bytes)
    require_card()
    try:
        job.geometry.require_launchable()
        if any(hasattr(argument, "__cuda_array_interface__") for argument in args):
            outcome = job.perform()
        else:
            compile_kernel(job.kernel, args)
            outcome, printed = WORKER.run(job, LAUNCH_SECONDS)
            if printed:
                emit(printed.removesuffix("\n"))
    except Fault as fault:
        raise RuntimeError(fault.finding.message) from None
    for position, array in host_arrays(args).items():
        if array.flags.writeable:
            np.copyto(array, outcome.arrays[position])
