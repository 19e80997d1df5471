"""Run docs/tutorial.md, and refresh its output and the report's picture: python -m bench.tutorial

Each ``text`` block on the page holds what the ``sh`` or ``python`` block before it prints.
"""

import contextlib
import io
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from bench.browser import browse

ROOT = Path(__file__).resolve().parent.parent
PAGE, PICTURE = ROOT / "docs" / "tutorial.md", ROOT / "docs" / "images" / "report.png"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_VARYING = re.compile(r"^(Seconds|Results): .*\n", re.MULTILINE)


def current_page(folder: Path) -> str:
    """The page with the output that its blocks give now, run in order in an empty ``folder``."""
    (folder / "examples").symlink_to(ROOT / "examples")
    names: dict[str, Any] = {}
    printed = ""

    def follow(block: re.Match[str]) -> str:
        nonlocal printed
        language, code = block.groups()
        if language == "text":
            return f"```text\n{_VARYING.sub('', printed).strip(os.linesep)}\n```"
        printed = _shell(code) if language == "sh" else _python(code, names)
        return block[0]

    with contextlib.chdir(folder):
        return BLOCK.sub(follow, PAGE.read_text(encoding="utf-8"))


def _shell(code: str) -> str:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT)}
    return subprocess.check_output(["bash", "-ec", code], env=environment, text=True)


def _python(code: str, names: dict[str, Any]) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(compile(code, PAGE.name, "exec"), names)
    return "".join(f"{line.rstrip()}\n" for line in output.getvalue().splitlines())


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        PAGE.write_text(current_page(Path(folder)), encoding="utf-8")
        size = "--window-size=1200,1498", "--force-device-scale-factor=1.25"
        browse(Path(folder, "runs", "may", "report.html"), *size, f"--screenshot={PICTURE}")


if __name__ == "__main__":
    main()
