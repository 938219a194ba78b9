"""A kernel as it is compiled for one set of argument types, with its translations."""

import functools
import weakref
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from warpwise.diagnostics.findings import Fault, Finding
from warpwise.diagnostics.site import SourceError
from warpwise.gpu import machine, overloads
from warpwise.gpu.compiler import compile_launch
from warpwise.gpu.resources import Resources
from warpwise.hardware import H100_CAPABILITY, MAX_BLOCK_THREADS, h100_resident_blocks
from warpwise.host import signatures
from warpwise.host.arguments import captured
from warpwise.host.errors import NotSimulated
from warpwise.host.failures import fail
from warpwise.ptx.tma import TensorMap
from warpwise.sim.arguments import leaves, map_leaves
from warpwise.sim.explain.operands import read_only
from warpwise.sim.frontend.kernel import numbers_in, result_type
from warpwise.sim.geometry import Geometry
from warpwise.sim.ir import GridBarrier, Program
from warpwise.sim.run import placed, prepare
from warpwise.source.freezing import Frozen
from warpwise.source.function import Function

_KEPT_TRANSLATIONS = 64  # for each kernel
_FROM_THE_COMPILER = ("inspect_asm", "inspect_llvm", "inspect_lto_ptx", "inspect_types", "library")
_device_functions: weakref.WeakKeyDictionary[Any, Frozen] = weakref.WeakKeyDictionary()
_kernels: weakref.WeakKeyDictionary[Any, dict[tuple[Any, ...], "Kernel"]] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class Translation:
    """It serves every launch of one geometry whose arrays have the same shapes."""

    program: Program
    notes: list[Finding]
    likeness: tuple[Any, ...]  # arguments of the same types, which keep none of the card's memory alive

    def bind(self, arguments: Sequence[Any]) -> None:
        for allocation, array in zip(self.program.allocations, arrays_in(arguments), strict=False):
            allocation.host = array
        self.program.parameters[:] = numbers_in(arguments)

    def release(self) -> None:
        self.bind(self.likeness)


def arrays_in(arguments: Sequence[Any]) -> list[np.ndarray]:
    """A record counts as an array with no axes."""
    return [np.asarray(leaf) for leaf in leaves(tuple(arguments)) if isinstance(leaf, np.ndarray | np.void)]


def _form(argument: Any) -> object:
    """What a translation depends on, besides the argument's type."""
    if isinstance(argument, tuple):
        return tuple(map(_form, argument))
    if isinstance(argument, TensorMap):
        return _form(argument.array), argument.box, argument.swizzle
    if isinstance(argument, np.ndarray):
        return argument.dtype, argument.shape, argument.strides
    return type(argument)


def _likeness(leaf: Any) -> Any:
    if isinstance(leaf, np.ndarray):
        return np.empty_like(leaf)  # never touched, so it takes no room if it is large
    return leaf.copy() if isinstance(leaf, np.void) else leaf


def _require_writable(program: Program) -> None:
    """Being read-only is part of an array's type, so a store is refused even if no thread would make it."""
    for op in program.accesses:
        if op.kind != "load" and len(op.array.origins) == 1:
            (array,) = op.array.origins
            if array.host is not None and not array.host.flags.writeable:
                raise Fault(replace(read_only(op, array), kind="compile-error"))


def _freeze(dispatcher: Any) -> Frozen:
    try:
        return Frozen(dispatcher, _device_functions, captured)
    except SourceError as error:
        raise NotSimulated("a function without its source", f"Here, {error}.") from None


class Kernel(overloads.StandIn):
    """A program finds these in `kernel.overloads`, so they answer what numba's compiled kernels do."""

    def __init__(self, dispatcher: Any, argument_types: Sequence[Any]) -> None:
        if dispatcher.targetoptions.get("device"):
            raise RuntimeError("Cannot compile a device function as a kernel")
        if dispatcher.targetoptions.get("link"):
            raise NotSimulated("code in other languages, which `link` brings in")
        super().__init__(dispatcher, argument_types)
        self.frozen = _freeze(dispatcher)
        self.function: Function = replace(self.frozen.function, signatures=())  # the launch has picked one
        self.name = self.function.name.removeprefix("__vectorized_").removeprefix("__gufunc_")
        self._translations: OrderedDict[object, Translation] = OrderedDict()

    def translation(
        self, geometry: Geometry, arguments: Sequence[Any], shared_bytes: int, allow_negative_indices: bool
    ) -> Translation:
        """Raises `Fault`."""
        key = geometry, _form(tuple(arguments)), shared_bytes, allow_negative_indices
        if key not in self._translations:
            notes: dict[str, Finding] = {}
            given = self.function, geometry, arguments, shared_bytes, notes
            program = prepare(*given, allow_negative_indices=allow_negative_indices, for_a_program=True)
            _require_writable(program)
            likeness = map_leaves(_likeness, tuple(arguments))
            self._translations[key] = Translation(program, list(notes.values()), likeness)
            if len(self._translations) > _KEPT_TRANSLATIONS:
                self._translations.popitem(last=False)
        self._translations.move_to_end(key)
        return self._translations[key]

    @functools.cached_property
    def _samples(self) -> list[Any]:
        return list(map(signatures.sample, self.argument_types))

    @functools.cached_property
    def _program(self) -> Program:
        """For what does not depend on a launch. Raises `Fault`."""
        return prepare(self.function, Geometry.of(1, 1), self._samples, 0, {})

    def require_compilable(self) -> None:
        """Any other fault may be due to the made-up arguments, and waits for a launch."""
        try:
            _ = self._program
        except signatures.NoSample:
            pass
        except Fault as fault:
            if fault.finding.kind == "compile-error":
                fail(placed(fault.finding, self.function), started=False)

    @property
    def cooperative(self) -> bool:
        return any(isinstance(op, GridBarrier) for op in self._program.ops)

    @property
    def shared_mem_per_block(self) -> int:
        return self._program.shared_bytes

    @property
    def max_threads_per_block(self) -> int:
        return (*self._program.bounds, MAX_BLOCK_THREADS)[0]

    @property
    def regs_per_thread(self) -> int:
        return self._resources("a kernel's registers").registers

    @property
    def local_mem_per_thread(self) -> int:
        return self._resources("a kernel's local memory").stack_bytes

    def max_cooperative_grid_blocks(self, blockdim: Any, dynsmemsize: int = 0) -> int:
        threads = Geometry.of(1, blockdim).block_threads
        return h100_resident_blocks(threads, self.shared_mem_per_block + dynsmemsize)

    def _resources(self, what: str) -> Resources:
        _require_compiler(what)
        return compile_launch(self.function, self._samples, 1, 0, H100_CAPABILITY)

    def __getattr__(self, name: str) -> Any:
        if name in _FROM_THE_COMPILER:
            _require_compiler(f"`{name}`")
            return getattr(self.compiled(), name)
        if name.startswith("__"):
            raise AttributeError(name)
        raise NotSimulated(f"a compiled kernel's `{name}`")


def _require_compiler(what: str) -> None:
    if problem := machine.compiler_problem():
        raise NotSimulated(what, f"That takes the real compiler, and here there is none: {problem}.")


def kernel_for(dispatcher: Any, argument_types: tuple[Any, ...]) -> Kernel:
    known = _kernels.setdefault(dispatcher, {})
    if argument_types not in known or argument_types not in dispatcher.overloads:  # as after `recompile`
        known[argument_types] = Kernel(dispatcher, argument_types)
        overloads.declare(dispatcher, known[argument_types])
    return known[argument_types]


def forget(dispatcher: Any, kernel: Kernel) -> None:
    """It did not compile, so the next launch sees the outside names as they are then."""
    if not overloads.is_declared(dispatcher):
        del _kernels[dispatcher][kernel.argument_types]
        overloads.withdraw(dispatcher, kernel)
    for frozen in kernel.frozen.family():
        _device_functions.pop(frozen.jitted() or dispatcher, None)


def forget_all() -> None:
    """Except for those whose decorator has a signature, kernels are left as if they had never run."""
    for dispatcher, known in list(_kernels.items()):
        for kernel in list(known.values()):
            forget(dispatcher, kernel)


def compile_kernel(dispatcher: Any, signature: Any) -> Kernel:
    """For a signature in the decorator, and for `kernel.compile` and `kernel.specialize`."""
    argument_types = overloads.argument_types_of(signature)
    if dispatcher.specialized:
        argument_types = overloads.declared_types(dispatcher, argument_types)
    elif overloads.is_declared(dispatcher) and argument_types not in dispatcher.overloads:
        raise RuntimeError("Compilation disabled")
    kernel = kernel_for(dispatcher, argument_types)
    try:
        kernel.require_compilable()
    except Exception:
        forget(dispatcher, kernel)
        raise
    return kernel


def declare_device(dispatcher: Any, argument_types: Sequence[Any], return_type: Any) -> Any:
    overloads.declare(dispatcher, overloads.StandIn(dispatcher, argument_types, return_type))
    return dispatcher.overloads[tuple(argument_types)]


def inferred_type(dispatcher: Any, argument_types: Sequence[Any]) -> Any:
    """Of a ufunc's result."""
    function = _freeze(dispatcher).function
    try:
        dtype = result_type(function, [np.dtype(overloads.dtype_of(each)) for each in argument_types])
    except Fault as fault:
        fail(placed(fault.finding, function), started=False)
    return dispatcher.typeof_pyval(np.zeros((), dtype)[()])
