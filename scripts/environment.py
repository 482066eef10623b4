"""The virtual environment that the demo and the tests share. Standard library only."""

import os
import shutil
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


def cuda_index() -> str | None:
    """Where torch's build for this machine's NVIDIA card is, if it has one. On Windows, PyPI's torch has no CUDA."""
    if not (tool := shutil.which("nvidia-smi")):
        return None
    asked = subprocess.run([tool, "--query-gpu=compute_cap", "--format=csv,noheader"], capture_output=True, text=True)
    generation = asked.stdout.partition(".")[0]
    if not generation.isdigit():
        return None
    # The RTX 50 series needs CUDA 13, which in turn has dropped the GTX 10 series and older drivers.
    return f"https://download.pytorch.org/whl/{'cu130' if int(generation) >= 10 else 'cu126'}"
