"""Open a page in headless Chromium."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --hide-scrollbars"
)


def browse(page: Path, *options: str) -> str:
    """Load the page with these extra options, and return what Chromium prints."""
    if CHROMIUM is None:
        raise FileNotFoundError("neither chromium nor google-chrome is on PATH: install one")
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []  # it will not start otherwise
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [CHROMIUM, *_FLAGS.split(), *as_root, f"--user-data-dir={profile}", *options]
        return subprocess.run(
            [*command, page.resolve().as_uri()], capture_output=True, text=True, check=True
        ).stdout
