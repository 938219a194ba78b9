"""Records the launches of a host function on the card, so that they can be timed without its copies."""

import functools
from collections.abc import Callable, Sequence
from typing import Any
from unittest import mock

from numba import cuda
from numba.cuda import dispatcher
from numba.cuda.cudadrv import driver


class Replay:
    """Calls the function once. Calling this queues its launches again, on the same device arrays."""

    def __init__(self, function: Callable[..., Any], arguments: Sequence[Any]) -> None:
        self._inputs: list[Callable[[], None]] = []  # the copies before the first launch
        self._work: list[Callable[[], None]] = []
        self._launch = dispatcher._LaunchConfiguration.__call__
        self._upload, self._copy = driver.host_to_device, driver.device_to_device
        with (
            mock.patch.object(
                dispatcher._LaunchConfiguration, "__call__", lambda *given: self._launched(*given)
            ),
            mock.patch.object(driver, "host_to_device", self._uploaded),
            mock.patch.object(driver, "device_to_device", self._copied),
        ):
            self.result = function(*arguments)

    @property
    def restore(self) -> Callable[[], None] | None:
        """What has to be done before each replay, if anything."""
        return self._put_inputs_back if self._inputs else None

    def _put_inputs_back(self) -> None:
        """Kernels may work in place: sorted keys are quicker to sort."""
        for copy in self._inputs:
            copy()

    def __call__(self) -> None:
        for each in self._work:
            each()

    def _launched(self, configured: Any, *arguments: Any) -> None:
        self._launch(configured, *arguments)
        # The events that time it are on the default stream.
        again = configured.dispatcher[configured.griddim, configured.blockdim, 0, configured.sharedmem]
        self._work.append(lambda: again(*arguments))

    def _uploaded(self, target: Any, source: Any, size: int, stream: Any = 0) -> None:
        """In a replay, the bytes come from a spare copy on the device."""
        self._upload(target, source, size, stream)
        spare = cuda.device_array(size, "uint8")
        self._upload(spare, source, size)
        (self._work or self._inputs).append(
            functools.partial(self._copy, target, spare, size, cuda.default_stream())
        )

    def _copied(self, target: Any, source: Any, size: int, stream: Any = 0) -> None:
        self._copy(target, source, size, stream)
        self._work.append(functools.partial(self._copy, target, source, size, cuda.default_stream()))
