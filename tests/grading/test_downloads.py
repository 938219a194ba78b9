"""Whose each file is. No answer is run here."""

import itertools
import os
import zipfile

import pytest

from benchmarks import grading
from tests.clones import MAP
from tests.grading.downloads import APPLE_DOUBLE, GUARD, notebook, write, zipped
from warpwise.course.catalog import entries, find
from warpwise.diagnostics.errors import CourseError
from warpwise.grading import archives
from warpwise.grading.archives import Allowance, BadArchive, Unpacker
from warpwise.grading.downloads import Download
from warpwise.grading.platforms import Layout

ONE, TWO = "Student One_101_assignsubmission_file_", "Student Two_102_assignsubmission_file_"
MOODLE = {f"{ONE}/a.py": MAP, f"{TWO}/b.py": MAP}


@pytest.fixture(params=["folder", "zip"])
def divide(request, tmp_path):
    """Gives the submissions by name, and the notes."""
    numbers = itertools.count()

    def divide(files, layout=Layout.AUTO, name="class"):
        home = tmp_path / str(next(numbers))
        (home / "scratch").mkdir(parents=True)
        if request.param == "zip":
            path = write({f"{name}.zip": zipped(files)}, home) / f"{name}.zip"
        else:
            path = write(files, home / name)
        before = set(path.rglob("*"))
        download = Download(path, [find(1), find(3)], Unpacker(home / "scratch"))
        found = download.submissions(layout)
        assert set(path.rglob("*")) == before
        return {each.name: each for each in found}, " ".join(download.notes)

    return divide


def inside(folder, files):
    return {f"{folder}/{name}": data for name, data in files.items()}


def who(found):
    return sorted((each.student.name, each.student.id, len(each.files)) for each in found.values())


@pytest.mark.parametrize(
    ("files", "students"),
    [
        (MOODLE, [("Student One", "101", 1), ("Student Two", "102", 1)]),
        ({f"{ONE}/a.py": MAP}, [("Student One", "101", 1)]),
        (
            {f"{ONE}a.py": MAP, f"{ONE}b_2.py": GUARD, f"{TWO}a.py": MAP},
            [("Student One", "101", 2), ("Student Two", "102", 1)],
        ),
        (
            {f"{ONE[:-1]}/a.py": MAP, "Student One_101_assignsubmission_onlinetext/onlinetext.html": "Hello"},
            [("Student One", "101", 1)],
        ),
        (
            {f"Same Name_{key}_assignsubmission_file_/a.py": MAP for key in (1, 2)},
            [("Same Name", "1", 1), ("Same Name", "2", 1)],
        ),
        ({". Dot_7_assignsubmission_file_/a.py": MAP}, [(". Dot", "7", 1)]),
        ({"one_11_9001_a.zip": zipped({"a.py": MAP}), "one_11_9001_a/a.py": MAP}, [("one", "11", 2)]),
        (
            {
                "team_1_4821_912301_a.py": MAP,
                "team_1_4821_912302_a (1).py": MAP,
                "red_1_LATE_4822_912303_a.py": MAP,
            },
            [("team_1", "4821", 2), ("red_1", "4822", 1)],
        ),
        ({"one_11_9001_a.py": MAP, "one_11_9001_a 2.py": MAP}, [("one", "11", 2)]),
        ({"Default group_assignsubmission_file_/a.py": MAP}, [("Default group", None, 1)]),
        (
            {"one_11_9001_map.py": MAP, "one_11_9002_1_threads.ipynb": "", "two_12_9003_2_500_x.py": MAP},
            [("one", "11", 2), ("two", "12", 1)],
        ),
        (
            {"zoë_LATE_11_9001_a.py": MAP, "van_two--b_late_12_9002_a.py": MAP, "three_13_text.html": ""},
            [("three", "13", 1), ("van_two--b", "12", 1), ("zoë", "11", 1)],
        ),
        (
            {"anon_a1B2c_9001_1_200_a.py": MAP, "LATE_anon_12345_9002_a.py": MAP},
            [(None, "anon_12345", 1), (None, "anon_a1B2c", 1)],
        ),
        (
            inside("hw-1-submissions", {"hw-1-one-a/a.py": MAP, "hw-1-one-b/a.py": MAP}),
            [("one-a", "one-a", 1), ("one-b", "one-b", 1)],
        ),
        (inside("hw-1-submissions", {"hw-1-one/a.py": MAP}), [("one", "one", 1)]),
    ],
)
@pytest.mark.parametrize("wrapper", ["none", "folders", "zip"])
def test_a_platforms_names_give_each_student_one_row_and_their_id(divide, files, students, wrapper):
    wrapped = {
        "none": files,
        "folders": inside("outer/inner", files) | {"__MACOSX/outer/._inner": APPLE_DOUBLE, ".DS_Store": ""},
        "zip": {"download.zip": zipped(files)},
    }
    found, notes = divide(wrapped[wrapper])
    assert (sorted(who(found), key=str), notes) == (sorted(students, key=str), "")


def test_canvas_says_who_is_late(divide):
    found, _ = divide({"one_LATE_11_9001_a.py": MAP, "two_12_9002_LATE_a.py": MAP})
    assert {name: each.is_late for name, each in found.items()} == {"one_11": True, "two_12": False}


@pytest.mark.parametrize(
    "names",
    [("lab_1_2027_one.py", "lab_1_2027_two.py"), ("one_1_2026_a.py", "two_1_2027_a.py")],
)
def test_numbers_in_ordinary_names_do_not_merge_students(divide, names):
    found, notes = divide(dict.fromkeys(names, MAP))
    assert tuple(found) == names and "look like Canvas's" in notes


def test_names_that_would_make_a_whole_class_one_student_of_canvass_are_doubted(divide):
    files = {"hw_1_20270101_one.py": MAP, "hw_1_20270102_two.py": MAP}
    with pytest.raises(CourseError, match="as if Canvas had them all from hw"):
        divide(files)
    assert list(divide(files, Layout.PLAIN)[0]) == list(files)
    assert "--layout plain" in divide(files | {"hw_1_20270102_two.py": GUARD})[1]


@pytest.mark.parametrize(
    "names",
    [
        ["one/hw_1_20270101_a.py", "one/hw_3_20270102_b.py"],
        ["one-submissions/one-a/a.py", "one-submissions/one-b/b.py"],
    ],
)
def test_a_students_own_files_may_be_named_like_a_platforms(divide, names):
    found, _ = divide(dict(zip(names, [MAP, GUARD])) | {"two.py": MAP})
    assert [len(each.files) for each in found.values()] == [2, 1]


def test_a_moodle_folder_inside_another_students_is_refused(divide):
    with pytest.raises(CourseError, match=f"{TWO} lies inside {ONE}"):
        divide({f"{ONE}/a.py": MAP, f"{ONE}/{TWO}/a.py": MAP})


@pytest.mark.parametrize(
    ("files", "note"),
    [
        ({"one.py": MAP, "one.zip": zipped({"a.py": MAP})}, "one has 2 rows"),
        ({"one/warpwise.toml": "", "two.py": MAP}, "copies of another course"),
    ],
)
def test_other_signs_of_a_mistake_are_pointed_out(divide, files, note):
    assert note in divide(files)[1]


def test_an_entry_that_the_platform_has_not_named_gets_a_row_and_a_note(divide):
    found, notes = divide(MOODLE | {"by email.py": MAP})
    assert list(found) == [ONE, TWO, "by email.py"] and "by email.py" in notes


@pytest.mark.parametrize(
    "students",
    [
        ["one/a.py", "two/a.py"],
        ["one.py", "three.py", "two.py"],
        ["one/1_threads.ipynb", "two/1_threads.ipynb"],
    ],
)
def test_a_wrapper_around_a_plain_class_is_entered_with_a_note(divide, students):
    files = {name: notebook(MAP) if name.endswith("ipynb") else MAP for name in students}
    found, notes = divide(inside("outer/handins", files) | {"README.txt": ""})
    assert list(found) == ["README.txt", *(name.partition("/")[0] for name in students)]
    assert "handins is taken for the class" in notes


@pytest.mark.parametrize(
    "names",
    [["kernel.py", "1_threads.py"], ["puzzles/01_map/kernel.py", "old/a.py", "older/a.py"], ["work/a.py"]],
)
def test_a_class_of_one_is_not_taken_for_a_wrapper(divide, names):
    found, notes = divide(inside("one", dict.fromkeys(names, MAP)))
    assert (list(found), len(found["one"].files), notes) == (["one"], len(names), "")


def test_two_files_that_may_be_two_students_are_refused_until_the_layout_is_given(divide):
    files = {"handins/first.py": MAP, "handins/second.py": MAP}
    with pytest.raises(CourseError, match="handins may be a class or one student"):
        divide(files)
    assert list(divide(files, Layout.PLAIN)[0]) == ["handins"]


@pytest.mark.parametrize(
    "files",
    [
        {"group/one.py": MAP, "group/two.py": GUARD},
        {"group/one.py": MAP, "group/two.py": MAP, "three.py": MAP},
        {"group/one/a.py": MAP, "group/two/a.py": MAP, "three.py": MAP},
    ],
)
def test_a_submission_that_may_be_several_is_warned_of(divide, files):
    found, notes = divide(files)
    assert "group" in found and "group is graded as one student's work" in notes


def test_downloads_of_two_groups_are_joined_unless_a_student_is_in_both(divide):
    others = {f"Student {key}_{key}_assignsubmission_file_/a.py": MAP for key in (3, 4)}
    assert len(divide({"a.zip": zipped(MOODLE), "b.zip": zipped(others)})[0]) == 4
    late = zipped({f"{ONE}/a.py": MAP})
    for files in {"a.zip": zipped(MOODLE), "late.zip": late}, {"a.zip": zipped(MOODLE), **MOODLE}:
        with pytest.raises(CourseError, match=f"{ONE} is there twice"):
            divide(files)


def test_one_students_download_from_the_web_book_is_no_class(divide):
    files = {"puzzles/01_map/kernel.py": MAP, "exercises/warp_pair.py": ""}
    with pytest.raises(CourseError, match="--layout single"):
        divide(files)
    (submission,) = divide(files, Layout.SINGLE)[0].values()
    assert len(submission.files) == 2


def files_in(divide, files):
    """Of a student who is not the only one."""
    found, _ = divide(inside("one", files) | {"two.py": MAP})
    return {file.name.removeprefix("one/"): file.problem for file in found["one"].files}


def test_litter_and_environments_are_passed_over_in_folders_and_zips(divide):
    files = {"a.py": MAP, "a.backup1.py": MAP, ".ipynb_checkpoints/a.py": MAP, "report.pdf": ""}
    files |= {"env/pyvenv.cfg": "", "env/lib/b.py": MAP, "conda/conda-meta/history": "", "conda/c.py": MAP}
    assert files_in(divide, files | {"x.ZIP": zipped(files)}) == {"a.py": None, "x.ZIP/a.py": None}


def nested(depth):
    return {"z.zip": zipped(nested(depth - 1))} if depth else {"a.py": MAP}


def locked(content):
    """With the flag of encryption set, in the directory at its end."""
    at = content.rindex(b"PK\1\2") + 8
    return content[:at] + bytes([content[at] | 1]) + content[at + 1 :]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"x.zip": zipped({"a.py": MAP})[:40]}, "one/x.zip is damaged"),
        ({"x.zip": b""}, "one/x.zip is damaged"),
        ({"x.zip": locked(zipped({"a.py": MAP}))}, "one/x.zip/a.py is locked"),
        ({"x.zip": zipped({"a.py": MAP}).replace(zipped({"a.py": MAP})[40:44], b"oops")}, "a.py is damaged"),
        ({"x.zip": zipped({"a.py": bytes(2 << 20)})}, "the limit for such a file is 1,048,576"),
        ({"x.zip": zipped({"a" * 300 + ".py": MAP})}, "cannot be unpacked"),
        ({"x.tar.gz": b""}, "only a .zip"),
        ({"answers.py.txt": MAP}, "one/answers.py.txt is not a .py file"),
        (nested(6), "more than the limit of 4 other zips"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_has_its_reason(divide, files, cause):
    (problem,) = files_in(divide, files).values()
    assert cause in problem


def test_zips_are_unpacked_as_deep_as_the_limit(divide):
    assert files_in(divide, nested(5)) == {"z.zip/" * 5 + "a.py": None}


@pytest.fixture
def unpack(tmp_path):
    def unpack(content, allowance=None):
        write({"a.zip": content, "inner/scratch/.keep": ""}, tmp_path)
        return Unpacker(tmp_path / "inner/scratch").unpacked(tmp_path / "a.zip", allowance)

    return unpack


def test_no_name_leads_out_of_the_archives_folder(unpack, tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    names = ["../../up.py", f"{tmp_path}/absolute.py", "C:\\..\\..\\drive.py", "week\\back.py", link]
    folder = unpack(zipped(dict.fromkeys(names, "..")))
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path.name not in ("a.zip", ".keep")]
    assert len(files) == len(names) and (folder / "week/back.py").exists()
    assert all(path.is_relative_to(folder) and not path.is_symlink() for path in files)


@pytest.mark.parametrize(
    ("allowance", "cause"),
    [(Allowance(most_bytes=1 << 20), "limit of 1 MB"), (Allowance(most_files=2), "limit of 2 files")],
)
def test_an_archive_beyond_its_allowance_is_not_unpacked_at_all(unpack, tmp_path, allowance, cause):
    with pytest.raises(BadArchive, match=cause):
        unpack(zipped({f"{number}.bin": bytes(1 << 19) for number in range(3)}), allowance)
    assert os.listdir(tmp_path / "inner/scratch") == [".keep"]


def test_a_huge_file_of_another_kind_is_passed_over(unpack, monkeypatch):
    monkeypatch.setattr(archives, "LARGEST_OTHER_FILE", 1000)
    folder = unpack(zipped({"film.mp4": bytes(5000), "a.py": MAP}), Allowance(most_bytes=2000))
    assert [(folder / name).stat().st_size for name in ("film.mp4", "a.py")] == [0, len(MAP)]


@pytest.mark.parametrize("layout", grading.LAYOUTS)
def test_the_benchmarks_class_has_a_row_for_each_student(tmp_path, layout):
    download, deserved = grading.write_class(tmp_path, 2 * len(grading.KINDS), entries()[:3], layout)
    (tmp_path / "scratch").mkdir()
    divided = Download(download, entries()[:3], Unpacker(tmp_path / "scratch"))
    found = divided.submissions(Layout.AUTO)
    assert sorted(each.student.id or each.name for each in found) == sorted(deserved)
    assert all(each.files for each in found) and divided.notes == []
