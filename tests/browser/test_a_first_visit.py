import json
import zipfile

from playwright.sync_api import expect

from tests.browser.reader import PlainHost
from tests.support import python

MOST_BYTES = 25_000_000


def test_a_new_user_reads_fails_takes_a_hint_passes_reloads_and_downloads(new_reader, tmp_path):
    before = PlainHost.bytes_sent
    reader = new_reader().open()
    page, puzzle = reader.page, reader.puzzle("map")
    expect(page.get_by_role("progressbar", name="Loading the checker")).to_be_visible()
    expect(page.get_by_alt_text("01 map: the goal")).to_be_visible()
    assert "unsolved" in puzzle.press("Check")
    assert PlainHost.bytes_sent - before < MOST_BYTES

    # By keyboard alone, and with the indentation that the editor gives.
    puzzle.editor.press("Control+End")
    page.keyboard.type("\nout[i] = a[i] + 1")
    page.keyboard.press("Shift+Enter")
    assert puzzle.wait().startswith("✗ 01 map: out[0] is 9, but should be 18")
    expect(puzzle.output).to_contain_text("Simulated in your browser, and not compiled")
    expect(puzzle.locator.locator(".ww-fault")).to_have_text("    out[i] = a[i] + 1")
    assert "out[0] is 9, but should be 18" in puzzle.drawn()

    hint = page.locator("details", has_text="Hint 1 of 3")
    expect(hint.locator("p")).to_be_hidden()
    hint.locator("summary").press("Enter")
    expect(hint.locator("p")).to_be_visible()

    puzzle.editor.press("Control+End")
    page.keyboard.type("0")
    assert "has changed since" in puzzle.output.evaluate("it => getComputedStyle(it, '::before').content")
    for key in "Escape", "Tab":
        page.keyboard.press(key)
    expect(puzzle.button("Check")).to_be_focused()
    page.keyboard.press("Enter")
    assert puzzle.wait().startswith("✓ 01 map")
    expect(puzzle.locator.locator(".ww-fault")).to_have_count(0)

    page.reload()
    expect(puzzle.editor).to_contain_text("out[i] = a[i] + 10")
    reader.open("1_threads")
    expect(puzzle.editor).to_contain_text("out[i] = a[i] + 10")
    expect(reader.menu).to_contain_text("1 of 63 puzzles solved")
    expect(page.locator("nav [data-status=solved]")).to_have_text("01 map")
    reader.puzzle("zip").write("def zip_kernel(é")

    alone, archive = (reader.download(place, tmp_path) for place in (puzzle.locator, reader.menu))
    page.close()
    assert python("-m", "warpwise", "check", "1", alone).returncode == 0
    zipfile.ZipFile(archive).extractall(tmp_path / "class" / "ada")
    assert python("-m", "warpwise", "grade", "class", "1-3", cwd=tmp_path).returncode == 0
    (grades,) = json.loads((tmp_path / "grades.json").read_bytes())["submissions"]
    assert [each["status"] for each in grades["puzzles"]] == ["passed", "failed", "missing"]

    elsewhere = new_reader(with_checker=False).open("1_threads")
    assert elsewhere.load(archive).startswith("Loaded 01 map, 02 zip")
    elsewhere.puzzle("zip").expect_text("def zip_kernel(é")
    expect(elsewhere.menu).to_contain_text("1 of 63 puzzles solved")
