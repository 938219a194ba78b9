"""Where a host function's time would go on an H100: its copies, and a profile of each kind of launch."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from warpwise.diagnostics.findings import Fault, Finding
from warpwise.diagnostics.text import paragraph
from warpwise.diagnostics.wording import plural
from warpwise.hardware import H100_HOST_LINK
from warpwise.profiler.profiling import report_on
from warpwise.profiler.report import Report
from warpwise.profiler.units import duration, size
from warpwise.puzzle.host_trial import HostTrial
from warpwise.sim.run import Run
from warpwise.tools.timing import aligned

_MOST_ROWS = 10


@dataclass(frozen=True)
class Launches:
    """Those of one kernel with the same grid and the same shapes of arrays."""

    count: int
    report: Report  # on the first

    @property
    def seconds(self) -> float:
        return self.count * self.report.seconds


@dataclass(frozen=True)
class ProgramEstimate:
    name: str
    launches: list[Launches]  # the longest first
    copied: dict[str, int]  # bytes, by direction

    @classmethod
    def of(cls, trial: HostTrial) -> "ProgramEstimate":
        """Raises `Fault` if the call does not get through."""
        from warpwise.host.calls import afresh

        with afresh():
            if findings := trial.simulate():
                raise Fault(findings[0])
        alike: dict[object, list[Run]] = defaultdict(list)
        for run in trial.called.runs:
            alike[run.program.blocks[0]].append(run)  # Such launches share a translation.
        launches = []
        for runs in alike.values():
            kept = next((each for each in runs if each.before is not None), None)
            if kept and kept.before is not None:
                report = report_on(kept.kernel, kept.geometry, kept.before, kept.shared_bytes)
                launches.append(Launches(len(runs), report))
        if len(launches) < len(alike) or not launches:
            raise Fault(Finding("error", "it launches nothing, or a kernel whose arrays cannot be copied"))
        copies = {way: trial.journal.copies(way) for way in ("to the device", "to the host")}
        copied: dict[str, int] = {way: sum(len(each.data) for each in copies[way]) for way in copies}
        return cls(trial.kernel.name, sorted(launches, key=lambda each: each.seconds, reverse=True), copied)

    @property
    def seconds(self) -> float:
        """Of the kernels alone."""
        return sum(each.seconds for each in self.launches)

    def text(self) -> str:
        rows = [["", "", "Time", "Limited by"]]
        copied = self.copied if any(self.copied.values()) else {}
        for way, nbytes in copied.items():
            rows.append(
                [f"copies {way}", size(nbytes), duration(nbytes / H100_HOST_LINK), "the link to the host"]
            )
        for each in self.launches[:_MOST_ROWS]:
            times = f"{each.count} × " if each.count > 1 else ""
            shape = f"{times}{each.report.occupancy.geometry}"
            rows.append([each.report.name, shape, duration(each.seconds), each.report.limit])
        if rest := self.launches[_MOST_ROWS:]:
            rows.append(
                ["others", plural(len(rest), "kind"), duration(sum(each.seconds for each in rest)), ""]
            )
        table = "\n".join(f"  {line}" for line in aligned(rows).splitlines())
        method = "These are estimates for an H100. "
        if copied:
            method += f"Copies are at the link's full {size(H100_HOST_LINK)}/s, which takes pinned memory. "
        method += "The kernel that takes longest follows."
        return f"Profile of {self.name}\n\n{table}\n\n{paragraph(method)}"

    def as_json(self) -> dict[str, Any]:
        launches = [
            {"kernel": each.report.name, "count": each.count, **each.report.as_json()}
            for each in self.launches
        ]
        return {"seconds": self.seconds, "bytes": self.copied, "launches": launches}
