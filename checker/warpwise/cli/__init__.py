"""The `warpwise` command: each command reads its arguments, calls another package, and prints."""

import sys
import traceback

import typer

from warpwise.cli import bench, check, dev, doctor, folder, grade, handout, lab, reading, run, show, site
from warpwise.cli.options import COULD_NOT_CHECK
from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.terminal import printable, warn
from warpwise.gpu.machine import NoGpu
from warpwise.source.reading import UnreadableFile

app = typer.Typer(
    help="GPU puzzles in Python, checked and drawn without a GPU.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(lab.lab)
app.command()(check.check)
app.command()(check.watch)
app.command()(show.show)
app.command(context_settings=run.SETTINGS)(run.run)
app.command("list")(reading.list_puzzles)
app.command()(reading.hint)
app.command()(reading.solution)
app.command()(folder.reset)
app.command()(bench.bench)
app.command()(folder.init)
app.command()(doctor.doctor)
app.command()(handout.handout)
app.command()(grade.grade)
app.command()(site.site)
app.add_typer(dev.dev, name="dev")


def main() -> None:
    try:
        app(prog_name="warpwise")
    except (CourseError, UnreadableFile, NoGpu) as error:
        warn(str(error))
        sys.exit(COULD_NOT_CHECK)
    except Exception:  # Python would exit with 1, which means a wrong answer
        print(printable(traceback.format_exc()), file=sys.stderr)
        warn("this is a fault in Warpwise or its set-up, not in your answer")
        sys.exit(COULD_NOT_CHECK)
