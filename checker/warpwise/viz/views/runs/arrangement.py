"""Places the stages of the flow picture within a given height, with as much detail as that leaves room for.

Stages run down the page. Matrices may fit better with the stages running across it, since a screen is wide.
"""

from dataclasses import dataclass, field

from warpwise.analysis.flow import Panel, Stage, abridged, skips_barriers
from warpwise.viz.painter.drawing import Point
from warpwise.viz.painter.page import MARGIN, RIGHT, ROOM
from warpwise.viz.views.runs.panels import PlacedPanel
from warpwise.viz.views.runs.scene import Scene

LEFT = 112  # where the arrays start, when the stages' titles are beside them
GAP = 12  # between two arrays of a stage
MAX_SHARED_STAGES, MAX_STAGES_ACROSS = 9, 5
_LEAST_STAGE_GAP, _GOOD_STAGE_GAP, _MOST_STAGE_GAP = 22, 36, 46
_LINE_GAP = 16  # between the lines of a stage that needs several
_TITLE_HEIGHT, _TITLE_WIDTH, _LOW_TITLE_HEIGHT = 52, 104, 38
_PANEL_HEIGHTS = 420, 340, 280, 220, 180, 140, 112, 84, 60, 44, 37, 27
_TITLES = {
    "inputs": "Inputs,\nand who\nreads them",
    "barrier": "Shared\nmemory\nat barrier {}",
    "gap": "(more\nbarriers)",
    "end": "Shared\nmemory\nat the end",
    "outputs": "Outputs,\nand who\nwrites them",
}


@dataclass
class Arrangement:
    stages: list[Stage]
    across: bool
    bands: list[list[PlacedPanel]] = field(default_factory=list)
    """Arrays that stand abreast, in the order of the flow. Nothing is written between two bands."""
    titles: list[tuple[Point, str]] = field(default_factory=list)
    height: float = 0
    stage_gap: float = _GOOD_STAGE_GAP

    @property
    def placed(self) -> dict[Panel, PlacedPanel]:
        return {each.panel: each for band in self.bands for each in band}

    @property
    def detail(self) -> float:
        """How much can be read. The array at fault counts for more, and so does room for the arrows."""
        cells = sum(each.detail * (3 if panel.marks else 1) for panel, each in self.placed.items())
        return cells + 1.2 * min(self.stage_gap, _GOOD_STAGE_GAP) * (len(self.stages) - 1)


def arrange(scene: Scene, stages: list[Stage], top: float, height: float) -> Arrangement:
    """Barriers are left out only if the arrays would be cramped otherwise."""
    shared = sum(stage.is_shared for stage in stages)
    has_matrix = any(len(panel.used) > 1 and panel.used[-2] > 1 for each in stages for panel in each.panels)
    tried = []
    for most in range(max(min(shared, MAX_SHARED_STAGES), 1), 0, -1):
        kept = abridged(stages, most)
        options = [_down(scene, kept, top, height, tall) for tall in _PANEL_HEIGHTS]
        if has_matrix and len(kept) <= MAX_STAGES_ACROSS:
            options += [_across(scene, kept, top, tall) for tall in _PANEL_HEIGHTS]
        tried += options
        fitting = [each for each in options if each.height <= height]
        if legible := [each for each in fitting if not any(it.is_cramped for it in each.placed.values())]:
            return max(legible, key=lambda each: each.detail)
    # Some array is cramped whatever is done, or there are too many arrays for the height.
    return max(tried, key=lambda each: (-max(each.height, height), each.detail / len(each.stages)))


def _title(scene: Scene, stages: list[Stage], stage: Stage) -> str:
    if stage.kind == "barrier" and not scene.with_lines and skips_barriers(stages):
        # That a step needs a second barrier is part of the answer, so a goal counts only the steps.
        # Filling the memory is step 0.
        return f"Shared\nmemory\nafter step {[each for each in stages if each.is_shared].index(stage)}"
    return _TITLES[stage.kind].format(stage.panels[0].phase + 1 if stage.panels else "")


def _down(scene: Scene, stages: list[Stage], top: float, height: float, tall: float) -> Arrangement:
    lines = [_in_lines(_sized(scene, stage.panels, tall)) for stage in stages]
    heights = [sum(_height(line) + _LINE_GAP for line in each) - _LINE_GAP if each else 14 for each in lines]
    heights[-1] = max(heights[-1], _TITLE_HEIGHT)
    share = (height - sum(heights)) // max(len(stages) - 1, 1)
    result = Arrangement(stages, False, stage_gap=min(max(share, _LEAST_STAGE_GAP), _MOST_STAGE_GAP))
    y = top
    for stage, its_lines, its_height in zip(stages, lines, heights, strict=True):
        result.titles.append(((MARGIN, y + (8 if stage.panels else -4)), _title(scene, stages, stage)))
        line_top = y
        for line in its_lines:
            _centre(line, line_top)
            line_top += _height(line) + _LINE_GAP
        result.bands += its_lines
        y += its_height + result.stage_gap
    result.height = y - result.stage_gap - top
    return result


def _height(line: list[PlacedPanel]) -> float:
    return max(each.height for each in line)


def _sized(scene: Scene, panels: list[Panel], tall: float) -> list[PlacedPanel]:
    """To stand side by side if their labels survive it, and otherwise each as if it were alone."""
    alone = [PlacedPanel(scene, panel, RIGHT - LEFT, tall) for panel in panels]
    across = sum(len(each.columns_shown) for each in alone)
    room = RIGHT - LEFT - sum(each.gutter + GAP for each in alone)
    if len(alone) < 2 or room < 3 * across:
        return alone
    widths = [each.gutter + room * len(each.columns_shown) / across for each in alone]
    beside = [PlacedPanel(scene, panel, width, tall) for panel, width in zip(panels, widths, strict=True)]
    pairs = zip(beside, alone, strict=True)
    return beside if all(a.labelled == b.labelled and a.columns == b.columns for a, b in pairs) else alone


def _in_lines(placed: list[PlacedPanel]) -> list[list[PlacedPanel]]:
    lines: list[list[PlacedPanel]] = []
    for each in placed:
        if not lines or sum(other.width + GAP for other in lines[-1]) + each.width > RIGHT - LEFT + 1:
            lines.append([])
        lines[-1].append(each)
    return lines


def _centre(line: list[PlacedPanel], y: float) -> None:
    """It centres the cells, not the names, so that the stages line up."""
    spare = RIGHT - LEFT - sum(each.width for each in line)
    gap = min(spare / len(line), 48)
    x = LEFT + max(spare - gap * (len(line) - 1) - line[0].gutter, 0) / 2
    for each in line:
        each.x, each.y = x, y
        x += each.width + gap


def _across(scene: Scene, stages: list[Stage], top: float, tall: float) -> Arrangement:
    """Each stage is a column. Beyond the width of its title, it gets room for its widest array."""
    spare = ROOM - len(stages) * _TITLE_WIDTH - (len(stages) - 1) * _GOOD_STAGE_GAP
    wants = [max((min(max(panel.used[-1] - 2, 1), 32) for panel in it.panels), default=0) for it in stages]
    result = Arrangement(stages, True)
    for stage, want in zip(stages, wants, strict=True):
        room = _TITLE_WIDTH + spare * want / sum(wants)
        result.bands.append([PlacedPanel(scene, each, room, tall, name_above=True) for each in stage.panels])
    widths = [max([_TITLE_WIDTH, *(each.width for each in band)]) for band in result.bands]
    gap = min((ROOM - sum(widths)) / max(len(stages) - 1, 1), 120)
    x = MARGIN + (ROOM - sum(widths) - gap * (len(stages) - 1)) / 2
    for stage, band, width in zip(stages, result.bands, widths, strict=True):
        result.titles.append(((x, top), _title(scene, stages, stage).replace("\n", " ", 1)))
        y = top + _LOW_TITLE_HEIGHT
        for each in band:
            each.x, each.y = x, y
            y += each.height + GAP
        result.height = max(result.height, y - GAP - top)
        x += width + gap
    result.bands = [band for band in result.bands if band]
    return result
