"""What a file finds around it while it runs, and may change: its folder, imports and environment."""

import contextlib
import importlib.machinery
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from warpwise.source.statements import remember

_LIBRARIES = (str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))


@dataclass(eq=False)
class Surroundings:
    """They hold only while they are entered, so that nothing of one answer is left over for the next."""

    import_path: list[str] = field(default_factory=list)  # ahead of the checker's own
    working_folder: Path | None = None
    # No window may open, since it would wait for someone to close it.
    variables: dict[str, str] = field(default_factory=lambda: {"MPLBACKEND": "agg"})
    written: dict[str, tuple[str, str]] = field(default_factory=dict)  # `%%writefile` modules: text and cell
    modules: dict[str, ModuleType] = field(default_factory=dict)  # the student's own, once imported

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        path, environment, known = sys.path, dict(os.environ), set(sys.modules)
        writes_no_bytecode, finder = sys.dont_write_bytecode, _WrittenModules(self.written)
        with contextlib.chdir(self.working_folder or Path()):
            sys.path = [*self.import_path, *path]
            sys.meta_path.insert(0, finder)
            sys.modules.update({name: self.modules[name] for name in self.modules.keys() - known})
            sys.dont_write_bytecode = True  # a cached module can miss an edit that is made within a second
            os.environ.update(self.variables)
            try:
                yield
            finally:
                added = [each for each in sys.path if each in self.import_path or each not in path]
                self.import_path = [each and os.path.abspath(each) for each in added]
                for each in added:  # Python remembers which files a folder has, and where a relative one is
                    sys.path_importer_cache.pop(each, None)
                for name in [name for name in sys.modules.keys() - known if self._is_own(name)]:
                    self.modules[name] = sys.modules.pop(name)
                self.working_folder = Path.cwd()
                self.variables = dict(os.environ.items() - environment.items())
                for name in self.variables.keys() - environment.keys():
                    del os.environ[name]
                os.environ.update(environment.items() - os.environ.items())
                sys.meta_path.remove(finder)
                sys.path, sys.dont_write_bytecode = path, writes_no_bytecode

    def _is_own(self, name: str) -> bool:
        if name in self.written or name in self.modules:
            return True
        attributes = getattr(sys.modules[name], "__dict__", {})  # a lazy module stays unloaded
        places = [attributes["__file__"]] if attributes.get("__file__") else []
        if isinstance(attributes.get("__loader__"), importlib.machinery.NamespaceLoader):
            places = list(attributes["__path__"])
        folders = [os.path.abspath(each) for each in self.import_path]
        places = [Path(place).absolute() for place in places if is_students(place)]
        return any(place.is_relative_to(folder) for place in places for folder in folders)


def is_students(file: str) -> bool:
    """Whether it is no part of Python, of a library or of the checker."""
    is_installed = "site-packages" in Path(file).parts or any(map(Path(file).is_relative_to, _LIBRARIES))
    return bool(file) and not is_installed and not file.startswith("<")


@dataclass(eq=False)
class _WrittenModules:
    """Lets a notebook import what it writes with `%%writefile`, though checking writes no file."""

    written: dict[str, tuple[str, str]]

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        return importlib.util.spec_from_loader(name, self) if name in self.written else None  # type: ignore[arg-type]

    def create_module(self, _: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        text, module.__file__ = self.written[module.__name__]
        remember(text, module.__file__)
        exec(compile(text, module.__file__, "exec", dont_inherit=True), vars(module))
