"""Pictures as the browser shows them: in both themes, and on a laptop's screen."""

import colorsys
import io

import nbformat
import numpy as np
from PIL import Image

from tests.clones import notebook_of
from tests.support import thorough
from warpwise.viz.painter.page import WIDTH

SET_UP = """\
from numpy import float32
from warpwise import show
from warpwise.layout import Layout, make_tiled_copy, universal_copy

def playground(threads, values):
    show(make_tiled_copy(universal_copy(128, float32), threads, values), view="playground")"""
OURS = {
    "goal": "show(6)",
    "steps": 'show(12, view="steps", step=3)',
    "copy": "playground(Layout((4, 8), (8, 1)), Layout((1, 4)))",
    "value": "Layout((4, 8), (16, 1))",
}
NOT_OURS = """\
import io, IPython, matplotlib.figure
file = io.BytesIO()
matplotlib.figure.Figure((2, 1)).savefig(file)
IPython.display.Image(file.getvalue())"""


def write_notebook(course, *sources):
    notebook = notebook_of(*sources)
    notebook.metadata.kernelspec = nbformat.read(course / "book/1_threads.ipynb", 4).metadata.kernelspec
    nbformat.write(notebook, course / "pictures.ipynb")


def on_screen(student, source):
    """The pixels of a cell's picture in a screenshot, as rows of red, green and blue from 0 to 1."""
    image = student.cell(source).locator(".jp-OutputArea img:visible")
    image.evaluate("image => image.decode()")
    return np.array(Image.open(io.BytesIO(image.screenshot())).convert("RGB")).reshape(-1, 3) / 255


def luminance(colours):
    """As WCAG 2 defines it."""
    linear = np.where(colours <= 0.04045, colours / 12.92, ((colours + 0.055) / 1.055) ** 2.4)
    return linear @ (0.2126, 0.7152, 0.0722)


def assert_dark_with_the_same_hues(light, dark):
    assert np.median(luminance(light)) > 0.9 and np.median(luminance(dark)) < 0.02
    text = np.median(luminance(dark[light.max(axis=1) < 0.2]))
    assert (text + 0.05) / (np.median(luminance(dark)) + 0.05) > 7  # WCAG's strictest contrast for text
    colours, firsts, counts = np.unique(light, axis=0, return_index=True, return_counts=True)
    fills = firsts[(counts > 200) & (np.ptp(colours, axis=1) > 0.15) & (luminance(colours) > 0.3)]
    assert len(fills)
    for before, after in zip(light[fills], dark[fills], strict=True):
        turn = colorsys.rgb_to_hsv(*after)[0] - colorsys.rgb_to_hsv(*before)[0]
        assert 360 * abs(turn - round(turn)) < 25 and np.ptp(after) > 0.12, (before, after)
        assert (text + 0.05) / (luminance(after) + 0.05) > 3, (before, after)


@thorough
def test_pictures_follow_the_theme_without_running_again(student, lab, course):
    write_notebook(course, SET_UP, *OURS.values(), NOT_OURS)
    with lab() as address:
        student.open(address("pictures.ipynb"))
        student.run(student.cell("def playground"))
        for source in *OURS.values(), "savefig":
            student.expect(student.run(student.cell(source)).locator("img:visible")).to_have_count(1)
        light = {source: on_screen(student, source) for source in OURS.values()}
        student.choose_theme("dark")
        for source in OURS.values():
            assert_dark_with_the_same_hues(light[source], on_screen(student, source))
        assert np.median(on_screen(student, "savefig")) == 1
        student.choose_theme("light")
        for name, source in OURS.items():
            assert np.median(luminance(on_screen(student, source))) > 0.9
            student.photograph(student.cell(source), name)


STEPS = """\
import runpy
from warpwise import show
from warpwise.course.catalog import find

def steps(number, **options):
    entry = find(number)
    show(number, runpy.run_path(str(entry.solution_path))[entry.kernel_name], view="steps", **options)"""
WRONG_MATMUL = """\
from numba import cuda

@cuda.jit
def matmul_kernel(out, a, b):
    col, row = cuda.grid(2)
    if row < out.shape[0] and col < out.shape[1]:
        out[row, col] = a[row, 0] * b[0, col]

show(16, matmul_kernel, view="steps", cell="out[1, 2]");"""


def assert_all_in_sight(student, output):
    """Scrolled to the top of the notebook, the controls and the picture end above its bottom."""
    assert "Error" not in output.inner_text()
    student.see(output)
    controls = output.locator(".warpwise-live")
    box, window = controls.bounding_box(), student.page.locator(".jp-WindowedPanel-outer").bounding_box()
    picture = output.locator("img.widget-image").bounding_box()
    assert box["height"] <= window["height"] and picture["width"] > 900
    controls.evaluate("element => element.scrollIntoView()")
    student.expect(controls).to_be_in_viewport(ratio=0.995)


@thorough
def test_the_controls_and_the_whole_picture_fit_a_laptops_screen(student, lab, course):
    calls = [f"steps({number})" for number in (9, 12, 15, 16, 20, 21, 22, 23, 24, 26, 28, 36, 39, 46, 49)]
    calls.append("playground(Layout((32, 8), (8, 1)), Layout((1, 8)))")
    calls.append("playground(Layout((32, 1)), Layout((1, 32)))")
    write_notebook(course, f"{SET_UP}\n{STEPS}", *calls, WRONG_MATMUL)
    with lab() as address:
        student.open(address("pictures.ipynb"))
        student.run(student.cell("def playground"))
        for call in *calls, "def matmul_kernel":
            assert_all_in_sight(student, student.run(student.cell(call)))
        student.photograph(student.cell("def matmul_kernel").locator(".warpwise-live"), "wrong-matmul")
        student.photograph(student.cell(calls[-2]).locator(".warpwise-live"), "wide-playground")

        output = student.cell("steps(16)").locator(".jp-OutputArea")
        first = student.see(output)
        student.photograph(output, "matmul")
        output.get_by_label("Case").select_option(index=2)
        student.see(output, unlike=[first])
        assert_all_in_sight(student, output)
        output.get_by_role("slider").press("End")
        student.photograph(output, "matmul-case-3")
        output.get_by_label("Case").select_option(index=0)
        student.see(output, like=first)

        student.page.keyboard.press("Control+b")  # Without the file browser, pictures have their full size.
        student.wait_until(lambda: output.locator("img.widget-image").bounding_box()["width"] == WIDTH)
        for call in *calls, "def matmul_kernel":
            assert_all_in_sight(student, student.cell(call).locator(".jp-OutputArea"))
