"""Uses an installed Warpwise as a student would, in a folder of its own: `init`, `check`, `show` and `lab`.

Run it with the Python of the environment that Warpwise is installed in.
"""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

WARPWISE = str(Path(sys.executable).with_name("warpwise"))
LAB_SECONDS = 180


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


def main() -> None:
    for variable in ("PYTHONPATH", "WARPWISE_NO_PROGRESS"):
        os.environ.pop(variable, None)
    with tempfile.TemporaryDirectory() as home:
        os.chdir(home)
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


if __name__ == "__main__":
    main()
