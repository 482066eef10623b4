"""Every name that we write or ship, against Windows' rules. The nodes' are in host/test_tool_nodes.py."""

import os
import sys
from datetime import datetime
from pathlib import Path, PurePosixPath

import commands
import footage
import pytest
from commands import put
from hypothesis import given
from hypothesis import strategies as st
from standins import scene
from windows import faults

from depth_boost import DepthBoostError
from depth_boost.boost_core.options import Saving
from depth_boost.nodes.prefixes import usable_prefix

ROOT = Path(__file__).resolve().parents[1]
# Each is legal on Windows, and near to one that is not. The last leaves no room for an ending.
STEMS = ("a", "ends in a space ", "dots..", "console", "写真 é", "x" * 250)
command = commands.command


@pytest.fixture
def written(command):
    """Every path below the current folder that Python is asked to make, short-lived ones too."""
    paths, folder, watching = set(), Path.cwd(), [True]

    def watch(event, arguments):
        if watching and event in ("open", "os.mkdir", "os.rename", "os.link"):
            named = (
                Path(os.path.abspath(each))
                for each in arguments[: 1 if event == "open" else 2]
                if isinstance(each, str | Path)
            )
            paths.update(path.relative_to(folder) for path in named if folder in path.parents)

    # A hook cannot be removed.
    sys.addaudithook(watch)
    yield paths
    watching.clear()


@pytest.mark.parametrize("name", ["a:b", "a?", "a\t", "a.", "a ", "NUL", "con.png", "Lpt¹ .x", "😀" * 128, "a./b"])
def test_the_rules_refuse_what_windows_refuses(name):
    assert faults([PurePosixPath(name), PurePosixPath("null.png")]) == [name]
    assert len(faults([PurePosixPath("a"), PurePosixPath("A")])) == 2


def test_every_name_that_the_command_writes(command, written):
    for stem in STEMS:
        put(f"in/{stem}.png")
    put("in/a.jpg", 1)
    footage.write_video(Path("shot .mp4"), [scene(0, 48, 64)[0]] * 2)
    runs = [
        ("run", "in", "-o", "depth"),
        ("run", f"in/{STEMS[-1]}.png", "-o", "stages", "--stages", "--preview"),
        *(("run", "in/a.png", "--format", name) for name in Saving.declared("format")[0].choices),
        *(("defocus", "in/a.png", "--depth", "a_depth.png", "--blur", blur) for blur in ("1", "2")),
        ("defocus", f"in/{STEMS[-1]}.png", "--depth", "a_depth.png", "--format", "jpeg"),
        ("run", "shot .mp4"),
        ("run", "shot .mp4", "--format", "png"),
        ("defocus", "shot .mp4"),
        ("export", "a_depth.png", "-o", "export.exr"),
        ("edit", "a_depth.png", "--mask", "a_depth.png", "--push-to-far", "-o", "edited.png"),
        ("normals", "a_depth.png", "-o", "normals.png", "--height", "height.png"),
    ]
    for arguments in runs:
        assert command(*arguments)[0] == 0, arguments
    kept = set(Path().rglob("*"))
    assert len(written - kept) >= len(runs) and len(list(Path("depth").iterdir())) == len(STEMS) + 1
    assert not faults(written | kept)


@given(st.lists(st.sampled_from([*'<>:"|?*\0./\\ %é¹$', "con", "LPT1", "com", "%date:hh:mm%", "x" * 200])).map("".join))
def test_any_prefix_is_made_legal_or_refused(prefix):
    try:
        assert not faults([Path(f"{usable_prefix(prefix, datetime(2027, 1, 2))}_00001_.png")])
    except DepthBoostError as error:
        assert "leads out" in str(error)


def test_the_repository_can_be_cloned_there():
    """In the portable build's folder, with room to spare under the 260 letters of a path."""
    paths = [path.relative_to(ROOT) for path in ROOT.glob("[!.]*/**/*") if "__pycache__" not in path.parts]
    assert len(paths) > 200 and not faults(paths) and max(len(str(path)) for path in paths) < 100
