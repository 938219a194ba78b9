"""Compiles and links a kernel for a real card. That needs the toolchain, but no card."""

import contextlib
import functools
import warnings
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any

from warpwise.gpu.diagnosis import diagnose, first_line
from warpwise.gpu.dispatch import dispatcher
from warpwise.gpu.machine import HOPPER, NoGpu, compiler_problem, target
from warpwise.gpu.resources import Resources, read_log
from warpwise.sim.findings import Fault
from warpwise.sim.run import Run
from warpwise.source.function import Function, fingerprint

_logs: dict[object, str] = {}


def compile_kernel(kernel: Function, arguments: Sequence[Any]) -> str:
    """Returns the linker's log. Raises `Fault` if the kernel is to blame, and `NoGpu` if the toolchain is."""
    if problem := compiler_problem():
        raise NoGpu(problem)
    types = argument_types(arguments)
    key = fingerprint(kernel), types
    if key not in _logs:
        try:
            with _pretend_card():
                _logs[key] = link(dispatcher(kernel), types)[1]
        except Exception as error:
            if problem := _toolchain_problem():
                raise NoGpu(problem) from None
            raise Fault(diagnose(error, kernel)) from None
    return _logs[key]


def compile_run(run: Run) -> Resources:
    return read_log(
        compile_kernel(run.kernel, run.arguments), target(), run.geometry.block_threads, run.shared_bytes
    )


def resources_of(run: Run) -> Resources | None:
    try:
        return compile_run(run)
    except NoGpu:
        return None
    except Fault as fault:
        raise ValueError(f"the kernel does not compile: {fault.finding.message}") from None


def argument_types(arguments: Sequence[Any]) -> tuple[Any, ...]:
    from numba.cuda.typing.typeof import typeof

    return tuple(map(typeof, arguments))


def link(kernel: Any, types: tuple[Any, ...], output: str = "cubin") -> tuple[bytes, str]:
    """The linked code and the linker's log, by the route that a launch takes. Only linking checks inline PTX."""
    from cuda.core import Linker, LinkerOptions, ObjectCode
    from numba import cuda

    capability = (*HOPPER, "a") if target() == HOPPER else target()
    options = {name: kernel.targetoptions.get(name) for name in ("fastmath", "launch_bounds")}
    with warnings.catch_warnings(action="ignore"):
        parts, _ = cuda.compile_all(
            kernel.py_func,
            cuda.void(*types),
            device=False,
            abi="numba",
            cc=capability,
            output="ltoir",
            **options,
        )
    linker = Linker(
        *(part if isinstance(part, ObjectCode) else ObjectCode.from_ltoir(part) for part in parts),
        options=LinkerOptions(
            arch="sm_" + "".join(map(str, capability)),
            max_register_count=kernel.targetoptions.get("max_registers"),
            link_time_optimization=True,
            ptx=output == "ptx" or None,
            ptxas_options=["-v"],
            no_cache=True,
        ),
    )
    return linker.link(output).code, linker.get_info_log()


def ptx_of(kernel: Function, arguments: Sequence[Any]) -> str:
    with _pretend_card():
        return link(dispatcher(kernel), argument_types(arguments), "ptx")[0].decode()


@contextlib.contextmanager
def _pretend_card() -> Iterator[None]:
    """numba-cuda asks the current card for its capability when it compiles a device function."""
    from numba.cuda import dispatcher as numba_dispatcher

    real = numba_dispatcher.get_current_device
    numba_dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=target())
    try:
        yield
    finally:
        numba_dispatcher.get_current_device = real


@functools.cache
def _toolchain_problem() -> str | None:
    """If not even an empty kernel compiles, an error says nothing about the student's."""
    from numba import cuda

    try:
        link(cuda.jit(lambda: None), ())
    except Exception as error:
        return f"the CUDA toolchain is broken: {first_line(error)}"
    return None
