"""The process that launches kernels. A fault ends its CUDA context, and so the process, but nothing else.

It reads pickled jobs from standard input. To each it answers ("compiled", None), then ("done", outcome,
printed text); or at any point "fault", "does not fit" or "broken" with a message, after which it exits.
Its one argument is the id of the process that it serves.
"""

import contextlib
import ctypes
import os
import pickle
import sys
import tempfile
import threading
import time
from typing import NoReturn

import psutil

from warpwise.gpu.diagnosis import first_line
from warpwise.gpu.machine import DoesNotFit

_FAULTS = {
    "ILLEGAL_ADDRESS": "it touched memory that is not its own",
    "MISALIGNED_ADDRESS": "it made a misaligned access",
    "INVALID_ADDRESS_SPACE": "it used an address in the wrong kind of memory",
    "ILLEGAL_INSTRUCTION": "it reached an illegal instruction",
    "HARDWARE_STACK_ERROR": "it overran its stack",
    "LAUNCH_FAILED": "the launch failed",
    "LAUNCH_OUT_OF_RESOURCES": "a block needs more registers or shared memory than the card has",
    "LAUNCH_TIMEOUT": "the driver stopped it for running too long",
}


def main() -> NoReturn:
    # The driver writes what a kernel prints to file descriptor 1, so the answers need another.
    with os.fdopen(os.dup(1), "wb") as answers, tempfile.TemporaryFile(buffering=0) as printed:
        os.dup2(printed.fileno(), 1)
        threading.Thread(target=_exit_with, args=(int(sys.argv[1]),), daemon=True).start()

        def answer(*message: object) -> None:
            pickle.dump(message, answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()

        try:
            while sys.stdin.buffer.read(1):
                outcome = pickle.load(sys.stdin.buffer).perform(lambda: answer("compiled", None))
                ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)  # C buffers the prints.
                printed.seek(0)
                answer("done", outcome, printed.read().decode(errors="replace"))
                printed.seek(0)
                printed.truncate()
        except Exception as error:
            answer(*_failure(error))
    os._exit(0)  # tidying up a dead context would only raise again


def _failure(error: Exception) -> tuple[str, str]:
    """The answer that says whether the kernel is to blame, the card's size, or the machine."""
    if isinstance(error, DoesNotFit):
        return "does not fit", str(error)
    if "CUDA_ERROR_OUT_OF_MEMORY" in str(error):
        return "does not fit", "the card has too little free memory"
    fault = next((text for code, text in _FAULTS.items() if code in str(error)), None)
    return ("fault", fault) if fault else ("broken", first_line(error))


def _exit_with(pid: int) -> None:
    """A kernel that hangs must not keep the card after the notebook is killed.

    `os.getppid` cannot tell on Windows. There it never changes, and may name a virtual environment's stub.
    """
    with contextlib.suppress(psutil.NoSuchProcess):
        served = psutil.Process(pid)
        while served.is_running() and served.status() != psutil.STATUS_ZOMBIE:
            time.sleep(1)
    os._exit(1)


if __name__ == "__main__":
    main()
