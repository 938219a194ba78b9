"""Finds the statements on which some names depend: their *backward slice*."""

import ast
import builtins
import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

from warpwise.source.changes import Changes
from warpwise.source.scopes import (
    Entered,
    every_body,
    host_bodies,
    in_scope,
    lambda_bodies,
    read,
    read_by_body,
    surely_bound,
)
from warpwise.source.statements import Statement

Trim = Callable[[ast.stmt, set[str]], ast.stmt]
"""Cuts a statement down to what these names need of it."""


@dataclass(eq=False)
class Step:
    """A statement of a slice."""

    statement: Statement
    node: ast.stmt  # as much of it as has to run
    gives: set[str] = field(default_factory=set)  # the names for which it is needed
    reads: set[str] = field(default_factory=set)  # by itself, or in the functions that it calls
    sources: list[Statement] = field(default_factory=list)  # those that give it what it reads
    is_final: bool = False  # whether it is needed for itself, and not only by another step


@dataclass
class Slice:
    steps: list[Step]  # in an order in which they can run
    unexplained: set[str]  # the names that are needed, but that no statement assigns


class Program:
    """The statements of a file or a notebook. Unless they are `in_order`, a cell may need one below it."""

    def __init__(self, statements: Sequence[Statement], in_order: bool) -> None:
        self.statements = statements
        self.in_order = in_order
        self.position = {statement: number for number, statement in enumerate(statements)}
        self.changes = Changes(statement.node for statement in statements)
        self.writers: dict[str, list[Statement]] = defaultdict(list)
        for statement in statements:
            for name in statement.binds | self.changes.of(statement.node):
                self.writers[name].append(statement)

    def sources(self, name: str, position: int) -> list[Statement]:
        """What gives a name its value there: the nearest assignment above, and whatever changed it since."""
        found = []
        for writer in reversed(self.writers[name]):
            if self.position[writer] < position:
                found.append(writer)
                if name in surely_bound(writer.node) or writer.error:
                    return found
        if any(name in writer.binds for writer in found):
            return found
        binders = [writer for writer in self.writers[name] if name in writer.binds]
        if binders and not self.in_order:
            return found + binders[:1]
        if hasattr(builtins, name):
            return found
        stars = self.writers["*"]
        return found + [star for star in stars if self.position[star] < position or not self.in_order]

    def slice(
        self,
        names: Iterable[str],
        position: int,
        given: Collection[str] = (),
        trim: Trim = lambda node, names: node,
        also: Collection[Statement] = (),
    ) -> Slice:
        """All that the names need as they stand at `position`, and all that the statements in `also` need.

        Names that are `given` need nothing.
        """
        steps = {statement: Step(statement, statement.node) for statement in also}
        unexplained = set[str]()
        pending = list(steps.values())

        def need(name: str, sources: list[Statement], is_final: bool = False) -> None:
            if not sources:
                unexplained.add(name)
            for source in sources:
                step = steps.setdefault(source, Step(source, source.node))
                step.is_final |= is_final
                if name not in step.gives:
                    step.gives.add(name)
                    pending.append(step)

        def need_at_the_end(names: Iterable[str]) -> None:
            for name in sorted(set(names).difference(given)):
                sources = self.sources(name, position) or self.sources(name, len(self.statements))
                need(name, sources, is_final=True)

        need_at_the_end(names)
        for step in pending:  # which grows as it is walked
            here = self.position[step.statement]
            step.node = trim(step.statement.node, step.gives)
            step.reads = self._with_calls(_read_by_running(step.node, given), here, given)
            step.sources = []
            for name in sorted(step.reads.difference(given)):
                sources = self.sources(name, here)
                if sources or not self.writers[name]:  # otherwise it is read on a path that was not taken
                    need(name, sources)
                step.sources += sources
            # A kernel looks its names up when it is compiled, not when it is defined.
            need_at_the_end(_read_by_functions(step.node, every_body))
        return Slice(self._ordered(steps), unexplained)

    def _with_calls(self, names: set[str], position: int, given: Collection[str]) -> set[str]:
        """The names, and those that are read by calling the functions among them."""
        found = list(names)
        for name in found:  # which grows as it is walked
            for source in self.sources(name, position) if name not in given else ():
                # An alias or an instance leads to the function or the class that it was made from.
                leads = _read_by_functions(source.node, host_bodies) | self._functions_read_by(source)
                found += leads.difference(found)
        return set(found)

    def _functions_read_by(self, statement: Statement) -> set[str]:
        if isinstance(statement.node, ast.FunctionDef):
            return set()
        names = read(statement.node, lambda_bodies)
        return {name for name in names if self._may_be_called(name, statement)}

    def _may_be_called(self, name: str, user: Statement) -> bool:
        """Whether `user` keeps the function or class `name` for later, rather than only its result."""
        nodes = [writer.node for writer in self.writers[name]]
        if any(isinstance(node, ast.ClassDef) for node in nodes):
            return True
        called = {each.func for each in ast.walk(user.node) if isinstance(each, ast.Call)}
        uses = {each for each in ast.walk(user.node) if isinstance(each, ast.Name) and each.id == name}
        return bool(uses - called) and any(_read_by_functions(node, host_bodies) for node in nodes)

    def _ordered(self, steps: dict[Statement, Step]) -> list[Step]:
        """A depth-first topological sort keeps the file's order, except where a cell uses one below it."""
        waiting = dict(steps)
        ordered = []
        stack = sorted(steps, key=self.position.__getitem__, reverse=True)
        while stack:
            if stack[-1] in waiting:
                sources = sorted(waiting.pop(stack[-1]).sources, key=self.position.__getitem__, reverse=True)
                stack += [each for each in sources if each in waiting]
            else:
                ordered.append(stack.pop())
        return [steps[statement] for statement in dict.fromkeys(ordered)]


def _read_by_running(node: ast.stmt, given: Collection[str]) -> set[str]:
    if isinstance(node, ast.FunctionDef):
        return read(node, lambda_bodies)
    # A block may call a function that it defines. What it assigns to a name that is given does not count.
    lines = [line for line in in_scope(node) if isinstance(line, ast.stmt)]
    given_and_read = {name for line in lines for name in read(line, host_bodies) if name in given}
    return read(node, host_bodies) | given_and_read


@functools.lru_cache(maxsize=1024)
def _read_by_functions(node: ast.stmt, entered: Entered) -> frozenset[str]:
    """What the bodies of the functions that it defines take from outside."""
    pending: list[ast.AST] = [node]
    names = set[str]()
    for each in pending:  # which grows as it is walked
        if not isinstance(each, ast.FunctionDef | ast.Lambda):
            pending += ast.iter_child_nodes(each)
        elif entered(each):
            names |= read_by_body(each, entered)
    return frozenset(names)
