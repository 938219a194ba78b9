# mypy: allow-subclassing-any
"""IPython, with its outputs sent to the page. So a cell behaves as it does in a notebook."""

import functools
import sys
import traceback
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from warpwise.diagnostics.errors import CourseError
from warpwise.site.worker import controls, outputs
from warpwise.source.surroundings import is_students
from warpwise.viz.notebook import FOR_THE_PAGE
from warpwise.viz.painter.drawing import Drawing


def _publish(forms: dict[str, Any]) -> None:
    """HTML and scripts are never sent: of those the page gets the plain text."""
    sys.stdout.flush()
    words = str(forms.get("text/plain", ""))
    if thing := forms.get(FOR_THE_PAGE):
        outputs.send(outputs.picture(thing) if isinstance(thing, Drawing) else controls.opened(thing))
    elif isinstance(png := forms.get("image/png"), str):
        outputs.send({"kind": "picture", "format": "png", "data": png, "alt": words})
    elif words:
        print(words)


class _Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *arguments: Any, **options: Any) -> None:
        _publish(data)

    def clear_output(self, wait: bool = False) -> None:
        """The page keeps all that a run has shown."""


class _LastValue(DisplayHook):
    def write_output_prompt(self) -> None:
        """The page does not number its cells."""

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        _publish(format_dict)


class Shell(InteractiveShell):
    forms = (FOR_THE_PAGE,)  # which `viz/notebook.py` looks for

    def system(self, command: str) -> None:
        raise CourseError("a browser has no shell, so `!` and `%pip` do not work here")

    def ask_exit(self) -> None:
        raise CourseError("there is nothing to exit from here")

    def _showtraceback(self, kind: type, error: BaseException, paragraphs: list[str]) -> None:
        """Only the student's own lines are shown, since nobody can open a library's here."""
        sys.stdout.flush()
        frames = [
            each for each in traceback.extract_tb(error.__traceback__) if self._is_theirs(each.filename)
        ]
        places = [(each.filename, each.lineno) for each in frames]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
        running = f"In[{self.execution_count - 1}]"  # IPython has moved on to the next number by now.
        own = [line for file, line in places if running in (self.compile.format_code_name(file) or ())]
        if isinstance(error, SyntaxError) or hasattr(error, "_render_traceback_"):
            words = self.InteractiveTB.stb2text(paragraphs)
        else:
            lines = dict.fromkeys(f"{each.lineno:4} │ {each.line}\n" for each in frames)
            words = "".join([*lines, "\n", *traceback.format_exception_only(error)])
        outputs.send(outputs.error(words, own[-1] if own else None))

    def _is_theirs(self, file: str) -> bool:
        return bool(self.compile.format_code_name(file)) or is_students(file)

    def start_afresh(self) -> None:
        self.reset()
        self.compile = self.compiler_class()  # which lists the cells that have run


@functools.cache
def shell() -> Shell:
    config = Config()
    config.HistoryManager.enabled = False  # in a database, that is
    classes = {"displayhook_class": _LastValue, "display_pub_class": _Publisher}
    return Shell.instance(config=config, colors="nocolor", xmode="Plain", cache_size=0, **classes)
