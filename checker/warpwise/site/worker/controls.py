"""Describes a notebook's controls to the page, which shows them as plain HTML, and takes its changes back."""

import html
import secrets
from typing import Any

import ipywidgets as widgets

from warpwise.diagnostics.errors import CourseError
from warpwise.site.worker import outputs
from warpwise.site.worker.outputs import Output
from warpwise.viz.widgets.controls import Controls

_MOST_ALIVE = 12  # Each holds the whole record of a run.
_alive: dict[str, Controls] = {}  # the one that was last used comes last


def opened(controls: Controls) -> Output:
    key = secrets.token_hex(8)  # A count would start again in a new worker, whose page has older controls.
    _alive[key] = controls
    if len(_alive) > _MOST_ALIVE:
        _close(_alive.pop(next(iter(_alive))))
    return _described(key)


def change(key: str, index: int, value: Any) -> None:
    """`index` counts the controls, row after row. A choice's `value` is the position of its option."""
    if key not in _alive:
        raise CourseError("These controls are no longer live. Run this again to get new ones.")
    _alive[key] = _alive.pop(key)
    widget = [widget for row in _alive[key].rows for widget in row.children][index]
    if isinstance(widget, widgets.Button):
        widget.click()
    elif hasattr(widget, "options"):
        widget.index = value
    else:
        widget.value = value
    outputs.send(_described(key))


def _close(controls: Controls) -> None:
    """ipywidgets keeps every widget that is not closed."""
    for row in controls.rows:
        for widget in row, *row.children:
            widget.close()


def _described(key: str) -> Output:
    controls = _alive[key]
    return {
        "kind": "controls",
        "key": key,
        "rows": [list(map(_control, row.children)) for row in controls.rows],
        "complaint": html.unescape(controls.complaint.value),
        "picture": outputs.picture(controls.drawing),
    }


def _control(widget: Any) -> dict[str, Any]:
    common = {"label": widget.description, "disabled": widget.disabled}
    if isinstance(widget, widgets.Play):
        return common | {"kind": "play", "interval": widget.interval}
    if isinstance(widget, widgets.Button):
        return common | {"kind": "button", "tooltip": widget.tooltip}
    if isinstance(widget, widgets.Text):
        return common | {"kind": "text", "value": widget.value, "placeholder": widget.placeholder}
    if hasattr(widget, "options"):
        labels = [str(option[0] if isinstance(option, tuple) else option) for option in widget.options]
        return common | {"kind": "choice", "value": widget.index, "options": labels}
    kind = "range" if isinstance(widget, widgets.IntSlider) else "number"
    return common | {"kind": kind, "value": widget.value, "min": widget.min, "max": widget.max}
