"""Which files the command takes, and that it loses none of its results or anyone else's."""

import ctypes
import json
import os
import re
import shutil
import stat
import subprocess
import sys
from argparse import ArgumentTypeError
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from threading import Barrier
from types import SimpleNamespace

import commands
import numpy as np
import OpenEXR
import pytest
from commands import listing, put
from PIL import Image
from standins import scene

from depth_boost import DepthBoostError, load_depth, save_depth
from depth_boost.cli import paths
from depth_boost.cli.results import Results
from depth_boost.cli.sources import InputFile, find_sources, read_record
from depth_boost.files import atomic
from depth_boost.files.formats import DepthFormat
from depth_boost.files.photos.png import encode_png
from depth_boost.files.record import record_text
from depth_boost.nodes.prefixes import usable_prefix

SINGLE = ("--preset", "single")
DATA = Path(__file__).parent / "data" / "files"

command = commands.command


def contents(folder="out"):
    return {name: Path(folder, name).read_bytes() for name in listing(folder)}


def test_the_next_memory_card_keeps_the_first_ones_depth(command):
    def run(seed):
        return command("run", put("card/IMG_1.jpg", seed), "-o", "out", *SINGLE)[1]

    run(0)
    first = contents()
    assert "1 written" in run(1) and first.items() < contents().items()
    assert "1 already finished" in run(0) and "1 already finished" in run(1)
    assert listing() == ["IMG_1_depth.png", "IMG_1_jpg_depth.png"]
    assert command("defocus", "card", "--depth", "out", "-o", "found.png")[0] == 0
    assert command("defocus", "card", "--depth", "out/IMG_1_jpg_depth.png", "-o", "named.png")[0] == 0
    assert Path("found.png").read_bytes() == Path("named.png").read_bytes()
    assert "made from another photo" in command("defocus", put("card/IMG_1.jpg", 2), "--depth", "out")[1]


def test_one_format_never_replaces_another(command):
    forms = [
        "",
        "--format png-near-black",
        "--format exr",
        "--format exr-distance",
        "--near 2 --far 40",
        "--hard-edges",
    ]
    for words in ("1 written", "1 already finished"):
        for form in forms:
            assert words in command("run", put("a.png"), "-o", "out", *SINGLE, *form.split())[1]
    assert len(listing()) == len(forms) and read_record(Path("out/a_depth.exr"))["format"] == "exr"


@pytest.mark.parametrize("same_photo", [False, True])
def test_runs_into_one_folder_at_once_keep_every_result(tmp_path, same_photo):
    runs, together = 4, Barrier(4, timeout=60)

    def run(index):
        results = Results(tmp_path / "out", ["_depth.png", "_preview.png"])
        (path := tmp_path / f"card{index}").write_text("photo" if same_photo else f"photo {index}")
        together.wait()
        # A file's time is told by a coarser clock.
        results.started -= 0.1
        for number in range(10):
            job = results.job(InputFile(path, Path(f"{number}.jpg")), f"settings {index}", DepthFormat())
            content = encode_png(np.uint8([[number]]), record_text(**job.marks))
            together.wait()
            job.save([content, content])

    with ThreadPoolExecutor(runs) as pool:
        list(pool.map(run, range(runs)))
    for ending in ("_depth.png", "_preview.png"):
        assert len({path.read_bytes() for path in (tmp_path / "out").glob(f"*{ending}")}) == 10 * runs
    assert len(listing(tmp_path / "out")) == 20 * runs


def test_a_name_that_another_run_takes_meanwhile_is_not_finished(tmp_path, monkeypatch):
    def job_of(card):
        (tmp_path / card).write_text(card)
        return Results(tmp_path, ["_depth.png"]).job(InputFile(tmp_path / card, Path("a.jpg")), "same", DepthFormat())

    def just_free(path):
        monkeypatch.undo()
        theirs.save([encode_png(np.uint8([[0]]), record_text(**theirs.marks))])
        return False

    mine, theirs = job_of("first"), job_of("second")
    monkeypatch.setattr(os.path, "lexists", just_free)
    assert not mine.finished and theirs.finished


def test_a_rename_that_windows_has_locked_is_retried(tmp_path, monkeypatch):
    refusals, replace = [], os.replace

    def locked(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", locked)
    monkeypatch.setattr(atomic, "RETRY_PAUSES", (0,) * 3)
    refusals += [PermissionError(13, "Access is denied")] * 3
    atomic.write_new(tmp_path / "a", b"first")
    for write, name in ((atomic.write_new, "b"), (atomic.write_atomically, "a")):
        refusals += [PermissionError(13, "Access is denied")] * 4
        with pytest.raises(DepthBoostError, match="close any program that has it open"):
            write(tmp_path / name, b"second")
    assert contents(tmp_path) == {"a": b"first"}


def test_a_dead_writers_temporary_file_is_cleared_and_a_live_ones_is_not(tmp_path):
    code = (
        "import os, pathlib; from depth_boost.files.atomic import temporary_for\n"
        "with temporary_for(pathlib.Path('a.png')) as path: path.touch(); print(flush=True); input(); os._exit(1)"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, stdin=-1, stdout=-1) as writer:
        writer.stdout.readline()
        atomic.write_new(tmp_path / "a.png", b"")
        assert len(listing(tmp_path)) == 2
        writer.communicate(b"\n")
    atomic._clear_abandoned.cache_clear()
    atomic.check_writable(tmp_path)
    assert listing(tmp_path) == ["a.png"]


@pytest.mark.parametrize("form", ["png", "exr"])
def test_a_truncated_result_is_made_again(command, form):
    arguments = ("run", put("a.png"), "-o", "out", "--format", form, *SINGLE)
    command(*arguments)
    whole = contents()
    os.truncate(path := f"out/a_depth.{form}", os.path.getsize(path) - 20)
    assert "1 written" in command(*arguments)[1] and contents() == whole


def test_other_weights_under_the_same_name_are_not_finished(command, tiny_model):
    folder = Path(shutil.copytree(tiny_model, "models/depth-anything-v2-small"))
    arguments = ("run", put("a.png"), "--model", "depth-anything-v2-small", "--models-dir", "models", *SINGLE)
    assert "1 written" in command(*arguments)[1] and "1 already finished" in command(*arguments)[1]
    weights = folder / "model.safetensors"
    before, content = weights.stat(), bytearray(weights.read_bytes())
    content[-4] ^= 1
    weights.write_bytes(content)
    os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "1 written" in command(*arguments)[1]


def test_a_folder_run_takes_or_names_every_picture(command):
    put("in/a.jpg")
    os.rename("in/a.jpg", "in/a.jpe")
    shutil.copy(DATA / "rotated.heic", "in/phone.HEIF")
    shutil.copy(DATA / "blender_5.exr", "in/render.exr")
    Image.new("RGB", (64, 64)).save("in/pages.tif", save_all=True, append_images=[Image.new("RGB", (8, 8))])
    for name in ("c.CR3", "d.psd", "e.jxl", "notes.txt", "._a.jpg"):
        Path("in", name).write_text("bytes")
    code, text = command("run", "in", "-o", "out", *SINGLE)
    assert listing() == [f"{stem}_depth.png" for stem in ("a", "pages", "phone", "render")]
    assert code == 1 and "4 written, 0 already finished, 3 failed" in text
    for words in ("c.CR3 is a camera's RAW", "d.psd is a PSD", "e.jxl", "2 pages"):
        assert words in text


@pytest.mark.usefixtures("symbolic_links")
def test_a_folder_run_follows_links_and_names_broken_ones(command):
    put("in/a.jpg"), put("elsewhere/b.png"), put("outside.png")
    links = {"linked": "../elsewhere", "up": "..", "gone": "nowhere", "gone.jpg": "nowhere.jpg", "loop.png": "loop.png"}
    for name, target in links.items():
        Path("in", name).symlink_to(target, name in ("linked", "up"))
    code, text = command("run", "in", "-o", "out", *SINGLE)
    assert listing() == ["a_depth.png", "linked/b_depth.png"]
    assert code == 1 and "2 written, 0 already finished, 3 failed" in text
    assert all(words in text for words in ("gone:", "gone.jpg", "loop.png"))


def test_our_own_results_are_not_inputs(command):
    save_depth(scene(0, 120, 160)[1], "in/d.exr")
    command("run", put("in/a.png"), "-o", "in", "--preview", *SINGLE)
    for form in ("png", "jpeg", "tiff"):
        assert command("defocus", "in", "--depth", "in/d.exr", "-o", "in", "--format", form)[0] == 0
    assert len(listing("in")) == 7
    for inputs in (["in"], ["in/*"], Path("in").iterdir()):
        assert [source.path.name for source in find_sources(list(map(Path, inputs)))] == ["a.png"]
    assert len(find_sources([Path("in/a_defocus.png")])) == 1


def test_wildcards_are_expanded_and_brackets_are_not(command):
    for name in ("shoot [1]/a.png", "shoot [1]/b.png", "shoot [1]/c.jpg", "shoot 1/d.png"):
        put(name)
    assert [source.path.name for source in find_sources([Path("shoot [1]/*.png")])] == ["a.png", "b.png"]
    code, text = command("run", "*.webp")
    assert code == 1 and "No file matches *.webp" in text


def test_what_a_system_hides_is_passed_over_unless_it_is_named(command):
    for name in ("a.png", "$RECYCLE.BIN/S-1/b.png", "System Volume Information/c.png", "@eaDir/d.png", ".e/f.png"):
        put(f"card/{name}")
    if os.name == "nt":
        ctypes.windll.kernel32.SetFileAttributesW(put("card/g.png"), stat.FILE_ATTRIBUTE_HIDDEN)
    for given in ("card", "card/*", "card/**/*.png"):
        assert [source.path.name for source in find_sources([Path(given)])] == ["a.png"]
    for given in ("card/$RECYCLE.BIN", "card/$RECYCLE.BIN/*/*.png"):
        assert [source.path.name for source in find_sources([Path(given)])] == ["b.png"]


def test_a_tilde_is_the_home_folder(command, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(Path("home").absolute()))
    put("home/a.png")
    assert command("run", "~/*.png", "-o", "~/out", *SINGLE)[0] == 0
    save_depth(load_depth("~/out/a_depth.png"), "~/b.exr")
    assert listing(".") == ["home/a.png", "home/b.exr", "home/out/a_depth.png"]


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ('my photos" -o out', "ends in a backslash"),
        ("what?.png", "not allow '?'"),
        ("out/a:b", "not allow ':'"),
        ("aux", "device"),
    ],
)
def test_on_windows_a_path_that_cannot_be_is_explained(monkeypatch, typed, words):
    monkeypatch.setattr(paths, "os", SimpleNamespace(name="nt", path=os.path))
    assert paths.pattern('my photos/*.png"') == Path("my photos/*.png")
    with pytest.raises(ArgumentTypeError, match=re.escape(words)):
        paths.path(typed)


def test_a_locked_result_is_named_and_not_duplicated(command, monkeypatch):
    def refusing(path, *arguments, **options):
        if path.name == "a_depth.png":
            raise PermissionError(13, "Permission denied")
        return path_open(path, *arguments, **options)

    arguments, path_open = ("run", put("a.png"), "-o", "out", *SINGLE), Path.open
    command(*arguments)
    monkeypatch.setattr(atomic, "RETRY_PAUSES", ())
    if os.name == "nt":
        holder = os.open("out/a_depth.png", os.O_RDWR | os.O_TEMPORARY)
    else:
        monkeypatch.setattr(Path, "open", refusing)
    code, text = command(*arguments)
    assert code == 1 and "close any program that has it open" in text and listing() == ["a_depth.png"]
    if os.name == "nt":
        os.close(holder)


@pytest.mark.parametrize("option", [("--base", "a_depth.png"), ("--base", "."), ("--mask", "./a_preview.png")])
def test_no_result_replaces_an_input(command, option):
    arguments = ("run", put("a.jpg"), "--preview", *SINGLE)
    command(*arguments)
    before = contents(".")
    assert "1 written" in command(*arguments, *option)[1] and before.items() < contents(".").items()
    assert "1 already finished" in command(*arguments, *option)[1]


def test_defocus_finds_a_map_that_had_to_take_a_later_name(command):
    # On a disk that tells them apart, these are x.jpg and X.JPG.
    photos = put("one/X.JPG"), put("two/x.jpg", 1), put("three/x.JPG", 2)
    assert command("run", *photos, "-o", "out", *SINGLE)[0] == 0
    assert "3 written" in command("defocus", *photos, "--depth", "out", "-o", "blurred")[1]


def test_evaluate_keeps_a_users_files_and_scenes_of_one_name(command):
    for seed, folder in enumerate(("set/train/s", "set/test/s")):
        truth = scene(seed, 120, 160)[1]
        put(f"{folder}/im0.png", seed)
        Path(folder, "disp0.pfm").write_bytes(b"Pf\n160 120\n-1\n" + truth[::-1].astype("<f4").tobytes())
    put("out/contact_sheet.png")
    Path("out/scores.json").write_text('{"scenes": "mine"}')
    theirs = contents()
    for _ in range(2):
        assert "scores_2.json and contact_sheet_2.png" in command("evaluate", "set", "-o", "out", *SINGLE)[1]
    scores = json.loads(Path("out/scores_2.json").read_text())["scenes"]
    assert theirs.items() < contents().items() and list(scores) == ["test/s", "train/s"]
    assert scores["test/s"]["rmse"] != scores["train/s"]["rmse"]


def test_export_keeps_distances_and_hears_near_and_far(command):
    def exported(*arguments):
        assert command("export", DATA / "1.0.0_exr-distance.exr", "-o", "a.exr", *arguments)[0] == 0
        distance = OpenEXR.File("a.exr").channels()["Y"].pixels
        os.remove("a.exr")
        return distance.min(), distance.max()

    assert exported("--format", "exr-distance", "--hard-edges") == pytest.approx((2, 40))
    assert exported("--near", 5, "--far", 6) == pytest.approx((5, 6))
    assert exported("--near", 1, "--far", 10) == pytest.approx((1, 10))
    code, text = command("export", DATA / "1.0.0_exr.exr", "-o", "a.png", "--near", 2)
    assert code == 1 and "end in .exr" in text and not listing(".")
    assert (
        "far are not used" in command("export", DATA / "1.0.0_exr.exr", "-o", "b.exr", "--format", "exr", "--far", 3)[1]
    )
    assert command("export", DATA / "blender_5_stereo.exr", "-o", "a.png", "--channel", "right.ViewLayer.Depth")[0] == 0
    assert load_depth("a.png").normalised(0)[[12, 2], [2, 28]].tolist() == pytest.approx([1, 0], abs=1e-4)


@pytest.mark.parametrize(
    ("prefix", "expected"),
    [
        ("%date:yyyy-MM-dd%/depth", "2031-04-05/depth"),
        ("%date:yy.M.d%_%date:hh:mm:ss%", "31.4.5_06_07_08"),
        ("%date:yyyy/MM%\\%width%", "2031/04/%width%"),
        *((empty, "depth") for empty in ("", " ", ".")),
        ("maps/", "maps/depth"),
        ("aux/a?b./con.x", "aux_/a_b/con_.x"),
        ("写" * 300 + "/" + "x" * 300, "写" * 74 + "/" + "x" * 223),
    ],
)
def test_a_prefix_becomes_a_name_that_every_system_allows(prefix, expected):
    assert usable_prefix(prefix, datetime(2031, 4, 5, 6, 7, 8)) == expected


@pytest.mark.parametrize("prefix", ["/a", "C:\\a", "a/../../b", "a/.. /b", "%date:..%/a", "\\\\server\\a"])
def test_a_prefix_cannot_lead_out(prefix):
    with pytest.raises(DepthBoostError, match="leads out"):
        usable_prefix(prefix, datetime.now())


def test_a_base_that_is_read_another_way_is_not_taken_for_finished(command):
    arguments = "run", put("a.png"), "--base", put("base.png", 1)
    assert "1 written" in command(*arguments)[1] and "1 already finished" in command(*arguments)[1]
    assert "1 written" in command(*arguments, "--polarity", "near is black")[1]
