"""Takes kernels from a `.py` file or a notebook."""

import ast
import difflib
import functools
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from warpwise.diagnostics.site import SourceError
from warpwise.source.cells import magics_in, parse_cell
from warpwise.source.changes import callee
from warpwise.source.function import Capture, Function, capture
from warpwise.source.history import History
from warpwise.source.inclusion import Inclusion, code_cells, statements_by_cell
from warpwise.source.loading import Loader
from warpwise.source.reading import UnreadableFile, read_notebook, read_text, require_script, source_of
from warpwise.source.running import NeedsGpu, run
from warpwise.source.scopes import in_scope
from warpwise.source.statements import LEAST_LIKENESS, Statement, is_kernel_name, parse, unparsed
from warpwise.source.surroundings import Surroundings

_MODULE = "__answer__"
_MOST_LISTED = 4


class MissingKernel(SourceError):
    """The file does not define the kernel that was asked for."""

    def __init__(self, message: str, has_trace: bool) -> None:
        super().__init__(message)
        self.has_trace = has_trace  # whether it seems to be there, but misspelt or where it does not run


@dataclass(eq=False)
class KernelFile(ABC):
    """A file that has been parsed. None of it runs until a kernel is asked for."""

    title: str
    statements: list[Statement]
    neighbours: Path | None  # the folder from which it can import
    syntax_error: SourceError | None = None  # only a script fails to parse as a whole

    def definitions(self, name: str) -> list[Statement]:
        return [statement for statement in self.statements if name in statement.binds]

    def kernel(self, name: str, take: Capture = capture) -> Function:
        """The last definition of `name`, with the nearest bindings above it."""
        definitions = self.definitions(name)
        if not definitions:
            trace = self._trace_of(name)
            message = f"{self.title} does not define `{name}`{trace or self._others()}"
            raise self.syntax_error or MissingKernel(message, bool(trace))
        history = self._load(definitions[-1], name)
        if name not in history.namespace:
            raise SourceError(f"`{name}` is not defined when the file is imported", definitions[-1].site())
        return take(history.namespace[name], history)

    def _trace_of(self, name: str) -> str:
        """What has become of a kernel that is not defined, if there is a sign of it. It ends a sentence."""
        for place, text in self._texts():
            if re.search(rf"^\W*def +{name}\(", text, re.MULTILINE):
                return f": it is there, but {place}"
        # Another puzzle's kernel may have a name much like it, but has a `check` of its own.
        names = {each for statement in self.statements for each in statement.binds}
        near = difflib.get_close_matches(name, names, len(names) or 1, LEAST_LIKENESS)
        checks_it = any(_checks(statement, name) for statement in self.statements)
        misspelt = [each for each in near if not any(_checks(part, each) for part in self.statements)]
        misspelt = [each for each in misspelt if checks_it or not is_kernel_name(each)]
        return f" (it has {misspelt[0]})" if misspelt else ""

    @abstractmethod
    def _texts(self) -> Iterator[tuple[str, str]]:
        """Each part of the file, after the reason why a definition in it may not count."""

    @abstractmethod
    def _load(self, definition: Statement, name: str) -> History:
        """Its namespace also has the names that are first assigned further down, as a kernel can use them."""

    def _surroundings(self, working_folder: Path | None = None) -> Surroundings:
        folders = [str(self.neighbours.resolve())] if self.neighbours else []
        if working_folder:
            folders.insert(0, "")  # Jupyter imports from whichever folder is the current one
        # `dataclass`, for one, looks for the module in which it is used.
        return Surroundings(folders, working_folder, modules={_MODULE: ModuleType(_MODULE)})

    def _others(self) -> str:
        names = sorted({each for part in self.statements for each in part.binds if "kernel" in each.lower()})
        listed = [*names[:_MOST_LISTED], "…"] if len(names) > _MOST_LISTED else names
        return f" (it has {', '.join(listed)})" if listed else ""


class Script(KernelFile):
    """Runs whole, as importing it would, and once however many of `names` are taken from it.

    If it has IPython's magics, or needs a GPU that is not there, only what a kernel needs is run.
    """

    def __init__(self, text: str, file: str, names: Collection[str], neighbours: Path | None = None) -> None:
        self.text, self.names = text, names
        self._globals = {"__name__": _MODULE, "__file__": file}
        syntax_error = None
        try:
            statements = parse(text, file)
        except SourceError as error:
            statements = parse_cell(text, file)
            if not _is_from_a_notebook(text, statements):
                syntax_error = statements[0].error if statements else None  # which lies past any magics
                syntax_error = syntax_error or error
                statements = [unparsed(text, file, syntax_error)]
        self._is_exported = _is_from_a_notebook(text, statements)
        statements = list(Inclusion(statements, neighbours, Path(file)).expanded(statements))
        super().__init__(Path(file).name, statements, neighbours, syntax_error)

    def _texts(self) -> Iterator[tuple[str, str]]:
        yield "inside a comment, a string or another definition", self.text

    @functools.cached_property
    def _whole(self) -> dict[Statement, History] | SourceError:
        """As things stand for each kernel's last definition, or the error that ended the run."""
        namespace, surroundings = dict(self._globals), self._surroundings()
        wanted = {statement for name in self.names for statement in self.definitions(name)[-1:]}
        snapshots = {}
        try:
            with surroundings.entered():
                for position, statement in enumerate(self.statements, 1):
                    run(statement, namespace)
                    if statement in wanted:
                        snapshots[statement] = position, dict(namespace)
        except SourceError as error:
            insists_on_a_card = "cuda.is_available()" in ast.unparse(statement.node)
            return NeedsGpu(str(error), error.site) if insists_on_a_card else error
        return {
            statement: History(self.statements, position, namespace | names, surroundings)
            for statement, (position, names) in snapshots.items()
        }

    @functools.cached_property
    def _loader(self) -> Loader:
        return Loader(self.statements, not self._is_exported, self._globals, self._surroundings)

    def _load(self, definition: Statement, name: str) -> History:
        # A launch of the student's own is no fault of the kernel's.
        if self._is_exported or isinstance(self._whole, NeedsGpu):
            return self._loader.load(name, self.statements.index(definition) + 1, len(self.statements))
        if isinstance(self._whole, SourceError):
            raise self._whole
        return self._whole[definition]


class Notebook(KernelFile):
    """Runs only the statements that a kernel needs, in the notebook's own folder."""

    def __init__(self, path: Path, neighbours: Path | None = None) -> None:
        self.document = read_notebook(path)
        self.cells = code_cells(self.document)
        self._cell_of = statements_by_cell(path, self.cells, neighbours)
        super().__init__(path.name, list(self._cell_of), neighbours)

    def cells_defining(self, name: str) -> list[int]:
        return sorted({self._cell_of[statement] for statement in self.definitions(name)})

    def _texts(self) -> Iterator[tuple[str, str]]:
        for number, cell in enumerate(self.document["cells"], 1):
            if number in self.cells:
                yield f"inside a comment, a string or another definition (cell {number})", source_of(cell)
            else:
                yield f"in a {cell['cell_type']} cell, which does not run (cell {number})", source_of(cell)

    @functools.cached_property
    def _loader(self) -> Loader:
        surroundings = functools.partial(self._surroundings, self.neighbours)
        return Loader(self.statements, False, {"__name__": "__main__"}, surroundings)

    def _load(self, definition: Statement, name: str) -> History:
        """A kernel looks its names up when it is checked, so a `check` below it says where that is."""
        after = self.statements.index(definition) + 1
        end = self._end_of_section(self._cell_of[definition])
        checks = [at for at in range(after, end) if _checks(self.statements[at], name)]
        if checks:
            return self._loader.load(name, checks[-1], checks[-1])
        return self._loader.load(name, after, end)

    def _end_of_section(self, cell: int) -> int:
        """How many statements lie above the next main heading, or the next puzzle's kernel."""
        cells = self.document["cells"]
        starts = [number for each, number in self._cell_of.items() if any(map(is_kernel_name, each.binds))]
        texts = {number: source_of(each) for number, each in enumerate(cells, 1) if number not in self.cells}
        starts += [number for number, text in texts.items() if re.search(r"^##? ", text, re.MULTILINE)]
        end = min((number for number in starts if number > cell), default=len(cells) + 1)
        return sum(number < end for number in self._cell_of.values())


def open_file(path: Path, names: Collection[str], alone: bool = False) -> KernelFile:
    """For taking the kernels in `names`. Unless it is `alone`, the file can import those beside it."""
    neighbours = None if alone else path.parent
    if path.suffix.lower() == ".ipynb":
        return Notebook(path, neighbours)
    script = Script(read_text(path), str(path), names, neighbours)
    if script.syntax_error or not any(statement.binds for statement in script.statements):
        require_script(path, script.text)
    site = script.syntax_error.site if script.syntax_error else None
    if site and "\N{REPLACEMENT CHARACTER}" in site.text.partition("#")[0]:  # see `read_text`
        advice = "save the file again with the encoding UTF-8"
        raise UnreadableFile(f"line {site.line} of {path} is not UTF-8 text: {advice}")
    return script


def load_text(text: str, file: str, name: str) -> Function:
    return Script(text, file, [name]).kernel(name)


def _is_from_a_notebook(text: str, statements: list[Statement]) -> bool:
    """Whether a script needs IPython. A `%time` leaves no trace in the statement that it times."""
    defines_display = any("display" in statement.binds for statement in statements)
    displays = not defines_display and re.search(r"^display\(", text, re.MULTILINE)
    return bool(displays or re.search(r"(^|= )%time ", text, re.MULTILINE) or any(map(magics_in, statements)))


def _checks(statement: Statement, name: str) -> bool:
    if not isinstance(statement.node, ast.Expr | ast.Assert | ast.Assign):  # a block may pass over it
        return False
    calls = (node for node in in_scope(statement.node) if isinstance(node, ast.Call))
    arguments = (argument for call in calls if callee(call) == "check" for argument in call.args)
    return any(isinstance(argument, ast.Name) and argument.id == name for argument in arguments)
