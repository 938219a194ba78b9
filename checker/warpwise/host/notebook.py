"""`%load_ext warpwise`: the simulated card, until the extension is unloaded."""

import contextlib
from typing import Any

from warpwise.host.device import Device
from warpwise.host.takeover import simulating

_loaded = contextlib.ExitStack()


def load(shell: Any) -> None:
    device = _loaded.enter_context(simulating(Device(keep_runs=False)))

    def before_cell(*_: object) -> None:
        device.start_afresh(print_again=True)  # running a cell again has wiped what it showed

    shell.events.register("pre_run_cell", before_cell)
    _loaded.callback(shell.events.unregister, "pre_run_cell", before_cell)


def unload() -> None:
    _loaded.close()
