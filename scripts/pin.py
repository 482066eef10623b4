"""Writes constraints.txt with the newest releases, for every system and Python. Run the tests before committing it."""

import tempfile
from pathlib import Path

from environment import CONSTRAINTS, ROOT, host_requirements, run

# Their build depends on the machine, so they, and what only they need, stay free.
UNPINNED = ("torch", "torchvision", "torchaudio", "setuptools", "fsspec", "jinja2", "markupsafe", "networkx")

with tempfile.TemporaryDirectory() as scratch:
    host, overrides = Path(scratch, "host.txt"), Path(scratch, "overrides.txt")
    # Without a floor, the resolver gives up years of typer for a newer Pygments.
    host.write_text("\n".join([*host_requirements(), "typer>=0.36"]))
    overrides.write_text("\n".join(f"{name}; sys_platform == 'never'" for name in UNPINNED))
    sources = (ROOT / "pyproject.toml", host, "--extra", "dev", "--overrides", overrides)
    options = ("--quiet", "--universal", "--python-version", "3.14", "--upgrade", "--no-annotate", "--no-header")
    run("-m", "uv", "pip", "compile", *sources, *options, "--output-file", CONSTRAINTS)
pins = [line for line in CONSTRAINTS.read_text().splitlines() if "'never'" not in line]
CONSTRAINTS.write_text(
    "\n".join(["# What the demo and the tests install. `python scripts/pin.py` writes it.", *pins, ""])
)
