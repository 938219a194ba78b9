"""Matches each loop of the machine code with the loop that it came from, and shares out the iterations."""

import math
from collections import Counter

from warpwise.profiler.control_flow import MachineLoop, Routine
from warpwise.profiler.launch import Launch, place_of
from warpwise.profiler.unrolling import copies, is_work
from warpwise.sim.sampling.nests import Nest


class MatchedLoops:
    def __init__(self, routine: Routine, launch: Launch) -> None:
        self.routine, self.launch = routine, launch
        self.sources: dict[MachineLoop | None, Nest | None] = {None: None}
        """The loop of the source that each came from. A library's own loop is taken to go round once."""
        for loop in routine.loops:
            if nest := self._source_of(loop):
                self.sources[loop] = nest
        self._copies: dict[tuple[MachineLoop | None, Nest], int] = {}
        self.unrolled = {
            loop: self.copies_in(loop, nest) for loop, nest in self.sources.items() if loop and nest
        }
        self.rounds: dict[MachineLoop | None, float] = {None: launch.warps}
        """How often warps go round each. None stands for the kernel itself."""
        self.left_over: dict[Nest, float] = {}  # the iterations that no machine loop does
        for nest in dict.fromkeys(filter(None, self.sources.values())):
            self._share_out(nest)

    def home(self, loop: MachineLoop | None) -> MachineLoop | None:
        """The nearest, from this one outward, that came from the source."""
        while loop and loop not in self.sources:
            loop = loop.outer
        return loop

    def _source_of(self, loop: MachineLoop) -> Nest | None:
        """The innermost that holds its closing branches and all its work."""
        inside = [each for node in loop.nodes for each in node.instructions if each.place]
        closing = [node.instructions[-1] for node in loop.latches]
        nests = [self.launch.nest_at(each.place) for each in inside if is_work(each) or each in closing]
        chains = [list(nest.and_outer()) for nest in nests if nest]
        common = [nest for nest in chains[0] if all(nest in chain for chain in chains)] if chains else []
        if not common or common[0] is self.sources[self.home(loop.outer)]:
            return None
        places = {each.place for each in inside}
        return common[0] if len(places) > 1 or place_of(common[0].loop.site) in places else None

    def copies_in(self, loop: MachineLoop | None, nest: Nest) -> int:
        """Of that source loop's body, not counting those in loops further in."""
        if (loop, nest) not in self._copies:
            own = [node for node in self.routine.nodes if self.home(node.loop) is loop]
            self._copies[loop, nest] = copies(
                [each for node in own for each in node.instructions], nest, self.launch
            )
        return self._copies[loop, nest]

    def _share_out(self, nest: Nest) -> None:
        """The most unrolled loop does all the iterations that it can, and the next does those left over."""
        loops = [loop for loop, source in self.sources.items() if loop and source is nest]
        self.rounds |= dict.fromkeys(loops, 0)
        shares = self._shares_of_versions(loops, nest)
        entries, left = self.launch.entries(nest), self.launch.iterations(nest)
        for factor in sorted({self.unrolled[loop] for loop in shares}, reverse=True):
            trips = left / max(entries, 1)
            # If the number of trips varies from warp to warp, any remainder is as likely as another.
            over = round(trips) % factor if abs(trips - round(trips)) < 0.01 else min(trips, (factor - 1) / 2)
            alike = {loop: share for loop, share in shares.items() if self.unrolled[loop] == factor}
            for loop, share in alike.items():
                self.rounds[loop] = max(left - over * entries, 0) / factor * share / sum(alike.values())
            left = over * entries
        self.left_over[nest] = left

    def _shares_of_versions(self, loops: list[MachineLoop], nest: Nest) -> dict[MachineLoop, float]:
        """The compiler may make a version for each side of an `if`, or for a divisor of 0.

        One that has next to no code for a line that usually runs is not the one in use. Of the
        others, those with the fewest lines that never run are.
        """
        sizes = {
            loop: Counter(each.place for node in loop.nodes for each in node.instructions) for loop in loops
        }
        launch, lacking = self.launch, Counter[MachineLoop]()
        for place in set().union(*sizes.values()) - {(), place_of(nest.loop.site)}:
            inner = launch.nest_at(place)
            if inner and nest in inner.and_outer() and launch.runs_at(place) > launch.iterations(nest) / 2:
                each_copy = {loop: sizes[loop][place] / self.unrolled[loop] for loop in loops}
                most = max(each_copy.values())
                # An inner loop may be unrolled in one version alone, so there any code is enough.
                enough = min((most - 2) / 4, math.inf if inner is nest else 0.1)
                lacking.update({loop: math.ceil(most) for loop, size in each_copy.items() if size < enough})
        faults = {
            loop: (lacking[loop], sum(not launch.runs_at(place) for place in sizes[loop] if place))
            for loop in loops
        }
        in_use = [loop for loop in loops if faults[loop] == min(faults.values())]
        shares = {loop: self.rounds.get(self.home(loop.outer), 1) for loop in in_use}
        return {loop: share for loop, share in shares.items() if share}
