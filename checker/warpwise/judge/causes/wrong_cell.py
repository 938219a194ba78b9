"""One wrong cell of a result, followed back through the run to the inputs and lines that made it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from warpwise.analysis.accesses import cells_of
from warpwise.analysis.lineage.graph import DataFlow
from warpwise.analysis.lineage.provenance import Origins, origins, spectrum
from warpwise.diagnostics.findings import Cell, Finding
from warpwise.diagnostics.site import Site
from warpwise.judge.causes.needs import Needs, needs_of
from warpwise.puzzle.trial import Trial
from warpwise.sim.geometry import NOBODY, block_of

_MOST_WORK = 12_000_000  # operations of single threads: following them takes about a second
_SAMPLE = 16  # of the wrong cells, and of the right ones


@dataclass(frozen=True)
class WrongCell:
    trial: Trial
    name: str  # the puzzle's name for the array
    cell: Cell

    @classmethod
    def of(cls, trial: Trial, finding: Finding) -> Self | None:
        """None if the finding is about a changed input, or the run was too long to keep."""
        cell = finding.cell
        names = [name for name in trial.expected if cell and trial.parameter(name) == cell.array]
        return cls(trial, names[0], cell) if cell and names and trial.run.trace.complete else None

    @property
    def actual(self) -> np.ndarray:
        return self.trial.results[self.name]

    @property
    def expected(self) -> np.ndarray:
        return np.ma.getdata(self.trial.expected[self.name])

    @cached_property
    def wrong(self) -> np.ndarray:
        return self.trial.wrong_cells(self.name, self.actual)

    @cached_property
    def writers(self) -> np.ndarray:
        """For each cell of the array, the thread that wrote it last, or `NOBODY`."""
        writers = np.full(self.actual.size, NOBODY, np.int64)
        for write in self.trial.accesses("global", "store", "atomic", of=self.name):
            writers[cells_of(write)] = write.threads[:, None]
        return writers.reshape(self.actual.shape)

    @property
    def written_by_block_0(self) -> np.ndarray:
        written = np.zeros(self.actual.size, bool)
        for write in self.trial.accesses("global", "store", "atomic", of=self.name):
            written[cells_of(write, block_of(write.threads) == 0)] = True
        return written.reshape(self.actual.shape)

    @property
    def is_written(self) -> bool:
        return bool(self.writers[self.cell.index] != NOBODY)

    @cached_property
    def flow(self) -> DataFlow | None:
        trace, geometry = self.trial.run.trace, self.trial.run.geometry
        work = sum(len(step.threads) * len(step.block.ops) for step in trace.steps)
        if not self.is_written or work > _MOST_WORK:
            return None
        return DataFlow.of(trace, geometry.ids(0, geometry.blocks))

    @cached_property
    def origins(self) -> Origins | None:
        if not self.flow:
            return None
        number = np.ravel_multi_index(self.cell.index, self.actual.shape) if self.cell.index else 0
        return origins(self.flow, self._held(self.flow, int(number)), self.trial.run.allocations)

    @cached_property
    def needs(self) -> Needs | None:
        if not self.origins:
            return None
        inputs = {self.trial.allocation(name): name for name in self.trial.case.arrays}
        used = {inputs[array]: cells for array, cells in self.origins.cells.items() if array in inputs}
        return needs_of(self.trial, self.name, self.cell.index, used, is_exact=not self.origins.blurred_by)

    @cached_property
    def shares(self) -> dict[Site, tuple[float, float]]:
        """For each line that handles data: the share of wrong cells that it helped make, and of right."""
        if not self.flow:
            return {}
        written = self.writers != NOBODY
        wrong, right = _sample(written & self.wrong), _sample(written & ~self.wrong)
        parts = spectrum(self.flow, [self._held(self.flow, number) for number in (*wrong, *right)])
        count = len(wrong)
        return {
            site: (each[:count].mean(), each[count:].sum() / max(len(right), 1))
            for site, each in parts.items()
        }

    def _held(self, flow: DataFlow, number: int) -> np.ndarray:
        return flow.memory.held(self.trial.allocation(self.name), number, int(self.writers.flat[number]))


def _sample(chosen: np.ndarray) -> list[int]:
    """The first of the chosen cells, and others at random, since even steps would follow the tiles."""
    numbers = np.flatnonzero(chosen)
    others = np.random.default_rng(0).permutation(numbers[1:])
    return [*numbers[:1].tolist(), *others[: _SAMPLE - 1].tolist()]
