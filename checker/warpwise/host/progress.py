"""Says how far a long launch has got, so that it is not taken for a hang."""

import math
import time
from typing import TextIO

from warpwise.diagnostics.terminal import StatusLine, notebook_shell, printable
from warpwise.diagnostics.wording import plural
from warpwise.sim.state.events import BlockEntered
from warpwise.sim.state.machine import Machine

FIRST_SECONDS = 2.0
_TERMINAL_SECONDS, _LOG_SECONDS = 0.5, 15.0  # between reports: one line is rewritten, or each has its own


class Progress:
    def __init__(self, name: str, stream: TextIO) -> None:
        self._name, self._stream = printable(name), stream
        self._start = time.monotonic()
        self._due = self._start + FIRST_SECONDS
        self._line = StatusLine(stream)

    def watch(self, machine: Machine) -> None:
        def entered(event: BlockEntered) -> None:
            if time.monotonic() >= self._due:
                self._show(machine, event)

        machine.on(BlockEntered, entered)

    def _show(self, machine: Machine, event: BlockEntered) -> None:
        now, done, blocks = time.monotonic(), machine.batch.first_block, machine.geometry.blocks
        text = f"warpwise: simulating `{self._name}` for {now - self._start:.0f} s: "
        if done:
            left = (now - self._start) * (blocks / done - 1)
            text += f"{done:,} of {blocks:,} blocks are done, about {math.ceil(left):,} s to go"
        else:
            text += f"at line {event.block.end.site.line}, with none of {plural(blocks, 'block')} done yet"
        if self._stream.isatty() or notebook_shell():
            self._due = now + _TERMINAL_SECONDS
            self._line.show(text)
        else:
            self._due = now + _LOG_SECONDS
            print(text, file=self._stream, flush=True)

    def close(self) -> None:
        self._line.clear()
