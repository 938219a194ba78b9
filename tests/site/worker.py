"""The web book's Python, run natively. It gets a process of its own, since IPython would stay in this one."""

import json
import sys
import tempfile
from pathlib import Path
from unittest import mock


def cell(text, *above):
    """The request to run a cell. One of those above that is a pair is the answer to the puzzle it names."""
    cells = [
        {"answer": each[0], "text": each[1]} if isinstance(each, tuple) else {"text": each} for each in above
    ]
    return {"action": "run", "cells": [*cells, {"text": text}], "index": len(cells)}


def ask(requests):
    """The outputs of each. A change with no `key` is to the controls that were last shown."""
    from tests.support import python  # It looks for the compiler, which `main` is to hide first.

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "requests.json")
        file.write_text(json.dumps(requests), encoding="utf-8")
        result = python("-m", "tests.site.worker", file, timeout=900)
        assert result.returncode == 0, result.stderr
        return json.loads(file.read_bytes())


def printed(outputs):
    return "".join(output.get("text", "") for output in outputs)


def main(file):
    from warpwise.gpu import machine
    from warpwise.site.worker import requests

    requests.start()
    results, key = [], None
    with mock.patch.object(machine, "_numba_problem", lambda: "a browser has no compiler"):
        for request in json.loads(file.read_bytes()):
            sent = []
            requests.handle(
                json.dumps({"key": key} | request if request["action"] == "change" else request), sent.append
            )
            results.append(list(map(json.loads, sent)))
            key = next((output["key"] for output in results[-1] if "key" in output), key)
    file.write_text(json.dumps(results), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
