"""A reset, a restart and a terminal: none may cost a student their work or their place."""

from tests.clones import sources
from tests.support import run_module, thorough
from warpwise.course import stubs
from warpwise.course.catalog import find
from warpwise.viz.widgets.reopening import ADVICE
from warpwise.workspace import progress

CHAPTER = "book/1_threads.ipynb"
UNSAVED = "out[i] = a[i] + 10  # not saved yet"


def save(student):
    tab = student.page.locator(".lm-TabBar-tab.jp-mod-current")
    student.expect(tab).to_contain_class("jp-mod-dirty")
    student.page.keyboard.press("Control+s")
    student.expect(tab).not_to_contain_class("jp-mod-dirty")
    student.expect(student.page.locator(".jp-Dialog")).to_have_count(0)


def solve_the_example(student, course):
    example = student.cell("def map_kernel")
    student.retype(example, "a[i] + 1", "out[i] = a[i] + 10")
    student.retype(example, "record=False", "check(1, map_kernel)")  # as release 1 had it
    student.expect(student.run(example)).to_contain_text("✓ 01 map")
    assert progress.read(course) == {}


def reset_with_work_unsaved(student, course):
    answer = student.cell("def map_kernel")  # before the chapter's first cell has run
    student.retype(answer, "Your code here", UNSAVED)
    student.expect(student.run(answer)).to_contain_text("✓ 01 map")
    assert progress.read(course) == {"map": "solved"}
    before = (course / CHAPTER).read_bytes()
    result = run_module("warpwise", "reset", 3, cwd=course)
    assert result.returncode == 2 and (course / CHAPTER).read_bytes() == before
    cell = student.cell("hint(3, 0)")
    student.retype(cell, "hint(3, 0)", result.stderr.splitlines()[-1].strip())
    cell = student.cell("warpwise.reset(3)")
    student.expect(student.run(cell)).to_contain_text("new cell below")
    student.photograph(cell, "reset")


def use_the_terminal(student):
    student.page.keyboard.press("Control+Shift+L")
    student.page.locator(".jp-LauncherCard", has_text="Terminal").click()
    student.page.locator(".xterm-screen").click()


@thorough
def test_nothing_is_lost_to_a_reset_or_a_restart(student, lab, course):
    with lab() as address:
        student.open(address("book/0_welcome.ipynb"))
        solve_the_example(student, course)
        student.open(address(CHAPTER))
        reset_with_work_unsaved(student, course)
        student.run(student.cell("import numpy"))
        output = student.run(student.cell("def mark_even"))
        student.see(output)
        student.expect(output.get_by_text(ADVICE)).to_be_hidden()
        save(student)
    assert UNSAVED in "".join(sources(course / CHAPTER))
    assert sources(course / CHAPTER).count(stubs.stub_cell(find(3))) == 2

    with lab() as address:
        student.open(address(CHAPTER))
        stepper = student.cell("def mark_even")
        student.expect(stepper.get_by_text("model not found")).to_be_attached()
        student.expect(stepper.get_by_text("model not found")).to_be_hidden()
        student.expect(stepper.get_by_text(ADVICE)).to_be_visible()
        student.expect(stepper.locator("img:visible")).to_have_count(1)
        student.choose_theme("dark")
        student.expect(stepper.locator("img:visible")).not_to_have_css("filter", "none")
        student.photograph(stepper, "reopened")
        student.run(student.cell("import numpy"))
        student.see(student.run(stepper))

        student.page.get_by_role("link", name="solution").nth(2).click()
        solved = student.page.locator(".jp-NotebookPanel", has_text="assert check(3, guard_kernel)")
        student.expect(solved.get_by_role("heading", name="03 guard")).to_be_in_viewport()


@thorough
def test_the_labs_terminal_finds_warpwise(student, lab):
    printed = []

    def listen(socket):
        socket.on("framereceived", lambda frame: "terminals" in socket.url and printed.append(str(frame)))

    student.page.on("websocket", listen)
    with lab() as address:
        student.open(address(CHAPTER))
        use_the_terminal(student)
        student.page.keyboard.type("warpwise hint 1; echo status=$?.\n")
        student.wait_until(lambda: "status=0." in "".join(printed) or "status=127." in "".join(printed))
    assert "Hint 1 of 3" in "".join(printed)
