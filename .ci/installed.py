"""Uses an installed Warpwise in a folder of its own: as a student would, and then as an instructor.

Run it with the Python of the environment that Warpwise is installed in, with its extra [site]. The argument
is the folder for the handout's site.
"""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
import urllib.request
import zipfile
from pathlib import Path

WARPWISE = str(Path(sys.executable).with_name("warpwise"))
LAB_SECONDS = 180
MANUAL = Path(__file__).resolve().parents[1] / "docs" / "writing-a-puzzle.md"


def warpwise(*arguments: str, expect: int = 0) -> str:
    result = subprocess.run([WARPWISE, *arguments], stdout=subprocess.PIPE, encoding="utf-8")
    print(f"$ warpwise {' '.join(arguments)}\n{result.stdout[:600]}", flush=True)
    assert result.returncode == expect, f"it exited with {result.returncode}"
    return result.stdout


def open_lab(notebook: str) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], secrets.token_hex()
    flags = ["--no-browser", "--ip=127.0.0.1", f"--port={port}", "--port-retries=0", "--log-level=WARN"]
    lab = subprocess.Popen([WARPWISE, "lab", *flags], env=os.environ | {"JUPYTER_TOKEN": token})
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    browser.addheaders = [("Authorization", f"token {token}")]
    deadline, address = time.monotonic() + LAB_SECONDS, f"http://127.0.0.1:{port}"
    try:
        while True:
            assert lab.poll() is None and time.monotonic() < deadline, "the lab did not start"
            try:
                page = browser.open(address, timeout=LAB_SECONDS)
                break
            except OSError:
                time.sleep(0.5)
        assert f"/lab/tree/{notebook}" in page.url, page.url
        assert json.load(browser.open(f"{address}/api/contents/{notebook}"))["content"]["cells"]
        print(f"$ warpwise lab\nserves {notebook}")
    finally:
        lab.terminate()
        lab.wait(LAB_SECONDS)


def as_a_student() -> None:
    warpwise("lab", expect=2)
    warpwise("init", "my course")
    os.chdir("my course")
    warpwise("doctor")
    assert "unsolved" in warpwise("check", "1", expect=1)
    shutil.copy("solutions/01_map.py", "puzzles/01_map/kernel.py")
    warpwise("check", "1")
    assert "0 files added, 0 updated, 1 kept" in warpwise("init", ".")
    assert "\n1 of " in warpwise("list")
    warpwise("show", "1", "-o", "map.png")
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")
    open_lab("book/1_threads.ipynb")
    warpwise("dev", "build", expect=2)


def as_an_instructor(home: Path, site: Path) -> None:
    """Sets the puzzle that the docs teach, hands it out, and grades two answers."""
    os.chdir(home)
    warpwise("dev", "new", "gpu 101")
    os.chdir("gpu 101")
    harness, solution = re.findall(r"(?s)```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"))[:2]
    Path("puzzles/99_reverse").mkdir()
    Path("puzzles/99_reverse/harness.py").write_text(harness, encoding="utf-8")
    Path("solutions/99_reverse.py").write_text(solution, encoding="utf-8")
    Path("book/text/2_mirrors.md").write_text("# 2 Mirrors\n\n<!-- puzzle: reverse -->\n", encoding="utf-8")
    warpwise("dev", "build")
    assert "3 of 3 puzzles are sound" in warpwise("dev", "check")
    warpwise("handout", "../hw1.zip")

    for student, index in {"Right_11": "a.size - i - 1", "Wrong_12": "i"}.items():
        shutil.unpack_archive(home / "hw1.zip", home / student)
        os.chdir(home / student / "hw1")
        warpwise("show", "99")
        with open("puzzles/99_reverse/kernel.py", "a", encoding="utf-8") as answer:
            answer.write(f"    if i < a.size:\n        out[i] = a[{index}]\n")
        warpwise("check", "99", expect=int(index == "i"))
        shutil.make_archive(str(home / f"moodle/{student}_assignsubmission_file_/hw1"), "zip", home / student)
    open_lab("book/1_first_steps.ipynb")
    warpwise("site", str(site))
    published = [path.read_bytes() for path in site.rglob("*") if path.is_file()]
    with zipfile.ZipFile(next(site.rglob("packages.zip"))) as packages:
        published += map(packages.read, packages.namelist())
    for trace in (
        b"out[a.size - 1 - i] = a[i]",
        b"no two write the same cell",
        b"(i + 1) % a.size",
        b"(2, 1), (1000",
    ):
        assert not any(trace in content for content in published), trace

    os.chdir(home / "gpu 101")
    warpwise(
        "grade", shutil.make_archive(str(home / "download"), "zip", home / "moodle"), "--feedback", "pages"
    )
    rows = json.loads(Path("grades.json").read_bytes())["submissions"]
    assert [(row["id"], row["points"], row["puzzles"][-1]["status"]) for row in rows] == [
        ("11", 1, "passed"),
        ("12", 0, "failed"),
    ]
    page = Path(f"pages/students/{rows[1]['submission']}.html").read_text(encoding="utf-8")
    assert "out[i] = a[i]" in page and "<img" in page


def installed_files() -> dict[Path, int]:
    package = Path(sysconfig.get_path("purelib"), "warpwise")
    files = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path: path.stat().st_mtime_ns for path in files}


def main(site: Path) -> None:
    for variable in ("PYTHONPATH", "WARPWISE_NO_PROGRESS"):
        os.environ.pop(variable, None)
    before = installed_files()
    with tempfile.TemporaryDirectory() as home:
        os.chdir(home)
        as_a_student()
        as_an_instructor(Path(home), site)
    assert before and installed_files() == before, "the installed package has been written to"


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
