"""Puts the simulated card in place. `warpwise run`, `simulated()` and `%load_ext` all come here."""

import contextlib
from collections.abc import Iterator
from typing import NoReturn

from warpwise.gpu import hooks
from warpwise.host import copies, kernels, launches, streams
from warpwise.host.arguments import as_device_array
from warpwise.host.card import CARD
from warpwise.host.context import CONTEXT
from warpwise.host.device import Device
from warpwise.host.errors import NotSimulated
from warpwise.host.execution import step_limit
from warpwise.host.watched import Watched
from warpwise.source.texts import keeping_texts


def _refuse(what: str) -> NoReturn:
    raise NotSimulated(what)


_HOST = hooks.Host(
    card=CARD,
    context=CONTEXT,
    copies=copies,
    array=Watched,
    tensor=as_device_array,
    stream=streams.checked,
    synchronize=streams.synchronize,
    elapsed_time=streams.event_elapsed_time,
    compile=kernels.compile_kernel,
    declare_device=kernels.declare_device,
    result_type=kernels.inferred_type,
    launch=launches.launch,
    refuse=_refuse,
)
_hooks = contextlib.ExitStack()


@contextlib.contextmanager
def simulating(device: Device) -> Iterator[Device]:
    """These may be nested. Findings go to the latest to be entered."""
    step_limit()  # a bad setting is refused before the program starts
    with CARD.lock:
        if not CARD.devices:
            _hooks.enter_context(hooks.taken_over(_HOST))
            _hooks.enter_context(keeping_texts())
            _hooks.callback(kernels.forget_all)
        CARD.devices.append(device)
    try:
        yield device
    finally:
        with CARD.lock:
            try:
                CARD.finish(CARD.ordering.busy_buffers)
            finally:
                CARD.devices.remove(device)
                if not CARD.devices:
                    _hooks.close()
