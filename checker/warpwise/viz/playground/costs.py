"""The playground's picture: who owns the tile, the sectors that a warp reads, and the banks it writes."""

from dataclasses import replace

import numpy as np

from warpwise.analysis.requests import SECTOR_WORDS
from warpwise.diagnostics.wording import plural
from warpwise.hardware import BANKS, SECTOR
from warpwise.layout import LayoutError
from warpwise.layout.shapes import text
from warpwise.sim.geometry import Geometry
from warpwise.viz.painter import palette
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.packing import Footprint, Scale, ScaledGrid, draw_packed, height_of
from warpwise.viz.painter.page import MARGIN, SCREEN_HEIGHT, Page
from warpwise.viz.painter.palette import ALARM, BLANK, IDLE, INK, MUTED, SEVERAL
from warpwise.viz.playground.folding import Tile, labelled, plain
from warpwise.viz.playground.playground import Copy, Settings, Side
from warpwise.viz.stepper.colouring import MEANINGS, SPACES, Colouring, Labels

TALLEST = SCREEN_HEIGHT - 133  # The rest is for four rows of controls.
_EDGE, _REMARK = 6, 16
_WORD = Scale(29, 11, 1)
_FEWEST_WAVEFRONTS = 4  # that are drawn, however large the tile is: a store of 128 bits needs so many


def draw_playground(settings: Settings) -> Drawing:
    """Draws as much as makes sense, and says in its place why the rest does not."""
    page = Page(quick=True)
    page.y, page.description = _EDGE, ""
    title = f"Threads {settings.threads[:40]}, each with values {settings.values[:40]}"
    page.paragraph(title, 11.5, font="bold")
    try:
        _draw_copy(page, Copy(settings))
    except LayoutError as error:
        _say(page, str(error), alarming=True)
    page.y -= MARGIN - _EDGE
    return page.finish()


def _say(page: Page, words: str, alarming: bool = False) -> None:
    """In the picture, and in its alternative text."""
    page.description = f"{page.description} {words}".lstrip()
    page.paragraph(f"✗ {words}" if alarming else words, 9.5, ALARM if alarming else INK)


def _draw_copy(page: Page, copy: Copy) -> None:
    rows, columns = copy.tiler
    _say(page, f"{plural(len(copy.cells), 'thread')} share a {rows}×{columns} tile: {copy.layout_tv}.")
    sides, problems = {}, {}
    for space in "global", "shared":
        try:
            sides[space] = Side(copy, space)
            problems[space] = sides[space].problem
        except LayoutError as error:
            problems[space] = str(error)
    try:
        copy.require_atom()
    except LayoutError as error:
        _say(page, str(error), alarming=True)
        _draw_tile(page, copy, sides, _room(page), works=False)
        return
    for space, problem in problems.items():
        _say(page, problem or _cost(copy, sides[space]), alarming=bool(problem))
    working = [side for side in sides.values() if not side.problem]
    least = height_of([_words(copy, side, _FEWEST_WAVEFRONTS).footprint for side in working])
    _draw_tile(page, copy, sides, _room(page) - least, works=True)
    for side in working:
        wavefronts = int((_room(page) - Footprint("", 0, BANKS, _WORD).height) // _WORD.height)
        draw_packed(page, [_words(copy, side, max(wavefronts, _FEWEST_WAVEFRONTS))])


def _room(page: Page) -> float:
    return TALLEST - _EDGE - page.y


def _cost(copy: Copy, side: Side) -> str:
    requests = side.requests()
    needs = f"{side.space.capitalize()}, strides {text(side.layout.stride)}: warp {copy.settings.warp} needs"
    if side.space == "global":
        sectors = sum(len(each.sectors()) for each in requests)
        wanted = sum(each.wanted_bytes for each in requests) / (sectors * SECTOR)
        share = f"{wanted:.0%} of the bytes moved are wanted"
        return f"{needs} {plural(sectors, 'sector')} in {plural(len(requests), 'load')}. {share}."
    wavefronts, conflicts = np.sum([each.wavefronts() for each in requests], axis=0).tolist()
    clashes = plural(conflicts, "bank conflict") if conflicts else "no bank conflicts"
    return f"{needs} {plural(wavefronts, 'wavefront')} in {plural(len(requests), 'store')}, with {clashes}."


def _draw_tile(page: Page, copy: Copy, sides: dict[str, Side], room: float, works: bool) -> None:
    rows, columns = copy.tiler
    # The inverse of `copy.cells`: for each row and column, the thread and which of its values.
    threads, values = np.divmod(copy.cells.ravel().argsort().reshape(columns, rows).T, copy.cells.shape[1])
    meaning, addresses = copy.settings.colour, threads
    if meaning in SPACES and SPACES[meaning] in sides:
        addresses = sides[SPACES[meaning]].addresses.reshape(columns, rows).T
    elif meaning in SPACES:
        meaning = "thread"
    colouring = Colouring(meaning, Geometry((1, 1, 1), (len(copy.cells), 1, 1)))
    classes = colouring.classes(threads, values, addresses)
    if meaning == "sector":  # The tile's own sectors are numbered from 0, without gaps.
        classes = np.unique(classes).searchsorted(classes)
    remark = MEANINGS[meaning] if meaning != "value" else "Colour is V, which counts a thread's values."
    tile, warp = Tile(threads, values, classes, colouring, None), copy.settings.warp
    choices = [(tile, "")]
    if works:  # Where the first outline would cross the labels, the second takes its place.
        its_cells = np.isin(threads, copy.warp)
        at_first = replace(tile, outlined=its_cells & (values < copy.per_atom))
        choices = [(at_first, f" Outlined: what warp {warp} moves in its first instruction.")]
        choices.append((replace(tile, outlined=its_cells), f" Outlined: all that warp {warp} moves."))
    attempts = ((labelled(each, room - _REMARK), said) for each, said in choices)
    grids, outline = next((attempt for attempt in attempts if attempt[0]), ([], choices[0][1]))
    draw_packed(page, grids or plain(choices[0][0], room - _REMARK))
    remark += outline
    page.paragraph(remark, 8, MUTED)


def _words(copy: Copy, side: Side, most_wavefronts: int) -> ScaledGrid:
    """Who asks for each word of 4 bytes, in the warp's first instruction."""
    request = side.requests()[0]
    if side.space == "global":
        by_sector = request.by_sector().items()
        askers = {divmod(sector * SECTOR_WORDS + word, BANKS): who for (sector, word), who in by_sector}
    else:
        askers = request.by_wavefront()
    rows = total = 1 + max(row for row, _ in askers)
    if side.space == "shared":
        rows = min(total, most_wavefronts)
        askers = {(row, bank): who for (row, bank), who in askers.items() if row < rows}
    fills = np.full((rows, BANKS, 3), IDLE if side.space == "global" else BLANK)
    labels: Labels = {}
    for place, (first, *others) in askers.items():
        fills[place] = SEVERAL if others else palette.ramp(len(copy.cells))[first]
        labels[place] = (f"T{first}+" if others else f"T{first}",)
    if side.space == "shared":
        title, banks = "Banks stored to. Each row is a wavefront", list(map(str, range(BANKS)))
        if rows < total:
            title += f": these are the first {rows} of {total}"
        return ScaledGrid(title, _WORD, fills, np.ones((rows, BANKS), bool), (), banks, labels)
    sectors = np.arange(rows * BANKS).reshape(rows, BANKS) // SECTOR_WORDS
    present = sectors < len(request.sectors())
    title = "Sectors loaded, of 8 words each. A grey word is moved for nothing"
    return ScaledGrid(title, _WORD, fills, present, labels=labels, regions=np.where(present, 1 + sectors, 0))
