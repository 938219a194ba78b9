"""Notebook controls around the still pictures. Each change draws the picture again."""

import contextlib
import html
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ipywidgets as widgets
import numpy as np
from IPython.display import display

from warpwise.analysis.accesses import cell_at
from warpwise.diagnostics.errors import BadOption
from warpwise.diagnostics.terminal import printable
from warpwise.hardware import MAX_BLOCK_THREADS, WARP
from warpwise.layout import Layout, LayoutError, product_each
from warpwise.sim.geometry import block_of, thread_of
from warpwise.viz import theme
from warpwise.viz.notebook import in_web_book, metadata_of, rendered, send_to_the_page
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.page import WIDTH
from warpwise.viz.playground.costs import draw_playground
from warpwise.viz.playground.playground import ROW, Settings, read_layout
from warpwise.viz.stepper import subjects
from warpwise.viz.stepper.colouring import COLOURS
from warpwise.viz.stepper.stepper import State, Stepper, Tape
from warpwise.viz.stepper.still import draw_step
from warpwise.viz.views.runs.puzzle import NothingToDraw
from warpwise.viz.views.runs.scene import parse_cell
from warpwise.viz.widgets import reopening

_DPI = 130
_PLAY_MILLISECONDS = 700
_MOST_CHOICES = 256
_WHOM = ("block", "warp", "thread")
_SIZES = [1, 2, 4, 8, 16, 32, 64, 128]


def styled(kind: Any, label: str, width: int, **traits: Any) -> Any:
    style = {"description_width": "initial"}
    return kind(description=label, style=style, layout={"width": f"{width}px"}, **traits)


def _text(label: str, width: int, **traits: Any) -> Any:
    """A field that takes effect on Enter, and not at each key."""
    return styled(widgets.Text, label, width, continuous_update=False, **traits)


def row(*controls: Any) -> Any:
    layout = {"flex_flow": "row wrap", "align_items": "center", "grid_gap": "0 6px"}
    return widgets.HBox(controls, layout=layout)


class Controls:
    """Rows of controls, a line for a complaint, and the picture."""

    def __init__(self, drawing: Drawing, *rows: Any) -> None:
        self._busy = False
        self.rows = rows
        self.complaint = widgets.HTML(layout={"display": "none"})
        self.image = widgets.Image(layout={"width": f"{WIDTH}px", "max_width": "100%", "margin": "0"})
        self.image.add_class(theme.PICTURE)
        self.box = widgets.VBox([*rows, self.complaint, self.image])
        self.box.add_class(reopening.LIVE)
        self._put(drawing)

    def _put(self, drawing: Drawing) -> None:
        self.drawing = drawing
        if not in_web_book():
            self.image.value = rendered(drawing).png(dpi=_DPI, compress_level=1)

    def display(self) -> None:
        """A front end that has no widgets, such as an exported page, shows the still picture instead."""
        if in_web_book():
            return send_to_the_page(self)
        png, description = bytes(self.image.value), self.drawing.description
        # Spelt out, since ipywidgets 7 has no method that gives it.
        view = {"model_id": self.box.model_id, "version_major": 2, "version_minor": 0}
        forms = {
            "application/vnd.jupyter.widget-view+json": view,
            "text/plain": description,
            "image/png": png,
        }
        theme.display_style_sheet()
        display(forms, raw=True, metadata={"image/png": metadata_of(self.drawing)})
        display({"text/html": reopening.stand_in(png, description), "text/plain": reopening.ADVICE}, raw=True)

    def watch(self, control: Any, first: Callable[[], None] = lambda: None) -> None:
        """When the control changes, `first` brings the others into line, and the picture is drawn once."""

        def changed(_: Any) -> None:
            if self._busy:
                return
            self._busy = True
            try:
                first()
                self._put(self.draw())
            finally:
                self._busy = False

        control.observe(changed, "value")

    def complain(self, complaint: str) -> None:
        self.complaint.value = html.escape(printable(f"✗ {complaint}")) if complaint else ""
        self.complaint.layout.display = None if complaint else "none"

    def draw(self) -> Drawing:
        raise NotImplementedError


class StepperControls(Controls):
    def __init__(self, stepper: Stepper, state: State, drawing: Drawing, given: set[str]) -> None:
        """`given` names the options that were chosen, and not left to their defaults."""
        self.step = styled(widgets.IntSlider, "Step", 250)
        self.play = widgets.Play(interval=_PLAY_MILLISECONDS, show_repeat=False)
        # Linked in the browser, which then skips steps rather than fall behind a slow picture.
        widgets.jslink((self.play, "value"), (self.step, "value"))
        self.buttons: dict[str, Any] = {}
        self._add_button("◀ Back", "One step back", lambda: self.step.value - 1)
        self._add_button("Forward ▶", "One step forward", lambda: self.step.value + 1)
        self._add_button("Next barrier", "To the next place where threads wait", self._next_barrier)
        self._add_button("Finding", "To the step at fault", lambda: self.tape.finding_step or 0)
        self.whom = {kind: styled(widgets.Dropdown, kind.capitalize(), 0) for kind in _WHOM}
        self.colour = styled(widgets.Dropdown, "Colour by", 150, options=COLOURS, value=state.colour)
        self.cell = _text("Cell", 190, value=str(cell_at(*state.asked)) if state.asked else "")
        self._follow(stepper, state, given)

        first = [self.play, *self.buttons.values(), self.step]
        if stepper.cases:
            listed = enumerate(stepper.cases.listed, 1)
            options = [(f"{number}: {case.describe()}", number) for number, case in listed]
            self.case = styled(widgets.Dropdown, "Case", 150, options=options, value=stepper.case)
            self.watch(self.case, self._change_case)
            first.append(self.case)
        super().__init__(drawing, row(*first), row(*self.whom.values(), self.colour, self.cell))
        for control in self.step, self.whom["block"], self.colour, self.cell:
            self.watch(control)
        self.watch(self.whom["warp"], lambda: setattr(self.whom["thread"], "value", None))
        self.watch(self.whom["thread"], lambda: setattr(self.whom["warp"], "value", None))

    def _follow(self, stepper: Stepper, state: State, given: set[str]) -> None:
        """Fits the controls to a run."""
        self.stepper, self._refusal = stepper, ""
        self.step.max = self.play.max = state.tape.last
        self.step.value = self.play.value = state.step
        self.buttons["Finding"].disabled = stepper.finding is None
        self.cell.placeholder = next((f"such as {cell_at(array, 0)}" for array in state.tape.histories), "")

        geometry, chosen = stepper.run.geometry, state.tape.recording.ids(state.thread)
        some_blocks = np.linspace(0, geometry.blocks - 1, _MOST_CHOICES).round().astype(int).tolist()
        names = {
            "block": {at: geometry.block_name(at) for at in sorted({*some_blocks, block_of(chosen)})},
            "warp": {at: f"warp {at}" for at in range(geometry.block_warps)},
            "thread": {at: geometry.thread_name(at, False) for at in range(geometry.block_threads)},
        }
        numbers = {"block": block_of(chosen), "warp": thread_of(chosen) // WARP, "thread": thread_of(chosen)}
        for kind, choices in names.items():
            options = [("–", None), *((name.removeprefix(f"{kind} "), at) for at, name in choices.items())]
            self.whom[kind].layout.width = f"{110 + 6 * len(options[-1][0])}px"
            self.whom[kind].options = options
            self.whom[kind].index = 1 + list(choices).index(numbers[kind]) if kind in given else 0

    def _change_case(self) -> None:
        """Another case has other threads and cells, so it opens afresh: at its finding, if it has one."""
        assert self.stepper.cases
        self._pause()
        try:
            stepper = subjects.of_case(self.stepper.cases, self.case.value)
        except NothingToDraw as reason:
            self._refusal = f"In case {self.case.value}, {reason}"
            self.case.value = self.stepper.case
            return
        self.cell.value = ""
        self._follow(stepper, stepper.state(), set())

    def _add_button(self, name: str, tooltip: str, where: Callable[[], int]) -> None:
        self.buttons[name] = widgets.Button(description=name, tooltip=tooltip, layout={"width": "auto"})
        self.buttons[name].on_click(lambda _: self._stop_at(where()))

    def _pause(self) -> None:
        # Or its next tick would move on from the step that was asked for. Colab has ipywidgets 7.
        self.play.set_trait("playing" if self.play.has_trait("playing") else "_playing", False)

    def _stop_at(self, step: int) -> None:
        self._pause()
        self.step.value = step

    @property
    def tape(self) -> Tape:
        return self.stepper.state(block=self.whom["block"].value).tape

    def _next_barrier(self) -> int:
        return next((step for step in self.tape.barrier_steps if step > self.step.value), self.tape.last)

    def draw(self) -> Drawing:
        whom = {name: control.value for name, control in self.whom.items()}
        self.step.max = self.play.max = self.tape.last
        cell = self.cell.value.strip()
        state = self.stepper.state(step=self.step.value, colour=self.colour.value, **whom)
        complaint, self._refusal = self._refusal, ""
        try:
            is_goal = not self.stepper.with_lines
            state = replace(state, asked=parse_cell(cell, state.tape.histories, is_goal) if cell else None)
        except BadOption as error:
            complaint = complaint or str(error)
        self.complain(complaint)
        return draw_step(self.stepper, state)


class _LayoutControls:
    """A layout as text, and sliders that rewrite the text."""

    def __init__(self, name: str, written: str) -> None:
        self.text = _text(name, 240, value=written)
        self.text.style.description_width = "55px"
        self.rows = styled(widgets.SelectionSlider, "rows", 190, options=_SIZES)
        self.columns = styled(widgets.SelectionSlider, "columns", 210, options=_SIZES)
        self.order = styled(widgets.Dropdown, "strides", 175, options=["row-major", "column-major"])
        self.sliders = self.rows, self.columns, self.order
        self.follow_text()

    def follow_text(self) -> None:
        with contextlib.suppress(LayoutError):  # The picture explains it.
            layout = read_layout(self.text.value)
            for slider, extent in zip(self.sliders[:2], (*product_each(layout.shape), 1), strict=False):
                slider.options = sorted({*_SIZES, extent})
                slider.value = extent
            if min(self.rows.value, self.columns.value) > 1:
                self.order.value = "column-major" if layout(1) == 1 else "row-major"

    def follow_sliders(self) -> None:
        rows, columns = self.rows.value, self.columns.value
        stride = (columns, 1) if self.order.value == "row-major" else (1, rows)
        self.text.value = str(Layout((rows, columns), stride))


class PlaygroundControls(Controls):
    def __init__(self, settings: Settings, drawing: Drawing) -> None:
        self.threads = _LayoutControls("Threads", settings.threads)
        self.values = _LayoutControls("Values", settings.values)
        widths = sorted({8, 16, 32, 64, 128, settings.element_bits})
        self.plain = {
            "element_bits": styled(widgets.Dropdown, "Element bits", 150, options=widths),
            "atom_bits": styled(widgets.SelectionSlider, "Atom bits", 220, options=widths),
            "global_stride": _text("Global strides", 210, placeholder=f"({ROW},1)"),
            "shared_stride": _text("Shared strides", 210, placeholder="row-major"),
            "colour": styled(widgets.Dropdown, "Colour by", 155, options=COLOURS),
            "warp": styled(widgets.BoundedIntText, "Warp", 100, max=MAX_BLOCK_THREADS // WARP - 1),
        }
        for name, control in self.plain.items():
            control.value = getattr(settings, name)
        sliders = zip(("Swizzle bits", "base", "shift"), (245, 190, 190), settings.swizzle, strict=True)
        self.swizzle = [
            styled(widgets.IntSlider, name, width, value=value, min=min(0, value), max=max(7, value))
            for name, width, value in sliders
        ]
        plain = list(self.plain.values())
        rows = [row(each.text, *each.sliders) for each in (self.threads, self.values)]
        super().__init__(drawing, *rows, row(*plain[:4]), row(*self.swizzle, *plain[4:]))
        for control in *plain, *self.swizzle:
            self.watch(control)
        for layout in self.threads, self.values:
            self.watch(layout.text, layout.follow_text)
            for slider in layout.sliders:
                self.watch(slider, layout.follow_sliders)

    def draw(self) -> Drawing:
        chosen = {name: control.value for name, control in self.plain.items()}
        chosen["swizzle"] = tuple(slider.value for slider in self.swizzle)
        return draw_playground(Settings(self.threads.text.value, self.values.text.value, **chosen))
