"""How often each machine instruction runs, given how often the simulator ran each line.

The two do not simply agree. The compiler moves an instruction out of its line's loop, unrolls a loop into
several copies of its body, and adds paths for rare operands. So each loop of the machine code is matched with
the loop that it came from, and each branch gets the odds of the lines behind it.
"""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from warpwise.gpu.sass import MachineInstruction, Place
from warpwise.profiler.control_flow import MachineLoop, Node, Routine, basic_blocks
from warpwise.profiler.launch import Launch, place_of
from warpwise.profiler.listing import Listing
from warpwise.profiler.matching import MatchedLoops
from warpwise.profiler.unrolling import copies, is_work
from warpwise.sim.sampling.nests import Nest

_LIBRARY = re.compile("__internal|__cuda|__nv_")
_RARE_CALL = re.compile("__cuda_sm|slowpath")  # such as a division of huge or tiny numbers
_WIDE_DIVISION = re.compile("(div|rem)_[su]64")


def weighed(instructions: Sequence[MachineInstruction], launch: Launch) -> Listing:
    """Those that run at all, in the order in which a warp meets them."""
    _use_simulated_lines(instructions, launch)
    nodes, by_label = basic_blocks(instructions)
    called = {each.target for each in instructions if each.name == "CALL"}
    entry = next((node for node in nodes if called.isdisjoint(node.instructions[0].labels)), nodes[0])
    runs = _Frequencies(Routine(entry), launch).runs()
    routines = {label: Routine(by_label[label]) for label in called if label in by_label}
    of_libraries = {label for label in routines if _LIBRARY.search(label)}
    listing = Listing(place_of(launch.program.ops[0].site))
    for node in nodes:
        for instruction in node.instructions if runs.get(node) else ():
            listing.add(instruction, runs[node], node.loop)
            if instruction.name == "CALL" and instruction.target in of_libraries:
                for part in _usual_path(routines[instruction.target]):
                    listing.add(part.at(instruction.place), runs[node], node.loop)
    for label in sorted(routines.keys() - of_libraries):
        _add_device_function(listing, routines[label], launch)
    return listing


def _add_device_function(listing: Listing, routine: Routine, launch: Launch) -> None:
    """One that is not inlined, since it is recursive or very large. Each node runs as often as its lines."""
    for node in routine.nodes:
        places = [each.place for each in node.instructions if each.place]
        is_rare = any(_RARE_CALL.search(each.target or "") for each in node.instructions)
        if is_rare or not places:
            continue
        runs = statistics.median_low(map(launch.runs_at, places))
        if node.loop and (nest := launch.nest_at(statistics.mode(places))):
            runs /= copies([each for part in node.loop.nodes for each in part.instructions], nest, launch)
        for instruction in node.instructions:
            listing.add(instruction, runs, node.loop)


def _usual_path(routine: Routine) -> Iterable[MachineInstruction]:
    """Through a library's function, whose branches are for special cases."""
    always = routine.postdominators[routine.nodes[0]]
    longest = max(routine.nodes, key=lambda node: len(node.instructions))
    return (each for node in routine.nodes if node in always or node is longest for each in node.instructions)


def _use_simulated_lines(instructions: Sequence[MachineInstruction], launch: Launch) -> None:
    """A line of a library counts as its caller's. Any other that the simulator lacks is left out."""
    by_line = {place[0]: place for place in sorted(launch.busiest, key=launch.runs_at)}

    @cache
    def simulated(place: Place) -> Place:
        known = tuple(line for line in place if line in by_line)
        return known if known in launch.busiest or not known else by_line[known[0]]

    for each in instructions:
        each.place = simulated(each.place)


class _Frequencies:
    def __init__(self, routine: Routine, launch: Launch) -> None:
        self.routine, self.launch = routine, launch
        self.loops = MatchedLoops(routine, launch)

    def runs(self) -> dict[Node, float]:
        # Nodes that always run together vote together. The first of them leads.
        leaders: dict[Node, Node] = {}
        for node in self.routine.nodes:
            leaders[node] = self._leader(node, leaders)
        led = defaultdict(list)
        for node, leader in leaders.items():
            led[leader].append(node)
        runs: dict[Node, float] = {}
        for node, leader in leaders.items():
            home = self.loops.home(node.loop)
            if node is self.routine.nodes[0] or (home and node is home.header):
                runs[node] = self.loops.rounds[home]
            elif leader is not node:
                runs[node] = runs[leader]
            else:
                runs[node] = self._runs_behind_branch(led[node], home, runs[self._parent_within(node)])
        return runs

    def _parent_within(self, node: Node) -> Node:
        """The nearest dominator in the same loop."""
        parent = self.routine.parent(node)
        while self.loops.home(parent.loop) is not self.loops.home(node.loop):
            parent = self.routine.parent(parent)
        return parent

    def _leader(self, node: Node, leaders: dict[Node, Node]) -> Node:
        home = self.loops.home(node.loop)
        if node is self.routine.nodes[0] or (home and node is home.header):
            return node
        parent = self._parent_within(node)
        return leaders[parent] if node in self.routine.postdominators[parent] else node

    def _runs_behind_branch(self, nodes: list[Node], home: MachineLoop | None, most: float) -> float:
        instructions = [each for node in nodes for each in node.instructions]
        if (rarity := self._rarity(nodes, home)) is not None:
            return most * rarity
        ahead = {
            nest
            for loop, nest in self.loops.sources.items()
            if loop and nest and nodes[0] in self.routine.dominators[loop.header]
        }

        voters = [each for each in instructions if is_work(each)] or instructions
        odds = (self._odds(each.place, home, ahead) for each in voters)
        votes = [each for each in odds if each is not None]
        return min(self.loops.rounds[home] * statistics.median_high(votes), most) if votes else most

    def _rarity(self, nodes: list[Node], home: MachineLoop | None) -> float | None:
        """If they are a library's path for unusual operands, the odds of those."""
        instructions = [each for node in nodes for each in node.instructions]
        if len({each.place for each in instructions if is_work(each) or each.name == "CALL"}) > 1:
            return None
        for call in (each for each in instructions if each.name == "CALL"):
            if _WIDE_DIVISION.search(call.operands):
                return self.launch.wide_divisions(call.place)
            if _RARE_CALL.search(call.operands):
                return 0
        # The sine or cosine of a huge angle goes through a table of the digits of 2/π.
        in_library_loop = (each for node in nodes if node.loop is not home for each in node.instructions)
        return 0 if any("CONSTANT" in each.opcode for each in in_library_loop) else None

    def _odds(self, place: Place, home: MachineLoop | None, ahead: set[Nest]) -> float | None:
        """That a line runs in one iteration of the loop. None if it has been moved in from outside.

        A line of an inner loop is here as one copy of that loop's body, or has been moved out of it to
        prepare a loop that lies `ahead`. Either way, it runs at most once each time that loop is entered.
        """
        launch, nest = self.launch, self.loops.sources[home]
        if not place:
            return None
        inner, runs, most = launch.nest_at(place), launch.runs_at(place), math.inf
        if nest and not (inner and nest in inner.and_outer()):
            return None
        while inner and inner is not nest:
            odds = _share(runs, launch.iterations(inner))
            if inner not in ahead and place != place_of(inner.loop.site):
                most = min(most, odds * self._iterations_for_each_copy(inner, home))
            runs, inner = odds * launch.entries(inner), inner.outer
        return _share(min(runs, most), launch.iterations(nest))

    def _iterations_for_each_copy(self, nest: Nest, home: MachineLoop | None) -> float:
        factor = self.loops.unrolled[home] if home else 1
        iterations = self.loops.left_over.get(nest, self.launch.iterations(nest))
        return iterations * factor / self.loops.copies_in(home, nest)


def _share(part: float, whole: float) -> float:
    return min(part / whole, 1) if whole else float(part > 0)
