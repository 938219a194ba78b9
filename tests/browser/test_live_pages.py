import re

from playwright.sync_api import expect

from tests.clones import MAP
from tests.puzzles.answers import edited
from warpwise.site.tasks import task_named

MARKUP = "<img src=x onerror=alert(1)>"


def test_views_the_stepper_the_profile_examples_and_questions(new_reader):
    reader = new_reader().open("2_shared_memory")
    puzzle = reader.puzzle("dot_product")
    racy = edited(12, "cuda.syncthreads()", f"pass  # {MARKUP}")
    assert "race on cache" in puzzle.check(racy)
    assert puzzle.locator.locator(".ww-fault").count() == 2
    usual = puzzle.drawn()
    puzzle.choose("View", "banks")
    assert "bank" in puzzle.drawn() and "bank" not in usual

    puzzle.press("Step through")
    step = int(re.search(r"Step (\d+) of", puzzle.drawn())[1])
    puzzle.press("Back")
    assert f"Step {step - 1} of" in puzzle.drawn() and "&lt;img src=x" in puzzle.drawn()
    puzzle.choose("Thread", "3")
    assert "Thread 3" in puzzle.drawn()
    puzzle.button("Play").click()
    expect(puzzle.locator.get_by_role("slider")).to_have_value(str(step))

    assert puzzle.check(task_named("dot_product").code(solved=True)).startswith("✓")
    puzzle.press("Profile")
    expect(puzzle.locator.locator(".ww-view")).to_contain_text("estimate for an H100")

    example = reader.example('show(12, dot_product_kernel, view="steps")')  # It uses the answer.
    example.press("Run")
    assert "what the kernel did" in example.drawn()
    example.write(f"print({MARKUP!r})\n1 / 0")
    assert example.press("Run") == f"{MARKUP}\n"
    expect(example.locator.locator(".ww-fault")).to_have_text("1 / 0")
    expect(example.picture).to_have_count(0)

    question = reader.example("(a)")
    verdicts = []
    for choice in question.locator.get_by_role("radio").all():
        choice.check()
        expect(question.output).to_be_hidden()
        verdicts.append(question.press("Check")[0])
    assert sorted(verdicts) == ["✓"] + ["✗"] * (len(verdicts) - 1)
    reader.page.reload()
    expect(question.locator.get_by_role("radio").last).to_be_checked()


def test_endless_loops_end_and_stop_stops(new_reader):
    reader = new_reader()
    reader.page.clock.install()  # the page's, not the worker's
    puzzle = reader.open().puzzle("map")
    assert "a loop that is still running" in puzzle.check(f"while True: pass\n{MAP}")
    assert "never" in puzzle.check(MAP + "    while i >= 0:\n        pass\n")

    example = reader.example("def reverse")
    example.write("print('begun')\nwhile True: pass")
    for end, says in [
        (example.button("Stop").click, "Stopped."),
        (lambda: reader.page.clock.fast_forward("02:01"), "still running after 120 seconds"),
    ]:
        example.button("Run").click()
        expect(example.output.and_(reader.page.locator("[aria-busy=false]"))).to_have_text("begun")
        puzzle.write(MAP)  # The page is not frozen.
        end()
        expect(example.output).to_contain_text(says)
    assert puzzle.press("Check").startswith("✓")


def test_a_download_that_fails_is_reported_and_tried_again(new_reader):
    reader = new_reader()
    reader.page.context.route("**/interpreter.bin", lambda route: route.fulfill(status=404))
    puzzle = reader.open().puzzle("map")
    assert re.match("The checker could not be loaded: .*404", puzzle.check(MAP))
    reader.page.context.unroute("**/interpreter.bin")
    assert puzzle.press("Check").startswith("✓")
