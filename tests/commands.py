"""Running the command in tests."""

from pathlib import Path

import pytest
from PIL import Image
from standins import scene

from depth_boost.cli.main import main

QUICK = ("--preset", "fast", "--device", "cpu")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys, tiny_model):
    """Runs in an empty folder, on the stand-in model, and returns the exit code and all that was printed."""
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        model = ("--model", tiny_model, *QUICK) if name in ("run", "defocus", "evaluate") else ()
        code = main([name, *map(str, (*model, *arguments))])
        return code, "".join(capsys.readouterr())

    return run


def put(name, seed=0):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(scene(seed, 120, 160)[0]).save(name)
    return name


def listing(folder="out"):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())
