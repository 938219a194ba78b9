"""A launch as `device.runs` keeps it."""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from warpwise.diagnostics.errors import CourseError
from warpwise.sim.run import execute
from warpwise.simulation import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class LaunchedRun(Run):
    """It has no trace, since a program may launch a million times. Drawing runs it again."""

    def show(self, **options: Any) -> "Figure":
        if self.before is None:
            why = "they were too large, or later launches have taken their room"
            raise CourseError(f"this run cannot be drawn, as no copy of its arrays was kept: {why}")
        launch = self.kernel, self.geometry, copy.deepcopy(self.before), self.shared_bytes
        again = execute(*launch, allow_negative_indices=self.allow_negative_indices)
        return Run(**vars(replace(again, before=self.before))).show(**options)
