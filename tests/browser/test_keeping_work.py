import json
import string
import zipfile

import pytest
from playwright.sync_api import expect

from tests.clones import MAP
from warpwise.site.tasks import task_named
from warpwise.workspace import progress

KEY = "warpwise:puzzles/01_map/kernel.py"
VERSION_1 = {
    "version": 1,
    "text": "mine",
    "status": "solved",
    "since": "2026-12-25T14:40:00+00:00",
    "time": "2026-12-26T09:00:00+00:00",
    "earlier": [{"text": "older", "time": "2026-12-24T10:00:00+00:00"}],
}


@pytest.fixture
def reader(new_reader):
    return new_reader(with_checker=False).open()


def store(reader, text):
    """Unseen by this tab, which is told only of what others store."""
    reader.page.evaluate("([key, text]) => localStorage.setItem(key, text)", [KEY, text])


def stored(reader):
    return reader.page.evaluate("key => localStorage.getItem(key)", KEY)


def earlier(reader):
    return [each["text"] for each in json.loads(stored(reader))["earlier"]]


def test_version_1_opens_whole_and_downloads_as_a_copy_of_the_course_has_it(reader, tmp_path):
    store(reader, json.dumps(VERSION_1))
    reader.page.reload()
    puzzle = reader.puzzle("map")
    puzzle.expect_text("mine")
    puzzle.locator.get_by_label("Earlier versions").select_option(index=1)
    puzzle.press("Restore")
    puzzle.expect_text("older")
    assert earlier(reader) == ["older", "mine"]
    zipfile.ZipFile(reader.download(reader.menu, tmp_path)).extractall(tmp_path)
    assert progress.FILE.read(tmp_path) == {"map": {"status": "solved", "time": VERSION_1["since"]}}


def test_two_tabs_follow_each_other(reader):
    other = reader.in_another_tab().open("1_threads")
    reader.puzzle("map").write("first")
    other.puzzle("zip").write("another puzzle")
    other.puzzle("map").expect_text("first")
    other.puzzle("map").write("second")
    reader.puzzle("map").expect_text("second")
    reader.puzzle("map").editor.press("Control+z")
    assert earlier(reader) == ["first", "second"]
    reader.open("1_threads").puzzle("zip").expect_text("another puzzle")


def test_what_a_tab_has_not_seen_is_kept_when_it_saves(reader):
    store(reader, json.dumps(VERSION_1))
    reader.puzzle("map").write("from a tab that was asleep")
    assert earlier(reader) == ["older", "mine"]


def test_every_character_can_be_typed(reader):
    typed = "".join(sorted(set(string.printable) - set(string.whitespace) - set("\"'([{")))
    reader.puzzle("map").write("# ")
    reader.page.keyboard.type(typed)
    assert json.loads(stored(reader))["text"] == f"# {typed}"


def test_a_file_that_is_named_for_a_puzzle_answers_no_other(reader, tmp_path):
    for name, loaded in ("02_zip (1).py", "02 zip"), ("both.py", "01 map, 02 zip"):
        (tmp_path / name).write_text(f"{MAP}def zip_kernel(): pass")
        assert reader.load(tmp_path / name).startswith(f"Loaded {loaded} from")


def test_a_reset_keeps_the_answer(reader):
    puzzle = reader.puzzle("map")
    puzzle.write("mine")
    puzzle.press("Reset")
    puzzle.expect_text(task_named("map").code(solved=False).rstrip())
    assert earlier(reader) == ["mine"]


def test_a_damaged_record_is_kept_and_a_newer_one_is_left_alone(reader):
    store(reader, '{"version": 1, "text": "cut sh')
    reader.puzzle("map").write("new")
    assert earlier(reader) == ['{"version": 1, "text": "cut sh']
    store(reader, newer := '{"version": 2, "words": "mine"}')
    reader.puzzle("map").write("newer")
    expect(reader.page.get_by_role("alert")).to_contain_text("A newer edition")
    assert stored(reader) == newer


def test_a_full_storage_is_reported_and_the_work_is_saved_once_there_is_room(reader):
    fill = """() => { for (let size = 1 << 23; size; size >>= 1)
        try { localStorage.setItem("ballast" + size, "x".repeat(size)) } catch {} }"""
    reader.page.evaluate(fill)
    reader.puzzle("map").write("mine")
    expect(reader.page.get_by_role("alert")).to_contain_text("storage is full")
    reader.page.evaluate("localStorage.clear()")
    reader.example("def reverse").write("something else")
    expect(reader.page.get_by_role("alert")).to_be_hidden()
    assert json.loads(stored(reader))["text"] == "mine"


def test_with_the_storage_off_it_says_so_and_the_work_still_downloads(new_reader, tmp_path):
    reader = new_reader(with_checker=False)
    refusal = "{ get() { throw new DOMException('denied', 'SecurityError') } }"
    reader.page.add_init_script(f"Object.defineProperty(window, 'localStorage', {refusal})")
    expect(reader.open().page.get_by_role("alert")).to_contain_text("storage is turned off")
    reader.puzzle("map").write("mine")
    assert (
        zipfile.ZipFile(reader.download(reader.menu, tmp_path)).read("puzzles/01_map/kernel.py") == b"mine\n"
    )


def test_files_load_as_people_save_them_and_replace_nothing_unkept(reader, tmp_path):
    reader.puzzle("map").write("mine")
    (script := tmp_path / "kernel (1).PY").write_bytes(MAP.replace("\n", "\r\n").encode("utf-8-sig"))
    assert reader.load(script).startswith("Loaded 01 map from")
    reader.puzzle("map").expect_text(MAP.rstrip())
    with zipfile.ZipFile(repacked := tmp_path / "repacked.zip", "w") as archive:
        archive.writestr("my answers/puzzles/01_map/kernel.py", "from a zip\n")
        archive.writestr("__MACOSX/my answers/puzzles/01_map/._kernel.py", b"\xff")
    assert reader.load(repacked).startswith("Loaded 01 map from")
    assert earlier(reader) == ["mine", MAP.rstrip()]

    with zipfile.ZipFile(tmp_path / "newer.zip", "w") as archive:
        archive.writestr("puzzles/01_map/kernel.py", "not loaded")
        archive.writestr(".warpwise/progress.json", '{"version": 2}')
    for name, content, reason in [
        ("newer.zip", None, "newer Warpwise"),
        ("cut.zip", repacked.read_bytes()[:40], "invalid zip"),
        ("wide.py", MAP.encode("utf-16"), "not UTF-8"),
        ("other.py", b"x = 1", "defines no puzzle's kernel"),
        ("huge.py", b"#" * 2_000_000, "larger than 1 MB"),
        ("<b>1_threads.ipynb", b"{}", "only .py and .zip"),
    ]:
        if content:
            (tmp_path / name).write_bytes(content)
        said = reader.load(tmp_path / name)
        assert said.startswith(f"Nothing was loaded from {name}") and reason in said
    reader.puzzle("map").expect_text("from a zip")
