"""Every place where a simulated card is put in the stead of a real one.

numba-cuda's own arrays, decorators, `reduce` and ufuncs all stay, so they accept and refuse what they do on a
card. Only what lies under them is replaced: the context, the copies, and compiling and launching.
"""

import contextlib
import ctypes
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn
from unittest import mock

from numba import cuda
from numba.core import config
from numba.cuda import api, deviceufunc, dispatcher, vectorizers
from numba.cuda.cudadrv import devicearray, devices, driver, nvvm, runtime

from warpwise.gpu import internals, machine
from warpwise.gpu.overloads import Dispatcher
from warpwise.hardware import SIMULATED_RELEASE
from warpwise.source.definitions import remember_source

Replacement = tuple[Any, str, Any]  # an object, the name of one of its attributes, and the new value


class Host(NamedTuple):
    """What takes over."""

    card: Any
    context: Any
    copies: Any  # has the driver module's functions for copies
    array: type  # a base for the arrays that both the host and the card can reach
    tensor: Callable[[Any], Any]  # gives a device array, if it takes that object for one
    stream: Callable[[Any], Any]  # checks a launch's stream
    synchronize: Callable[[int], None]  # a stream, given its handle
    elapsed_time: Callable[[Any, Any], float]
    compile: Callable[[Any, Any], Any]
    declare_device: Callable[[Any, Any, Any], Any]
    result_type: Callable[[Any, Any], Any]
    launch: Callable[..., None]
    refuse: Callable[[str], NoReturn]


@contextlib.contextmanager
def taken_over(host: Host) -> Iterator[None]:
    machine.card()  # which remembers its answer, so that `check` does not take the simulated card for real
    replacements = [*_for_the_driver(host), *_for_arrays(host), *_for_kernels(host), *_for_settings()]
    replacements += _for_allocation_in_kernels(host)
    state = {"is_initialized": True, "initialization_error": None, "devices": {0: host.context.device}}
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.dict(vars(driver.driver), state, clear=True))
        for owner, name, value in replacements:
            stack.enter_context(mock.patch.object(owner, name, value, create=True))
        stack.enter_context(_without_warnings_about_speed())
        Dispatcher.configure.cache_clear()  # a configured launch holds a stream of one kind or the other
        stack.callback(Dispatcher.configure.cache_clear)
        yield


def _for_the_driver(host: Host) -> Iterator[Replacement]:
    def get_or_create_context(number: int | None) -> Any:
        return devices.gpus[number or 0].get_primary_context()

    def any_other_function(_: object, name: str) -> NoReturn:
        if not name.startswith("cu"):
            raise AttributeError(name)
        host.refuse(f"the driver's `{name}`")

    gpus = [devices._DeviceContextManager(host.context.device)]
    yield devices._DeviceList, "lst", gpus
    yield devices._DeviceList, "current", gpus[0]
    yield devices._runtime, "get_or_create_context", get_or_create_context
    yield devices._runtime, "ensure_context", contextlib.nullcontext
    yield devices._runtime, "reset", host.context.reset
    yield driver.Driver, "__getattr__", any_other_function
    yield driver.Driver, "get_version", lambda _: SIMULATED_RELEASE
    yield driver.Driver, "get_device_count", lambda _: 1
    yield driver.Driver, "cuStreamSynchronize", lambda _, handle: host.synchronize(handle)
    for name in ("cuProfilerStart", "cuProfilerStop"):  # they do nothing unless a profiler is attached
        yield driver.Driver, name, lambda _: None
    for name in ("host_to_device", "device_to_host", "device_to_device", "device_memset"):
        yield driver, name, getattr(host.copies, name)
    for module in (cuda, api, driver):
        yield module, "event_elapsed_time", host.elapsed_time
    if not internals.IS_NUMBA_CUDA:
        yield driver, "get_devptr_for_active_ctx", ctypes.c_void_p
    if machine.compiler_problem():
        yield nvvm, "is_available", lambda: True
        yield runtime.Runtime, "get_version", lambda _: SIMULATED_RELEASE


def _for_arrays(host: Host) -> Iterator[Replacement]:
    module_name = {"__module__": devicearray.__name__}  # where `pickle` looks for a class
    for name in ("MappedNDArray", "ManagedNDArray"):
        yield devicearray, name, type(name, (getattr(devicearray, name), host.array), module_name)
    pinned_array, as_cuda_array = api.pinned_array, api.as_cuda_array

    def also_from_a_tensor(obj: Any, sync: bool = True) -> Any:
        array = host.tensor(obj)
        return as_cuda_array(obj, sync) if array is None else array

    for module in (cuda, api):
        yield module, "as_cuda_array", also_from_a_tensor
        yield module, "pinned_array", lambda *given, **named: pinned_array(*given, **named).view(host.array)


def _for_kernels(host: Host) -> Iterator[Replacement]:
    compile_device, compile_core = Dispatcher.compile_device, vectorizers.CUDAVectorize._compile_core

    initialise = Dispatcher.__init__

    def decorate(kernel: Any, py_func: Any, *arguments: Any, **options: Any) -> None:
        initialise(kernel, py_func, *arguments, **options)
        remember_source(kernel.__code__)

    def launch(given: Any, *arguments: Any, any_block: bool = False) -> None:
        configuration = given.griddim, given.blockdim, given.stream, given.sharedmem
        host.launch(given.dispatcher, *configuration, arguments, any_block)

    def for_all(given: Any, *arguments: Any) -> None:
        if given.ntasks:
            bounds = given.dispatcher.targetoptions.get("launch_bounds") or ()
            most = bounds if isinstance(bounds, int) else next(iter(bounds), None)
            block = given.thread_per_block or most or host.context.device.MAX_THREADS_PER_BLOCK
            grid = (given.ntasks + block - 1) // block
            configured = given.dispatcher[grid, block, given.stream, given.sharedmem]
            launch(configured, *arguments, any_block=not given.thread_per_block)

    def declare_device(function: Any, types: Any, return_type: Any = None) -> Any:
        # The real compiler is at work if the program has called `compile_ptx`, say.
        real = bool(function.typingctx.callstack)
        return (compile_device if real else host.declare_device)(function, types, return_type)

    def with_result_type(ufunc: Any, signature: Any) -> tuple[Any, Any]:
        core, return_type = compile_core(ufunc, signature)
        return core, return_type or host.result_type(core, signature.args)

    yield Dispatcher, "__init__", decorate
    yield dispatcher._LaunchConfiguration, "__call__", launch
    yield dispatcher.ForAll, "__call__", for_all
    yield driver, "_to_core_stream", host.stream
    yield Dispatcher, "compile", lambda kernel, signature: host.compile(kernel, signature)
    yield Dispatcher, "compile_device", declare_device
    yield vectorizers.CUDAVectorize, "_compile_core", with_result_type
    yield deviceufunc, "exec", _exec_as_numbas


def _exec_as_numbas(text: str, namespace: dict[str, Any]) -> None:
    """A ufunc's kernel is made among the program's globals, but its lines are not the program's."""
    namespace["__name__"] = vectorizers.__name__
    exec(text, namespace)


def _for_allocation_in_kernels(host: Host) -> Iterator[Replacement]:
    """numba can count what kernels allocate. Here the counts are known only while they are zero."""
    if internals.IS_NUMBA_CUDA:
        from numba.cuda.memory_management import nrt

        def counts(stream: Any = None) -> Any:
            if host.card.heap_was_used:
                host.refuse("the counts of what kernels have allocated")
            return nrt._nrt_mstats(0, 0, 0, 0)

        def start_or_stop(stream: Any = None) -> None:
            host.card.heap_was_used = False

        yield nrt.rtsys, "get_allocation_stats", counts
        yield nrt.rtsys, "memsys_enable_stats", start_or_stop
        yield nrt.rtsys, "memsys_disable_stats", start_or_stop


def _for_settings() -> Iterator[Replacement]:
    """A program may ask for numba's own simulator in its first lines. It gets this one all the same."""
    process, off = config._env_reloader.process_environ, {"NUMBA_ENABLE_CUDASIM": "0"}
    yield config._env_reloader, "process_environ", lambda given: process(given | off)


@contextlib.contextmanager
def _without_warnings_about_speed() -> Iterator[None]:
    """Small grids and host arrays cost nothing here. The filter comes last, so a program can still ask."""
    before = list(warnings.filters)
    warnings.filterwarnings("ignore", "Grid size|Host array", append=True)
    added = [each for each in warnings.filters if each not in before]
    try:
        yield
    finally:
        warnings.filters[:] = [each for each in warnings.filters if each not in added]  # type: ignore[index]
