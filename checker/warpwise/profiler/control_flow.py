"""The control-flow graph of machine code: its basic blocks, their dominators, and its loops."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from warpwise.gpu.sass import MachineInstruction

_ENDINGS = ("BRA", "BRX", "EXIT", "RET", "BPT")


@dataclass(eq=False)
class Node:
    """A basic block of machine code."""

    instructions: list[MachineInstruction]
    successors: list["Node"] = field(default_factory=list)
    predecessors: list["Node"] = field(default_factory=list)
    may_leave: bool = False  # the thread may exit or return at its end
    loop: "MachineLoop | None" = None  # the innermost that it is in


@dataclass(eq=False)
class MachineLoop:
    header: Node
    latches: list[Node]  # those that branch back to the header
    nodes: set[Node]
    outer: "MachineLoop | None" = None


class Routine:
    """The kernel's own code, or that of a function which it calls."""

    def __init__(self, entry: Node) -> None:
        self.nodes = _reverse_postorder(entry)
        for node in self.nodes:
            node.predecessors = [each for each in node.predecessors if each in set(self.nodes)]
        self.dominators = _dominators(self.nodes, lambda node: node.predecessors, lambda node: node is entry)
        """For each node, those that every path to it goes through."""
        self.postdominators = _dominators(
            self.nodes[::-1], lambda node: node.successors, lambda node: node.may_leave
        )
        """Those that every path from it goes through."""
        self.loops = self._natural_loops()

    def parent(self, node: Node) -> Node:
        """Its immediate dominator."""
        return max(self.dominators[node] - {node}, key=lambda each: len(self.dominators[each]))

    def _natural_loops(self) -> list[MachineLoop]:
        """Outer loops come first. A branch to a dominator closes a loop."""
        loops = []
        for header in self.nodes:
            if latches := [each for each in header.predecessors if header in self.dominators[each]]:
                nodes, waiting = {header}, list(latches)
                while waiting:
                    if (node := waiting.pop()) not in nodes:
                        nodes.add(node)
                        waiting += node.predecessors
                loops.append(MachineLoop(header, latches, nodes, header.loop))
                for node in nodes:
                    node.loop = loops[-1]
        return loops


def basic_blocks(instructions: Sequence[MachineInstruction]) -> tuple[list[Node], dict[str, Node]]:
    """In the order of their addresses, and by their labels."""
    targets = {each.target for each in instructions}
    nodes: list[Node] = []
    for each in instructions:
        if not nodes or not targets.isdisjoint(each.labels) or nodes[-1].instructions[-1].name in _ENDINGS:
            nodes.append(Node([]))
        nodes[-1].instructions.append(each)
    by_label = {label: node for node in nodes for label in node.instructions[0].labels}
    for node, following in zip(nodes, [*nodes[1:], None], strict=True):
        last = node.instructions[-1]
        if last.name == "BRA" and last.target in by_label:
            node.successors.append(by_label[last.target])
        is_conditional = last.is_guarded or (last.name == "BRA" and "," in last.operands)
        if following and (is_conditional or last.name not in ("BRA", "EXIT", "RET", "BPT")):
            node.successors.append(following)
        node.may_leave = last.name in ("EXIT", "RET") or not node.successors
        for successor in node.successors:
            successor.predecessors.append(node)
    return nodes, by_label


def _reverse_postorder(entry: Node) -> list[Node]:
    """Each node comes before its successors, but for the branches that close loops."""
    finished, seen, path = [], {entry}, [(entry, iter(entry.successors))]
    while path:
        following = next((each for each in path[-1][1] if each not in seen), None)
        if following:
            seen.add(following)
            path.append((following, iter(following.successors)))
        else:
            finished.append(path.pop()[0])
    return finished[::-1]


def _dominators(
    nodes: list[Node], before: Callable[[Node], Iterable[Node]], is_start: Callable[[Node], bool]
) -> dict[Node, frozenset[Node]]:
    found = dict.fromkeys(nodes, frozenset(nodes))
    changed = True
    while changed:
        changed = False
        for node in nodes:
            common = (
                frozenset()
                if is_start(node)
                else frozenset.intersection(*(found[each] for each in before(node)))
            )
            changed |= common | {node} != found[node]
            found[node] = common | {node}
    return found
