"""Compiles and links a kernel for a real card. That needs the toolchain, but no card."""

import ast
import contextlib
import copy
import functools
import re
import warnings
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from warpwise.diagnostics.findings import Fault
from warpwise.gpu.diagnosis import diagnose, first_line
from warpwise.gpu.machine import NoGpu, compiler_problem, lacking, releases, target
from warpwise.gpu.resources import Resources
from warpwise.hardware import H100_CAPABILITY, Capability
from warpwise.sim.run import Run
from warpwise.source.function import Function, fingerprint
from warpwise.staging.instruction import Needs

EMPTY_KERNEL = Function("empty", "<empty>", 1, ("def empty(): pass\n",), {})
_FIRST_WITH_NO_CACHE = (12, 5)  # an older linker refuses that option

_logs: dict[object, dict[Capability, str]] = {}  # by variant and card, so that nothing is compiled twice


def compile_kernel(kernel: Function, arguments: Sequence[Any], capability: Capability | None = None) -> str:
    """Returns the linker's log. Raises `Fault` if the kernel is to blame, and `NoGpu` if the toolchain is."""
    with compiling(kernel):
        key, card = variant(kernel, arguments), capability or target()
        if card not in _logs.get(key, ()):
            keep_log(key, card, link(kernel, arguments, capability=capability)[1])
    return _logs[key][card]


def variant(kernel: Function, arguments: Sequence[Any]) -> object:
    """Equal for two launches that run the same machine code."""
    return fingerprint(kernel), argument_types(arguments)


def is_compiled(key: object) -> bool:
    return key in _logs


def keep_log(key: object, card: Capability, log: str) -> None:
    _logs.setdefault(key, {})[card] = log


@contextlib.contextmanager
def compiling(kernel: Function) -> Iterator[None]:
    """Turns any error of the compiler's into a `Fault` or a `NoGpu`."""
    if problem := compiler_problem():
        raise NoGpu(problem)
    try:
        yield
    except Exception as error:
        if problem := _toolchain_problem():
            raise NoGpu(problem) from None
        raise Fault(diagnose(error, kernel)) from None


def compile_run(run: Run) -> Resources:
    """For the `first_choice` of card, or failing that for Hopper."""
    launch = run.kernel, run.arguments, run.geometry.block_threads, run.shared_bytes
    if first_choice(run.needs, target()) != H100_CAPABILITY:
        # `needs` does not cover all of numba's library. If the fault is the kernel's, it comes again below.
        with contextlib.suppress(Fault):
            return compile_launch(*launch, target())
    return compile_launch(*launch, H100_CAPABILITY)


def first_choice(needs: Mapping[str, Needs], card: Capability) -> Capability:
    """The card's, unless it lacks something that the kernel uses: then Hopper's."""
    return H100_CAPABILITY if lacking(needs, card) else card


def compile_launch(
    kernel: Function, arguments: Sequence[Any], block_threads: int, dynamic_bytes: int, capability: Capability
) -> Resources:
    return resources_in(
        compile_kernel(kernel, arguments, capability), block_threads, dynamic_bytes, capability
    )


def resources_in(log: str, block_threads: int, dynamic_bytes: int, capability: Capability) -> Resources:
    def figure(pattern: str) -> int:  # one of those that `ptxas -v` prints
        return max(map(int, re.findall(pattern, log)), default=0)

    registers = max(figure(r"Used (\d+) registers"), 1)
    stack_bytes = figure(r"(\d+) bytes stack frame")
    shared_bytes = figure(r"(\d+) bytes smem") + dynamic_bytes
    return Resources(capability, registers, stack_bytes, shared_bytes, block_threads)


def resources_of(run: Run) -> Resources | None:
    """`compile_run` for a user's own call: None if nothing can be compiled here."""
    try:
        return compile_run(run)
    except NoGpu:
        return None
    except Fault as fault:
        raise ValueError(f"the kernel does not compile: {fault.finding.message}") from None


def argument_types(arguments: Sequence[Any]) -> tuple[Any, ...]:
    from numba.cuda.typing.typeof import typeof

    return tuple(map(typeof, arguments))


def dispatcher(kernel: Function, lineinfo: bool = False) -> Any:
    """A new `@cuda.jit` kernel, with new device functions for its helpers."""
    from numba import cuda

    made: dict[Function, Any] = {}

    def make(function: Function) -> Any:
        if function in made:
            return made[function]
        made[function] = None  # A call back from another function finds this, and numba then refuses it.
        own_names = [name for name, value in function.bindings.items() if value is function]
        # numba compiles recursion only in a module that it can import, or in none.
        namespace: dict[str, Any] = {"__name__": None if own_names else "answer"}
        for name, value in function.bindings.items():
            if name not in own_names:  # as in a module, those are bound after the decorator has run
                namespace[name] = make(value) if isinstance(value, Function) else value
        is_helper = function is not kernel
        signatures = list(function.signatures) if is_helper and function.signatures else None
        # Debugging turns off the optimiser, and with it all that a time or a count of registers means.
        options = {name: value for name, value in function.options.items() if name != "debug"}
        inline = "always" if function.pasted_in else "never"
        jit = cuda.jit(signatures, device=is_helper, inline=inline, lineinfo=lineinfo, **options)
        made[function] = jit(
            _define(function, namespace, alias_of(function.file) if lineinfo else function.file)
        )
        namespace |= dict.fromkeys(own_names, made[function])
        return made[function]

    return make(kernel)


def alias_of(file: str) -> str:
    """Its name in the compiled code's table of lines. The toolchain rewrites a path, or a notebook's cell."""
    return f"{zlib.crc32(ascii(file).encode()):x}.py"


def _define(function: Function, namespace: dict[str, Any], file: str) -> Any:
    """Decorators, defaults and annotations were evaluated where the function was written, so drop them."""
    tree = copy.deepcopy(function.tree)
    tree.decorator_list = []
    tree.args.defaults = []
    tree.returns = None
    for node in ast.walk(tree.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    defined: dict[str, Any] = {}
    exec(compile(ast.Module([tree], []), file, "exec", dont_inherit=True), namespace, defined)
    python = defined[function.name]
    python.__defaults__ = function.defaults or None
    return python


def link(
    kernel: Function,
    arguments: Sequence[Any],
    output: str = "cubin",
    capability: Capability | None = None,
    lineinfo: bool = False,
) -> tuple[bytes, str]:
    """The linked code and the linker's log, by a launch's own route. Only linking checks inline PTX.

    With `lineinfo`, the code says which line each instruction came from.
    """
    from unittest import mock

    from cuda.core import Linker, LinkerOptions, ObjectCode
    from numba import cuda
    from numba.cuda.cudadrv import libs, nvrtc

    chosen = capability or target()
    # From 9.0 on, a launch asks for the `a` target, which has `setmaxnreg` and the card's own instructions.
    cc = (*chosen, "a") if chosen >= H100_CAPABILITY else chosen
    options = {"cc": cc, "lineinfo": lineinfo} | {
        name: kernel.options.get(name) for name in ("fastmath", "launch_bounds")
    }
    # numba-cuda asks the current card for its capability when it compiles a device function.
    card = SimpleNamespace(compute_capability=chosen)
    pretence = mock.patch("numba.cuda.dispatcher.get_current_device", lambda: card)
    flags = mock.patch("numba.cuda.debuginfo.DIBuilder._set_module_flags", _flag_as_nvrtc_does)
    with pretence, flags, warnings.catch_warnings(action="ignore"):
        python = dispatcher(kernel, lineinfo).py_func
        signature = cuda.void(*argument_types(arguments))
        parts, _ = cuda.compile_all(python, signature, device=False, abi="numba", output="ltoir", **options)
    objects = [part if isinstance(part, ObjectCode) else ObjectCode.from_ltoir(part) for part in parts]
    # A launch links these in by itself, but `compile_all` leaves them out.
    source = "".join(line for function in kernel.family() for line in function.lines)
    if "this_grid" in source:
        objects.append(ObjectCode.from_library(libs.get_cudalib("cudadevrt", static=True)))
    if "reshape" in source:
        helper = Path(cuda.__file__).with_name("reshape_funcs.cu")
        objects.append(nvrtc.compile(helper.read_text(), helper.name, cc, ltoir=True)[0])
    settings = LinkerOptions(
        arch="sm_" + "".join(map(str, cc)),
        max_register_count=kernel.options.get("max_registers"),
        link_time_optimization=True,
        lineinfo=lineinfo or None,
        ptx=True if output == "ptx" else None,
        ptxas_options=["-v"],
        no_cache=releases().linker >= _FIRST_WITH_NO_CACHE or None,  # A cached link has no log.
    )
    linker = Linker(*objects, options=settings)
    return linker.link(output).code, linker.get_info_log()


def _flag_as_nvrtc_does(builder: Any) -> None:
    """numba marks a table of lines in a way that the linker cannot join with float16's code in CUDA C++."""
    must_agree = builder._const_int(1)
    flag = must_agree, "Debug Info Version", builder._const_int(builder.DEBUG_INFO_VERSION)
    if "llvm.module.flags" not in builder.module.namedmetadata:
        builder.module.add_named_metadata("llvm.module.flags", flag)


@functools.cache
def _toolchain_problem() -> str | None:
    """If not even an empty kernel compiles, an error says nothing about the student's."""
    try:
        link(EMPTY_KERNEL, ())
    except Exception as error:
        return f"the CUDA toolchain is broken: {first_line(error)}"
    return None
