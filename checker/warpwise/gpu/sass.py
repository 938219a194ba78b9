"""A kernel's machine code for an H100, called SASS, with the source line of each instruction."""

import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from warpwise.gpu.compiler import alias_of, compiling, link
from warpwise.gpu.machine import NoGpu
from warpwise.hardware import H100_CAPABILITY
from warpwise.source.function import Function

Place = tuple[tuple[str, int], ...]
"""A file and a line, followed by those of the calls that led there."""

_PARTS = re.compile(
    r"""//\#\#\ File\ "(?P<file>[^\n]*?)",\ line\ (?P<line>\d+)(?P<inlined>\ inlined)?
    | ^(?P<label>[^\s:]+):$
    | /\*[0-9a-f]+\*/\s+(?P<guard>@\S+\ )?\s*(?P<opcode>[A-Z][\w.]*)(?P<operands>[^;\n]*);
      \s*/\*\ 0x\w+\ \*/\s*/\*\ 0x(?P<high>\w+)\ \*/""",
    re.VERBOSE | re.MULTILINE,
)
_CONTROL_SHIFT = 41  # The compiler's schedule is in the high half of each 128-bit instruction, from this bit.
_SCOREBOARDS = 6


@dataclass(eq=False)
class MachineInstruction:
    """One whose time is not fixed, such as a load, sets a *scoreboard* until its result arrives."""

    opcode: str  # with its modifiers, as in `LDG.E.128`
    place: Place
    operands: str = ""
    is_guarded: bool = False  # it has a predicate, and so may do nothing
    stall: int = 1  # the cycles before its warp can issue another
    sets: object = None  # its scoreboard
    waits_for: frozenset[object] = frozenset()
    labels: list[str] = field(default_factory=list)  # by which branches and calls reach it

    @property
    def name(self) -> str:
        return self.opcode.partition(".")[0]

    def at(self, place: Place) -> "MachineInstruction":
        return replace(self, place=place)

    @property
    def target(self) -> str | None:
        """The label that a branch or a call goes to."""
        found = re.search(r"`\((.+)\)", self.operands) if self.name in ("BRA", "CALL") else None
        return found[1] if found else None


def compiled_for_h100(kernel: Function, arguments: Sequence[Any]) -> tuple[bytes, str]:
    """With the linker's log. Raises `Fault` if the kernel is to blame, and `NoGpu` if the toolchain is."""
    with compiling(kernel):
        return link(kernel, arguments, capability=H100_CAPABILITY, lineinfo=True)


def disassembled(cubin: bytes, kernel: Function) -> list[MachineInstruction]:
    from cuda import pathfinder

    nvdisasm = pathfinder.find_nvidia_binary_utility("nvdisasm")
    if nvdisasm is None:
        raise NoGpu("nvdisasm is missing, which `pip install nvidia-cuda-nvdisasm` brings")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernel.cubin")
        path.write_bytes(cubin)
        options = "--print-code", "--print-line-info-inline", "--print-instruction-encoding"
        done = subprocess.run(
            [nvdisasm, *options, path], capture_output=True, encoding="utf-8", errors="replace"
        )
    if done.returncode:
        raise NoGpu(f"nvdisasm cannot read the compiler's code: {done.stderr.strip()}")
    return parse(done.stdout, {alias_of(each.file): each.file for each in kernel.family()})


def parse(listing: str, files: Mapping[str, str]) -> list[MachineInstruction]:
    """`files` has the real name for each that the listing uses."""
    instructions = []
    labels: list[str] = []
    place: Place = ()
    is_inlined = False  # then the next line that is named is the caller
    for part in _PARTS.finditer(listing):
        if part["file"]:
            place = (
                *(place if is_inlined else ()),
                (files.get(PureWindowsPath(part["file"]).name, ""), int(part["line"])),
            )
            is_inlined = bool(part["inlined"])
        elif part["label"]:
            labels.append(part["label"])
        else:
            instructions.append(_instruction(part, place, labels))
            labels = []
    return instructions


def _instruction(part: re.Match[str], place: Place, labels: list[str]) -> MachineInstruction:
    """The schedule has 4 bits of stall, 1 to yield, 3 each for a result's scoreboard and the operands', and 6
    for those to wait for. NVIDIA does not document that: see Jia et al., "Dissecting the NVIDIA Volta GPU".
    """
    control = int(part["high"], 16) >> _CONTROL_SHIFT
    stall, sets, waits = control & 0b1111, control >> 5 & 0b111, control >> 11
    return MachineInstruction(
        part["opcode"],
        place,
        part["operands"].strip(),
        is_guarded=bool(part["guard"]),
        stall=max(stall, 1),
        sets=sets if sets < _SCOREBOARDS else None,
        waits_for=frozenset(each for each in range(_SCOREBOARDS) if waits >> each & 1),
        labels=labels,
    )
