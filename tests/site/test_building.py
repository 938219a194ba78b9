"""What a build does before and after its long middle, which `tests/browser` runs."""

import json
import re
import shutil
import sys

import pytest

from warpwise.diagnostics.errors import CourseError
from warpwise.site import building, folder, programs
from warpwise.site.runtime import WEB


def write(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(root.name)
    return root


def listing(root):
    files = (path for path in root.rglob("*") if path.is_file() and path.name != folder.MANIFEST)
    return {path.relative_to(root).as_posix(): path.read_text() for path in files}


def test_a_new_build_replaces_the_old_one_and_nothing_else(tmp_path):
    site = write(tmp_path / "site", ".git/HEAD")
    folder.put_in_place(write(tmp_path / "old", "index.html", "runtime-1/worker.js"), site)
    write(site, "CNAME")
    folder.put_in_place(write(tmp_path / "new", "index.html", "runtime-2/worker.js"), site)
    assert listing(site) == {
        ".git/HEAD": "site",
        "CNAME": "site",
        "index.html": "new",
        "runtime-2/worker.js": "new",
    }
    with pytest.raises(CourseError, match="CNAME is not from an earlier build"):
        folder.put_in_place(write(tmp_path / "clash", "CNAME"), site)
    assert listing(site)["index.html"] == "new"


@pytest.mark.parametrize("manifest", [None, "{", '{"version": 2, "files": ["mine.py"]}'])
def test_a_folder_of_other_files_is_refused(tmp_path, manifest):
    write(tmp_path, "mine.py")
    if manifest:
        (tmp_path / folder.MANIFEST).write_text(manifest)
    with pytest.raises(CourseError, match="name a new or empty folder"):
        folder.earlier_files(tmp_path)


def test_a_manifest_reaches_nothing_outside_the_site(tmp_path):
    site = write(tmp_path / "site", "index.html")
    write(tmp_path, "mine.py")
    (site / folder.MANIFEST).write_text(json.dumps({"version": 1, "files": ["../mine.py", "index.html"]}))
    assert folder.earlier_files(site) == [site / "index.html"]


def test_it_says_all_that_it_lacks_before_it_starts(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    monkeypatch.setitem(sys.modules, "furo", None)
    with pytest.raises(CourseError, match=r"needs pip, Sphinx.*\[site\].*; and Node.js 20"):
        building.build(tmp_path / "site")
    with pytest.raises(CourseError, match="there is no chapter 99"):
        building.build(tmp_path / "site", [99])
    assert not (tmp_path / "site").exists()


def test_a_program_that_fails_is_quoted():
    with pytest.raises(CourseError, match=r"(?s)^fetching has failed.*no network$"):
        programs.run("fetching", sys.executable, "-c", "raise SystemExit('no network')")


def test_every_package_is_pinned_with_a_checksum_and_no_address():
    wheels = [
        line for line in (WEB / "requirements.txt").read_text().splitlines() if not line.startswith("#")
    ]
    assert wheels and all(re.fullmatch(r"\w+==[\d.]+ --hash=sha256:\w{64}", line) for line in wheels)
    _, *packages = json.loads((WEB / "package-lock.json").read_bytes())["packages"].values()
    assert packages and all("integrity" in each and "resolved" not in each for each in packages)
