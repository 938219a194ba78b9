"""Notebook controls that open any launch of a host function."""

import ipywidgets as widgets

from warpwise.diagnostics.errors import CourseError
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.programs import Program
from warpwise.viz.widgets.controls import Controls, row, styled

_VIEWS = ["flow", "lanes", "sectors", "banks", "owners"]


class ProgramControls(Controls):
    def __init__(self, program: Program, drawing: Drawing) -> None:
        self.program = program
        launches = [
            (f"launch {each.number}: {each.name}", each.number) for each in program.trial.journal.launches
        ]
        self.launch = styled(widgets.Dropdown, "Open", 340, options=[("the whole call", 0), *launches])
        self.view = styled(
            widgets.Dropdown, "View", 170, options=[("usual", ""), *zip(_VIEWS, _VIEWS, strict=True)]
        )
        self.view.disabled = True
        super().__init__(drawing, row(self.launch, self.view))
        self.watch(self.launch, lambda: setattr(self.view, "disabled", not self.launch.value))
        self.watch(self.view)

    def draw(self) -> Drawing:
        self.complain("")
        if self.launch.value:
            try:
                return self.program.launch(self.launch.value, self.view.value or None)
            except CourseError as error:
                self.complain(str(error))
        return self.program.whole()
