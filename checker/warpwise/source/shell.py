"""Stands in for IPython while a notebook is loaded. It carries out only the magics that a kernel may need."""

import ast
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from warpwise.source.cells import Magic, parse_cell
from warpwise.source.changes import Changes
from warpwise.source.reading import read_text
from warpwise.source.statements import remember
from warpwise.source.surroundings import Surroundings

_WORD = r"'.*?'|\".*?\"|\S+"
WRITE_A_FILE = ("writefile", "file")
CHANGE_THE_SURROUNDINGS = ("cd", "env", "set_env", *WRITE_A_FILE)


class NeedsJupyter(Exception):
    """What a magic would do cannot be known without running it there."""


@dataclass
class NotCarriedOut:
    """The result of a magic that was passed over."""

    magic: Magic


@dataclass
class Shell:
    namespace: dict[str, Any]
    surroundings: Surroundings

    def system(self, command: str) -> NotCarriedOut:
        return NotCarriedOut(Magic("!", command))

    getoutput = system

    def run_line_magic(self, name: str, line: str) -> NotCarriedOut:
        if name == "run":
            self._run(line)
        elif name == "cd":
            os.chdir(Path(operands(line)[0]).expanduser())
        elif name in ("env", "set_env") and (setting := re.fullmatch(r"(\w+)[= ] *(.*)", line)):
            os.environ[setting[1]] = setting[2]
        elif name == "timeit":
            self._refuse_changes(Magic(name, line), re.sub(r"^(-[nrp] ?\d+ +|-\w +)*", "", line))
        return NotCarriedOut(Magic(name, line))

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        if name in WRITE_A_FILE and (path := Path(operands(line)[0]).absolute()).suffix == ".py":
            written = self.surroundings.written
            appends = path in written and {"-a", "--append"} & set(line.split())
            written[path] = f"{written[path]}\n{body}" if appends else body
        elif name == "timeit":
            self._refuse_changes(Magic(name, line, body), body)

    def _run(self, line: str) -> None:
        """The script has a namespace of its own, whose names are then copied."""
        path = script_of(line).absolute()
        text = self.surroundings.written.get(path) or read_text(path)
        names = {"__name__": "__main__", "__file__": str(path)}
        sys.path.insert(0, str(path.parent))
        remember(text, str(path))
        try:
            exec(compile(text, path, "exec", dont_inherit=True), names)
        finally:  # IPython keeps what a script has made before it exits or fails
            names["__name__"] = path.stem  # or its functions would be taken for the notebook's own
            self.namespace.update({name: value for name, value in names.items() if not name.startswith("__")})

    def _refuse_changes(self, magic: Magic, code: str) -> None:
        nodes = [statement.node for statement in parse_cell(code, str(magic))]
        values = {name for name, value in self.namespace.items() if not isinstance(value, ModuleType)}
        if changed := Changes(nodes).of(ast.Module(nodes, [])) & values:
            raise NeedsJupyter(f"`{magic}` changes `{min(changed)}` once for each run, however many it makes")


def operands(line: str) -> list[str]:
    """The words of a magic's line that are not flags, and an empty one after them."""
    # Unlike `shlex`, this takes a quote that is never closed.
    words = [word.strip("\"'") for word in re.findall(_WORD, line.partition("#")[0])]
    return [*(word for word in words if not word.startswith("-")), ""]


def script_of(line: str) -> Path:
    """What `%run` runs."""
    path = Path(operands(line)[0])
    return path if path.suffix or not path.name else path.with_suffix(".py")
