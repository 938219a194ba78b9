"""One step of training: values go forward through the layers, and gradients come back."""

from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CACHE, CORES, GLOBAL, Rect, key, link, part
from warpwise.viz.painter.page import Page

_FORWARD = ["layer 1", "layer 2", "the loss"]
_VALUES = ["points", "hidden", "scores"]
_WIDTH, _PITCH, _HEIGHT, _LEFT = 170, 300, 50, 150


def draw() -> Drawing:
    page = Page(
        "Each layer has a forward kernel and a backward one",
        "A gradient has the shape of the array that it belongs to.",
    )
    top = page.y + 12
    for number, (name, given) in enumerate(zip(_FORWARD, _VALUES, strict=True)):
        forward = Rect(_LEFT + number * _PITCH, top, _WIDTH, _HEIGHT)
        backward, update = (forward._replace(top=top + down) for down in (105, 210))
        part(page, forward, GLOBAL, name, "forward")
        part(page, backward, CORES, name, "backward")
        for box, text in (forward, given), (backward, f"{given}_grad" if number else ""):
            ends = [(box.left - (_PITCH - _WIDTH), box.at(0, 0.5)[1]), box.at(0, 0.5)]
            if text:
                start, end = ends if box is forward else ends[::-1]
                link(page, start, end, text)
        link(page, forward.at(0.3, 1), backward.at(0.3, 0), f"{given}, kept")
        if number < len(_FORWARD) - 1:
            weights = f"w{number + 1}"
            part(page, update, CACHE, "update", f"{weights} -= rate * {weights}_grad")
            link(page, backward.at(0.3, 1), update.at(0.3, 0), f"{weights}_grad")
    page.y = top + 210 + _HEIGHT
    key(page, {"forward, left to right": GLOBAL, "backward, right to left": CORES, "descent": CACHE})
    return page.finish()
