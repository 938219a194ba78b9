"""`warpwise run`."""

import os
from typing import Annotated

import typer

from warpwise.cli.options import Profiled

SETTINGS = {"allow_interspersed_args": False}  # all that follows the program's name is the program's
_NEGATIVE = typer.Option("--allow-negative-indices", help="Let any index below zero count from the end.")


def run(
    command: Annotated[list[str], typer.Argument(metavar="FILE [ARGS]...", show_default=False)],
    module: Annotated[bool, typer.Option("-m", help="FILE is a module's name, as in `python -m`.")] = False,
    allow_negative_indices: Annotated[bool, _NEGATIVE] = False,
    profile: Profiled = False,
) -> None:
    """Run a numba-cuda program with every launch simulated, and report its faults."""
    os.environ.pop("NUMBA_ENABLE_CUDASIM", None)
    from warpwise.host.programs import run_program  # which imports numba, and so is slow

    raise typer.Exit(run_program(command[0], module, command[1:], allow_negative_indices, profile))
