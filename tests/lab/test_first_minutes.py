"""A student's first minutes in JupyterLab."""

from urllib.parse import urlsplit

import nbformat

from tests.clones import notebook_of

PLAYGROUND = """\
from numpy import float32
from warpwise import show
from warpwise.layout import Layout, make_tiled_copy, universal_copy

show(make_tiled_copy(universal_copy(128, float32), Layout((4, 8), (8, 1)), Layout((1, 4))),
view="playground")"""


def solve_the_first_puzzle(student):
    student.run(student.cell("import check"))
    answer = student.cell("def map_kernel")
    student.retype(answer, "Your code here", "out[i] = a[i] + 1")
    student.expect(student.run(answer)).to_contain_text("✗ 01 map")
    student.retype(answer, "out[i] = a[i] + 1", "out[i] = a[i] + 10")
    student.expect(student.run(answer)).to_contain_text("✓ 01 map")


def step_through_a_kernel(student):
    output = student.run(student.cell("def mark_even"))
    step = output.locator(".widget-slider .widget-readout")
    pictures = [student.see(output)]
    student.expect(output.locator("img:visible")).to_have_count(1)
    for number in range(1, 5):
        output.get_by_role("button", name="Forward").click()
        student.expect(step).to_have_text(str(number))
        pictures.append(student.see(output, unlike=pictures))
    output.get_by_role("slider").press("Home")
    student.see(output, like=pictures[0])
    output.get_by_role("slider").press("ArrowRight")
    student.see(output, like=pictures[1])
    output.locator(".widget-play button").first.click()
    student.expect(step).to_have_text("4")
    student.see(output, like=pictures[4])
    output.get_by_role("button", name="Back").click()
    student.see(output, like=pictures[3])
    output.get_by_label("Cell").fill("<b>out</b>")
    output.get_by_label("Cell").press("Enter")
    student.expect(output).to_contain_text("not '<b>out</b>'")
    student.see(output, like=pictures[3])
    output.get_by_label("Cell").fill("")
    output.get_by_label("Cell").press("Enter")
    student.expect(output).not_to_contain_text("✗")
    student.expect(step).to_have_text("3")
    student.see(output, like=pictures[3])
    student.photograph(output, "stepper")


def use_the_playground(student):
    output = student.run(student.cell("playground"))
    threads, start = output.get_by_label("Threads"), student.see(output)
    student.photograph(output, "playground")
    output.get_by_role("slider").first.press("ArrowRight")
    student.expect(threads).to_have_value("(8,8):(8,1)")
    taller = student.see(output, unlike=[start])
    threads.fill("(4,8):(4,1)")
    threads.press("Enter")
    student.see(output, unlike=[start, taller])
    threads.fill("(4,8):(8,1)")
    threads.press("Enter")
    student.see(output, like=start)


def test_a_student_solves_steps_and_plays_with_nothing_from_the_network(student, lab, course):
    notebook, addresses = notebook_of(PLAYGROUND), []
    notebook.metadata.kernelspec = nbformat.read(course / "book/1_threads.ipynb", 4).metadata.kernelspec
    nbformat.write(notebook, course / "playground.ipynb")
    student.page.context.on("request", lambda request: addresses.append(request.url))
    student.page.on("websocket", lambda socket: addresses.append(socket.url))
    with lab() as address:
        student.open(address("book/1_threads.ipynb"))
        solve_the_first_puzzle(student)
        step_through_a_kernel(student)
        student.open(address("playground.ipynb"))
        use_the_playground(student)
    hosts = {urlsplit(each).hostname for each in addresses if not each.startswith(("data:", "blob:"))}
    assert hosts == {"127.0.0.1"}
