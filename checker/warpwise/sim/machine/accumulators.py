"""Watches the local arrays that `wgmma` uses: they are the tensor core's from its fence until its wait."""

from collections.abc import Callable

import numpy as np

from warpwise.sim.findings import Finding, Remark
from warpwise.sim.machine import hazards
from warpwise.sim.machine.ordering import Ordering
from warpwise.sim.machine.races import Visit
from warpwise.sim.machine.report import Report
from warpwise.sim.machine.stamps import AGENT_SHIFT, ID_BITS
from warpwise.staging.threads import Agent


class RegisterHistory:
    """Takes the place of a `History` for local memory, where no other thread can interfere."""

    def __init__(self, cells: int, lanes: int, report: Report) -> None:
        self.report = report
        self.fenced = np.zeros(lanes, np.int32)
        self._touched = np.zeros(cells, np.int32)
        self._lent = {kind: np.zeros(cells, np.int32) for kind in ("store", "load")}

    def visit(self, visit: Visit, ordering: Ordering) -> None:
        if visit.op.agent:
            self._require_fence(visit, ordering)
            self._lent[visit.op.kind][visit.cells] = visit.time
            return
        assert ordering.clocks
        finished = ordering.clocks.finished_until(Agent.WGMMA, visit.lanes)
        for kind in ("store", "load") if visit.op.kind == "store" else ("store",):
            times = self._lent[kind][visit.cells]
            if (early := (times > 0) & (times >= finished)).any():
                at = int(early.argmax())
                stamp = int(times[at]) << ID_BITS | Agent.WGMMA << AGENT_SHIFT | int(visit.threads[at])
                clash = hazards.Clash(ordering.clocks, visit.op, int(visit.lanes[at]), visit.name(at), stamp)
                self.report.add(hazards.explain(clash))
        self._touched[visit.cells] = visit.time

    def store(self, visit: Visit, ordering: Ordering, write: Callable[[], None], holds: object) -> None:
        self.visit(visit, ordering)
        write()

    def _require_fence(self, visit: Visit, ordering: Ordering) -> None:
        touched = self._touched[visit.cells]
        if not (late := touched >= self.fenced[visit.lanes]).any():
            return
        at = int(late.argmax())
        cell, remarks = visit.name(at), [Remark(visit.op.site, "`wgmma` uses it")]
        why = "`wgmma_fence()` hands registers over to the tensor core. Call it before the first `wgmma`"
        if touched[at]:
            remarks.append(Remark(ordering.clock.access_at(int(touched[at])).site, "the thread touches it"))
            why += ", after the last line that touches its accumulator or its fragment of A"
        summary = f"`wgmma` uses {cell} with no `wgmma_fence()` before it"
        thread = int(ordering.batch.ids[visit.lanes[at]])
        self.report.add(Finding("async-hazard", summary, why + ".", tuple(remarks), cell, (thread,)))
