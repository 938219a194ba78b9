"""Runs again, in a namespace of its own, those statements of a history that depend on some constants."""

import ast
import contextlib
import copy
import functools
import importlib.util
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np

from warpwise.diagnostics.site import SourceError
from warpwise.layout.constant import Constant
from warpwise.source.history import History, history_of
from warpwise.source.running import run
from warpwise.source.scopes import bound, locals_of
from warpwise.source.slicing import Program, Step
from warpwise.source.statements import Statement
from warpwise.source.surroundings import is_students
from warpwise.source.trimming import Pin, launch_in, trimmed

_CONTAINERS = list | dict | set | np.ndarray
_DATA = int | float | complex | str | bytes | tuple | np.generic | Constant | _CONTAINERS

Shared = Callable[[str, ast.FunctionDef], Collection[str]]
"""For a function of a file, those of its local variables that a case may rebind."""


class Replay:
    """How to make `names` again, once the names in `constants` have been given other values."""

    def __init__(
        self,
        history: History,
        names: Collection[str],
        constants: Collection[str],
        shared: Shared,
        importers: tuple[ModuleType, ...] = (),  # which end a circle of imports
        whole_definitions: bool = False,  # for a host function, whose launches are the point
    ) -> None:
        self._whole_definitions = whole_definitions
        self.history, self.constants, self._shared, self._importers = history, constants, shared, importers
        self._names = names
        self._program = Program(history.statements, in_order=True)
        self._slice = self._program.slice(names, history.position, constants, self._trim)
        self._imports = {step.statement: self._imported_by(step) for step in self._slice.steps}
        self.stale: list[Step] = []  # the steps whose results depend on the constants
        for step in self._slice.steps:
            follows = any(each.statement in step.sources for each in self.stale)
            if follows or self.constants_read_by(step):
                self.stale.append(step)

    @property
    def unexplained(self) -> list[str]:
        """The names that are needed, and that were given their values by code that cannot be seen."""
        values = self.history.namespace
        names = (name for name in self._slice.unexplained if not name.startswith("__"))
        return sorted(name for name in names if name in values and not isinstance(values[name], ModuleType))

    def constants_read_by(self, step: Step) -> set[str]:
        names = set(step.reads)
        for node in ast.walk(step.node):
            if isinstance(node, ast.FunctionDef):
                names.update(locals_of(node).intersection(self._shared(step.statement.file, node)))
        for _, _, replay in self._imports[step.statement]:
            names.update(replay._names, *map(replay.constants_read_by, replay.stale))
        return names.intersection(self.constants)

    def run(self, constants: Mapping[str, Any]) -> dict[str, Any]:
        """The names, as a kernel would see them. With no `constants`, they should come out as they were.

        Raises `SourceError`. The history's own namespace is only read.
        """
        values = self.history.namespace
        needed = self._program.slice(self._names, self.history.position, constants, self._trim)
        namespace = {name: values[name] for name in ("__name__", "__file__", "__package__") if name in values}
        namespace |= {name: _copied(values[name]) for name in needed.unexplained if name in values}
        namespace |= constants
        snapshot = dict(namespace)
        to_run = self._to_run(needed.steps)
        for step in needed.steps:
            if step.statement in to_run:
                self._run(step, namespace, constants)
            elif self._is_at_hand(step):
                namespace |= {name: _copied(values[name]) for name in step.gives}
            namespace |= constants  # an import may have bound one
            if self._program.position[step.statement] < self.history.position:
                snapshot = dict(namespace)
        return namespace | snapshot

    def _trim(self, node: ast.stmt, names: set[str]) -> ast.stmt:
        return node if self._stays_whole(node) else trimmed(node, names, self._program.changes)

    def _stays_whole(self, node: ast.stmt) -> bool:
        return self._whole_definitions and isinstance(node, ast.FunctionDef | ast.ClassDef)

    def _is_at_hand(self, step: Step) -> bool:
        """Whether it made only data that has not changed since, and that the constants do not affect."""
        if any(step.statement is each.statement for each in self.stale):
            return False
        if step.gives & self.history.overwritten:
            return False
        is_last = all(self._program.writers[name][-1:] == [step.statement] for name in step.gives)
        return is_last and all(_is_data(self.history.namespace.get(name)) for name in step.gives)

    def _to_run(self, steps: list[Step]) -> set[Statement]:
        """Leaves out what is at hand, and what only that needed: it may be slow, random, or a launch."""
        needed = {step.statement for step in steps if step.is_final}
        to_run = set()
        for step in reversed(steps):
            if step.statement in needed and not self._is_at_hand(step):
                to_run.add(step.statement)
                needed.update(step.sources)
        return to_run

    def _run(self, step: Step, namespace: dict[str, Any], constants: Mapping[str, Any]) -> None:
        statement = step.statement
        if not self._stays_whole(step.node) and (launch := launch_in(step.node, self._program.changes)):
            raise SourceError("that would run a kernel again", statement.site(launch.lineno))
        pin = Pin(constants, functools.partial(self._shared, statement.file))
        surroundings = self.history.surroundings
        with surroundings.entered() if surroundings else contextlib.nullcontext():
            run(replace(statement, node=pin.applied_to(step.node)), namespace, doing="running it again")
        for name, attribute, replay in self._imports.get(statement, ()):
            if constants and (replay.stale or constants.keys() & replay._names):
                values = replay.run(constants)
                namespace[name] = values[attribute] if attribute else _module_of(name, values, replay._names)

    def _imported_by(self, step: Step) -> list[tuple[str, str | None, "Replay"]]:
        """Each name that it takes from a module of the student's: as what attribute, and how it was made."""
        wanted: list[tuple[str, str, str | None]] = []
        match step.node:
            case ast.ImportFrom(module=module_name, names=aliases, level=dots):
                package = self.history.namespace.get("__package__")
                path = importlib.util.resolve_name("." * dots + (module_name or ""), package)
                wanted = [(path, alias.asname or alias.name, alias.name) for alias in aliases]
                if aliases[0].name == "*":
                    wanted = [(path, name, name) for name in step.gives]
            case ast.Import(names=aliases):
                wanted = [
                    (alias.name, next(bound(alias)), None) for alias in aliases if "." not in alias.name
                ]
        found = []
        surroundings = self.history.surroundings
        for path, name, attribute in wanted:
            module = (surroundings and surroundings.modules.get(path)) or sys.modules.get(path)
            if module and name in step.gives and module not in self._importers and _is_students(module):
                names = vars(module).keys() & ({attribute} if attribute else self._attributes_of(name))
                history = history_of(vars(module), str(module.__file__))
                history = replace(history, surroundings=surroundings)
                replay = Replay(history, names, self.constants, self._shared, (*self._importers, module))
                found.append((name, attribute, replay))
        return found

    def _attributes_of(self, name: str) -> set[str]:
        nodes = (node for step in self._slice.steps for node in ast.walk(step.node))
        attributes = (node for node in nodes if isinstance(node, ast.Attribute))
        return {
            node.attr for node in attributes if isinstance(node.value, ast.Name) and node.value.id == name
        }


def _is_data(value: Any) -> bool:
    """Unlike a function, data has no way to reach the student's namespace."""
    if isinstance(value, tuple | list | dict):
        return all(map(_is_data, value.values() if isinstance(value, dict) else value))
    return isinstance(value, _DATA)


def _copied(value: Any) -> Any:
    return copy.deepcopy(value) if isinstance(value, _CONTAINERS) and _is_data(value) else value


def _is_students(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None) or ""
    return file.endswith(".py") and is_students(file)


def _module_of(name: str, values: Mapping[str, Any], attributes: Collection[str]) -> ModuleType:
    """Its name cannot be imported, so that the card's process is sent these values, and not that name."""
    module = ModuleType(f"{name}, for one case")
    vars(module).update({attribute: values[attribute] for attribute in sorted(attributes)})
    return module
