"""Runs only as much of a notebook as a kernel needs, and gives the kernel that running all of it would.

The kernel's backward slice runs first. If that makes anything mutable, other statements may change it, so the
slice runs again with those, until no more turn up. Their errors are passed over, as Jupyter passes over a
cell that fails.
"""

import builtins
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import FunctionType
from typing import Any

from warpwise.diagnostics.findings import Finding, Remark
from warpwise.diagnostics.site import SourceError
from warpwise.source.cells import Magic, magic_of, magics_in
from warpwise.source.effects import EVERYTHING, Effects, file_named
from warpwise.source.history import History
from warpwise.source.running import Ambiguous, NeedsGpu, TooSlow, run
from warpwise.source.shell import WRITE_A_FILE, NotCarriedOut, Shell
from warpwise.source.slicing import Program, Slice
from warpwise.source.statements import Statement
from warpwise.source.surroundings import Surroundings

_ASSIGN_UNSEEN = ("load", "pylab", "run", "store")  # magics that give values to names that they do not show
_PASSED_OVER = "which is passed over when a file is checked"


@dataclass
class _Pass:
    """One run of some statements, in a namespace of their own."""

    namespace: dict[str, Any]
    surroundings: Surroundings
    seen: dict[str, Any] = field(default_factory=dict)  # the names as the kernel sees them
    ran: list[Statement] = field(default_factory=list)
    errors: dict[Statement, SourceError] = field(default_factory=dict)
    exposed: set[str] = field(default_factory=set)  # what other statements could change


class Loader:
    def __init__(
        self,
        statements: Sequence[Statement],
        in_order: bool,
        names: dict[str, Any],  # that are there before anything has run
        surroundings: Callable[[], Surroundings],
    ) -> None:
        self._program = Program(statements, in_order)
        self._names, self._surroundings = names, surroundings
        self._effects = Effects(statements)
        self._too_slow: dict[Statement, SourceError] = {}  # nobody should wait for one twice

    def load(self, name: str, position: int, horizon: int) -> History:
        """`name` as it stands at `position`, with any change in place that is made before `horizon`."""
        needed = self._program.slice([name], position)
        required = {step.statement for step in needed.steps if not magic_of(step.statement.node)}
        exposed, also = {EVERYTHING}, None
        while (found := self._changing(exposed, horizon) - required) != also:
            also = found
            steps = self._program.slice([name], position, also=also).steps
            done = self._run([step.statement for step in steps], required, position, exposed)
            exposed |= done.exposed
        self._require_names(needed, done)
        self._require_files(done, has_failed=not required.isdisjoint(done.errors))
        for statement, error in done.errors.items():
            if statement in required or isinstance(error, Ambiguous):
                raise error
        # What a magic has assigned cannot be derived again, so the history must not claim to explain it.
        ran = [statement for statement in done.ran if not magic_of(statement.node)]
        above = [count for count, each in enumerate(ran, 1) if self._program.position[each] < position]
        namespace = done.namespace | done.seen
        return History(
            ran, max(above, default=0), namespace, done.surroundings, doubt=self._doubt(done, position)
        )

    def _changing(self, exposed: set[str], horizon: int) -> set[Statement]:
        return {
            each for each in self._program.statements[:horizon] if self._effects.mentioned[each] & exposed
        }

    def _run(
        self, statements: list[Statement], required: set[Statement], position: int, exposed: set[str]
    ) -> _Pass:
        done = _Pass(dict(self._names), self._surroundings())
        done.namespace["get_ipython"] = lambda: Shell(done.namespace, done.surroundings)
        with done.surroundings.entered():
            for statement in statements:
                try:
                    self._run_one(statement, done.namespace)
                    done.ran.append(statement)
                except SourceError as error:
                    done.errors[statement] = error
                done.exposed |= self._effects.exposed(statement, done.namespace) - {"get_ipython"}
                if (
                    self._effects.mentioned[statement] & exposed
                ):  # then so does calling a function that it makes
                    made = statement.binds & done.namespace.keys()
                    done.exposed |= {name for name in made if isinstance(done.namespace[name], FunctionType)}
                if self._program.position[statement] < position:
                    done.seen = dict(done.namespace)
                if statement in required and statement in done.errors:
                    break
        return done

    def _run_one(self, statement: Statement, namespace: dict[str, Any]) -> None:
        if statement in self._too_slow:
            raise self._too_slow[statement]
        try:
            run(statement, namespace)
        except TooSlow as error:
            self._too_slow[statement] = error
            raise
        for name in statement.binds:
            if isinstance(result := namespace.get(name), NotCarriedOut):
                del namespace[name]
                raise SourceError(f"`{name}` comes from `{result.magic}`, {_PASSED_OVER}", statement.site())

    def _require_names(self, needed: Slice, done: _Pass) -> None:
        """If a name is missing that a magic may have given in Jupyter, then that magic is the cause."""
        names = needed.unexplained.union(*(step.gives for step in needed.steps))
        for name in sorted(names - done.namespace.keys() - vars(builtins).keys()):
            for statement in self._program.statements:
                if name in statement.binds and statement in done.errors and magic_of(statement.node):
                    raise done.errors[statement]
                for magic in magics_in(statement):
                    if magic.body and re.search(rf"^\s*(def +{name}\b|{name} *=)", magic.body, re.MULTILINE):
                        message = f"`{name}` is not defined: it is assigned only inside a `{magic}` cell"
                        raise SourceError(message, statement.site())
                    if magic.name in _ASSIGN_UNSEEN and not statement.binds:
                        message = f"`{name}` is not defined. It may come from this `{magic}`, {_PASSED_OVER}"
                        raise SourceError(message, statement.site())

    def _require_files(self, done: _Pass, has_failed: bool) -> None:
        """Checking writes no file, so one that a magic makes has to be there already."""
        folder = done.surroundings.working_folder or Path()
        for statement in self._program.statements:
            for magic in magics_in(statement):
                for path in (word for word in magic.line.split() if file_named(word) in done.exposed):
                    is_missing = magic.name == "!" and has_failed and not (folder / path).exists()
                    if is_missing or _would_change(folder / path, magic):
                        message = f"{path} is not there as `{magic}` leaves it: run that in Jupyter first"
                        raise SourceError(message, statement.site())

    def _doubt(self, done: _Pass, position: int) -> Finding | None:
        """What to say in place of a fault, if a statement that may have mattered could not run here."""
        for statement, error in done.errors.items():
            is_above = self._program.position[statement] < position
            if (
                is_above
                and isinstance(error, NeedsGpu | TooSlow)
                and self._effects.mentioned[statement] & done.exposed
            ):
                summary = "the kernel fails, but a line that may change one of its values could not be run"
                why = "This says nothing about whether the kernel is right. Make its values in another way."
                return Finding("unsupported", summary, why, (Remark(statement.site(), str(error)),))
        return None


def _would_change(file: Path, magic: Magic) -> bool:
    """Whether `%%writefile` would. A module need not be there, since it is imported from the cell."""
    if magic.name not in WRITE_A_FILE or file.suffix == ".py":
        return False
    return not file.is_file() or (magic.body or "").encode().split() != file.read_bytes().split()
