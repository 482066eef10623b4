"""The virtual environment that the demo and the tests share. Standard library only."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / ".venv"
PYTHON = FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run(*arguments: object) -> None:
    """Runs the environment's Python, making the environment first if need be, and stops on failure."""
    if not PYTHON.exists():
        venv.create(FOLDER, with_pip=True, symlinks=os.name != "nt")
    if code := subprocess.call([str(PYTHON), *map(str, arguments)]):
        sys.exit(code)


def install(*requirements: object) -> None:
    print(f"Installing into {FOLDER}. The first time takes a few minutes.", flush=True)
    run("-m", "pip", "install", "--quiet", *requirements)
