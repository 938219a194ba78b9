"""The picture of data flowing from the inputs, through shared memory, to the outputs."""

from collections import Counter, defaultdict

import numpy as np

from warpwise.analysis.flow import Edge, Panel, Stage, edges_of, skips_barriers, stages_of
from warpwise.diagnostics.wording import plural
from warpwise.sim.geometry import rank, thread_of
from warpwise.viz.painter import palette
from warpwise.viz.painter.drawing import Colour
from warpwise.viz.painter.legend import legend, room_above_legend
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import ALARM, BLANK, IDLE, INK, MUTED, SEVERAL
from warpwise.viz.views.runs.arrangement import Arrangement, arrange
from warpwise.viz.views.runs.panels import PlacedPanel, draw_panel
from warpwise.viz.views.runs.scene import Scene
from warpwise.viz.views.runs.wires import Router, draw_wire

HANDFUL = 16
MAX_ARROWS, MAX_DETOURS = 64, 4
BUNDLE = 3
"""More arrows than this from one array into one cell are drawn as one, if they would pass other cells."""

Placed = dict[Panel, PlacedPanel]
End = tuple[Panel, int]


def draw_flow(page: Page, scene: Scene) -> None:
    stages, geometry = stages_of(scene), scene.run.geometry
    if not stages:
        page.paragraph("There is no flow to draw: the kernel uses no array of real numbers.")
        return
    every_edge = edges_of(scene, [panel for stage in stages for panel in stage.panels])
    # The legend depends on what is drawn, and that on the room that the legend leaves.
    room = room_above_legend(page, geometry, {}, "")
    while True:
        arrangement = arrange(scene, stages, page.y, room)
        placed = arrangement.placed
        edges = [each for each in every_edge if _is_drawn(placed, each.source, each.target)]
        edges, remark = _choose(scene, arrangement, edges)
        keys, remark = _explained(scene, placed, arrangement.stages, remark)
        left = room_above_legend(page, geometry, keys, remark)
        if left >= min(room, arrangement.height):
            break
        room = left
    _draw(page, scene, arrangement, edges)
    page.y += arrangement.height
    legend(page, geometry, keys, remark)


def _is_drawn(placed: Placed, *ends: End) -> bool:
    return all(panel in placed and placed[panel].corner_of(cell) for panel, cell in ends)


def _draw(page: Page, scene: Scene, arrangement: Arrangement, edges: list[Edge]) -> None:
    placed, router = arrangement.placed, Router(arrangement)
    arrows, framed = _thinned(placed, edges, arrangement.stages)
    router.make_way(arrows)
    if len(detours := list(filter(router.goes_round, arrows))) > MAX_DETOURS:
        # Side by side they could not be told apart, so frames stand for all but the first.
        arrows = [edge for edge in arrows if edge not in detours[1:]]
        framed += [end for edge in detours for end in (edge.source, edge.target)]
    wires = [router.route(edge) for edge in arrows]
    for (x, y), title in arrangement.titles:
        page.text(x, y, title, 9, MUTED, "left", hanging=True)
    for each in placed.values():
        draw_panel(page, scene, each, wires)
    for panel, cell in dict.fromkeys(end for end in framed if not _is_marked(*end)):
        x, y = placed[panel].corner_of(cell) or (0, 0)
        page.frame(x, y, placed[panel].cell_width, placed[panel].cell_height, INK, 1.1)
    for edge, wire in zip(arrows, wires, strict=True):
        colour = ALARM if edge.racy else palette.stroke(scene.run.geometry, edge.thread)
        draw_wire(page, wire, colour, dashed=edge.racy)


def _explained(
    scene: Scene, placed: Placed, stages: list[Stage], remark: str
) -> tuple[dict[str, Colour], str]:
    """The legend's keys and its remark. It explains only what is in the picture."""
    keys, run = {}, scene.run
    if any(each.labelled and each.team == "W" for each in placed.values()):
        remark = f"W is its warp. {remark}"
    if any(len(panel.cells) > len(np.unique(panel.cells)) for panel in placed):
        if any(each.has_crowds for each in placed.values()):
            keys["many threads"] = SEVERAL
        if any(each.labelled for each in placed.values()):
            remark = f"3×T is three threads. {remark}"
    if any(panel.known.sum() > len(np.unique(panel.cells)) for panel in placed):
        keys["untouched here"] = IDLE
    if not all(p.known.reshape(p.allocation.shape)[tuple(map(slice, p.used))].all() for p in placed):
        keys["holds no value"] = BLANK
    if scene.finding and scene.finding.cell:
        keys["at fault"] = ALARM
    if run.trace.complete and not scene.finding:
        busy = set[int]().union(*(access.threads.tolist() for access in run.trace.accesses()))
        if idle := run.geometry.threads - len(busy):
            remark += f" {plural(idle, 'thread')} {'touches' if idle == 1 else 'touch'} no memory."
    if scene.with_lines and skips_barriers(stages):
        remark += " A barrier with no writes before it is left out."
    if any(panel.poison.any() for panel in placed):
        remark += " ? is garbage."
    if not all(each.labelled for each in placed.values()):
        if run.geometry.blocks > 1:
            remark += " Other blocks are fainter."
        remark += ' To ask about a cell, use show(…, cell="name[i]").'
    return keys, " ".join(remark.split())


def _choose(scene: Scene, arrangement: Arrangement, edges: list[Edge]) -> tuple[list[Edge], str]:
    """All the arrows if they are a handful and do not cross a matrix; otherwise those of a thread or two."""
    if not edges:
        return [], ""
    placed, router = arrangement.placed, Router(arrangement)
    counts = Counter(edge.thread for edge in edges)
    flat = all(placed[panel].is_strip for edge in edges for panel, _ in (edge.source, edge.target))
    if not scene.threads and flat and len(counts) <= HANDFUL and len(edges) <= MAX_ARROWS:
        router.make_way(edges)
        if sum(map(router.goes_round, edges)) <= MAX_DETOURS:
            return edges, "An arrow is a thread making one cell from another."
    busiest = [thread for thread in sorted(counts) if counts[thread] == max(counts.values())]
    followed = scene.threads or (busiest[len(busiest) * 2 // 3],)  # The first would be at an array's edge.
    chosen = [edge for edge in edges if edge.thread in followed]
    if not flat and scene.finding and scene.finding.kind == "race" and scene.threads == scene.finding.threads:
        chosen = [edge for edge in chosen if edge.racy or _is_marked(*edge.target)]
    elif len(chosen) > HANDFUL and any(_is_marked(*edge.target) for edge in chosen):
        # The thread's other outputs would only hide the one in question.
        chosen = [edge for edge in chosen if edge.target[0].block is not None or _is_marked(*edge.target)]
    with_arrows = [thread for thread in followed if any(edge.thread == thread for edge in chosen)]
    remark = f"Arrows follow {' and '.join(map(scene.run.geometry.thread_name, with_arrows or followed))}"
    if not flat:
        remark += ", whose cells in a matrix are framed"
    if any(edge.racy for edge in chosen):
        remark = f"The dashed arrow is the read that races. {remark}"
    x = 0 if any(thread_of(thread) == 1 for thread in followed) else 1
    other = (x, 0) if rank(scene.run.geometry.block) > 1 else x
    return chosen, f"{remark}. To follow another, use show(…, thread={other})."


def _is_marked(panel: Panel, cell: int) -> bool:
    return np.unravel_index(cell, panel.allocation.shape) in panel.marks


def _thinned(placed: Placed, edges: list[Edge], stages: list[Stage]) -> tuple[list[Edge], list[End]]:
    """The edges that get an arrow, and the cells that get a frame."""
    row_of = {panel: row for row, stage in enumerate(stages) for panel in stage.panels}
    bundles = defaultdict(list)
    for edge in sorted(edges, key=lambda edge: (not edge.racy, edge.source[1])):
        bundles[edge.thread, edge.source[0], edge.target, edge.racy].append(edge)
    arrows, framed = [], []
    for (_, source, (target, _), _), bundle in bundles.items():
        ends = [end for edge in bundle for end in (edge.source, edge.target)]
        if len(bundle) > BUNDLE and not placed[source].is_strip:
            arrows.append(bundle[-1])
        elif len(bundle) <= BUNDLE or row_of[target] <= row_of[source] + 1:
            arrows += bundle
            ends = [(panel, cell) for panel, cell in ends if not placed[panel].is_strip]
        # A bundle that would cross a whole stage is left to the frames.
        framed += ends
    if len(arrows) > HANDFUL and not all(placed[edge.target[0]].is_strip for edge in arrows):
        # So many arrows into a matrix are a tangle. Keep those of one cell; the frames show the rest.
        firsts = {edge.target[0]: edge.target for edge in reversed(arrows)}
        arrows = [edge for edge in arrows if edge.target in firsts.values()]
    return arrows[:MAX_ARROWS], framed
