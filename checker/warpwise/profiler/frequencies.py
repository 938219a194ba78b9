"""How often each machine instruction runs, given how often the simulator ran each line.

The two do not simply agree. The compiler moves an instruction out of its line's loop, unrolls a loop into
several copies of its body, and adds paths for rare operands. So each loop of the machine code is matched with
the loop that it came from, and each branch gets the odds of the lines behind it.
"""

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from warpwise.gpu.sass import MachineInstruction, Place
from warpwise.profiler.control_flow import MachineLoop, Node, Routine, basic_blocks
from warpwise.profiler.launch import Launch, place_of
from warpwise.profiler.listing import Listing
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
    runs = _Frequencies(Routine(entry), launch).runs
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
        if (
            any(each.name == "CALL" and _RARE_CALL.search(each.operands) for each in node.instructions)
            or not places
        ):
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
        self.sources: dict[MachineLoop | None, Nest | None] = {None: None}
        """The loop of the source that each came from. A library's own loop is taken to go round once."""
        for loop in routine.loops:
            if nest := self._source_of(loop):
                self.sources[loop] = nest
        self._copies: dict[tuple[MachineLoop | None, Nest], int] = {}
        self.unrolled = {
            loop: self._copies_in(loop, nest) for loop, nest in self.sources.items() if loop and nest
        }
        self.rounds: dict[MachineLoop | None, float] = {None: launch.warps}
        self.left_over: dict[Nest, float] = {}  # the iterations that no machine loop does
        for nest in dict.fromkeys(filter(None, self.sources.values())):
            self._share_out(nest)
        self.runs = self._runs()

    def _home(self, loop: MachineLoop | None) -> MachineLoop | None:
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
        if not common or common[0] is self.sources[self._home(loop.outer)]:
            return None
        places = {each.place for each in inside}
        return common[0] if len(places) > 1 or place_of(common[0].loop.site) in places else None

    def _copies_in(self, loop: MachineLoop | None, nest: Nest) -> int:
        if (loop, nest) not in self._copies:
            own = [node for node in self.routine.nodes if self._home(node.loop) is loop]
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
        shares = {loop: self.rounds.get(self._home(loop.outer), 1) for loop in in_use}
        return {loop: share for loop, share in shares.items() if share}

    def _runs(self) -> dict[Node, float]:
        # Nodes that always run together vote together. The first of them leads.
        leaders: dict[Node, Node] = {}
        for node in self.routine.nodes:
            leaders[node] = self._leader(node, leaders)
        led = defaultdict(list)
        for node, leader in leaders.items():
            led[leader].append(node)
        runs: dict[Node, float] = {}
        for node, leader in leaders.items():
            home = self._home(node.loop)
            if node is self.routine.nodes[0] or (home and node is home.header):
                runs[node] = self.rounds[home]
            elif leader is not node:
                runs[node] = runs[leader]
            else:
                runs[node] = self._runs_behind_branch(led[node], home, runs[self._parent_within(node)])
        return runs

    def _parent_within(self, node: Node) -> Node:
        """The nearest dominator in the same loop."""
        parent = self.routine.parent(node)
        while self._home(parent.loop) is not self._home(node.loop):
            parent = self.routine.parent(parent)
        return parent

    def _leader(self, node: Node, leaders: dict[Node, Node]) -> Node:
        home = self._home(node.loop)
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
            for loop, nest in self.sources.items()
            if loop and nodes[0] in self.routine.dominators[loop.header]
        }

        def runs_of_inner(nest: Nest, place: Place) -> float:
            if nest in ahead or place == place_of(nest.loop.site):  # it prepares that loop
                return self.launch.entries(nest)
            return self._runs_of_a_copy(nest, home)

        voters = [each for each in instructions if is_work(each)] or instructions
        odds = (self._odds(each.place, self.sources[home], runs_of_inner) for each in voters)
        votes = [each for each in odds if each is not None]
        return min(self.rounds[home] * statistics.median_high(votes), most) if votes else most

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

    def _odds(
        self, place: Place, nest: Nest | None, runs_of_inner: Callable[[Nest, Place], float]
    ) -> float | None:
        """That a line runs in one iteration of `nest`. None if it has been moved in from outside.

        A line of an inner loop is here as one copy of that loop's body, or has been moved out of it.
        """
        launch = self.launch
        if not place:
            return None
        inner, runs = launch.nest_at(place), launch.runs_at(place)
        if nest and not (inner and nest in inner.and_outer()):
            return None
        while inner and inner is not nest:
            runs = _share(runs, launch.iterations(inner)) * runs_of_inner(inner, place)
            inner = inner.outer
        return _share(runs, launch.iterations(nest))

    def _runs_of_a_copy(self, nest: Nest, home: MachineLoop | None) -> float:
        """A copy runs once each time that the loop is entered, unless there are more than it needs."""
        factor = self.unrolled[home] if home else 1
        iterations = self.left_over.get(nest, self.launch.iterations(nest))
        return min(self.launch.entries(nest), iterations * factor / self._copies_in(home, nest))


def _share(part: float, whole: float) -> float:
    return min(part / whole, 1) if whole else float(part > 0)
