"""`warpwise run --profile`: a profile of each kernel's largest launch, printed when the program ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from warpwise.diagnostics.findings import Fault
from warpwise.diagnostics.text import paragraph
from warpwise.profiler.profiling import report_on
from warpwise.profiler.report import Report
from warpwise.profiler.text import describe
from warpwise.sim.arguments import leaves
from warpwise.sim.geometry import Geometry
from warpwise.source.function import Function

_GROWTH = 2  # A launch is profiled afresh if it is so many times as large, so a growing loop stays quick.


@dataclass
class _Profiled:
    name: str
    launches: int = 0
    sizes: tuple[int, int] = (0, 0)  # the threads and the bytes of the launch that was profiled
    report: Report | None = None
    problem: str = ""


class Profiles:
    def __init__(self) -> None:
        self._kernels: dict[object, _Profiled] = {}

    def add(self, kernel: Function, geometry: Geometry, arguments: Sequence[Any], shared_bytes: int) -> None:
        """Comes before the launch, while its arguments still hold what it will find."""
        types = tuple((type(leaf), getattr(leaf, "dtype", None)) for leaf in leaves(tuple(arguments)))
        known = self._kernels.setdefault((kernel, types, geometry.block), _Profiled(kernel.name))
        known.launches += 1
        sizes = geometry.threads, sum(getattr(leaf, "nbytes", 0) for leaf in leaves(tuple(arguments)))
        if any(new >= _GROWTH * old and new for new, old in zip(sizes, known.sizes, strict=True)):
            known.sizes = max(sizes[0], known.sizes[0]), max(sizes[1], known.sizes[1])
            try:
                known.report = report_on(kernel, geometry, arguments, shared_bytes)
            except Fault as fault:
                known.problem = fault.finding.summary

    def text(self) -> str:
        parts = []
        for each in self._kernels.values():
            if each.report is None:
                parts.append(f"warpwise: `{each.name}` cannot be profiled: {each.problem}")
                continue
            parts.append(f"\n{describe(each.report)}")
            if each.launches > 1:
                parts.append(
                    paragraph(f"That is for one of its {each.launches:,} launches with such blocks.")
                )
        return "\n".join(parts) or "warpwise: the program launched no kernel, so there is no profile"
