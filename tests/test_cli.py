import errno
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import commands
import cv2
import numpy as np
import OpenEXR
import pytest
import tifffile
from commands import QUICK, listing, put
from imagecodecs import cms_profile
from lenses import UNUSUAL_LENS, as_flags, as_keywords
from PIL import Image
from standins import scene

from depth_boost import boost, depth_from_image, depth_of_field, load_backend, load_depth, save_depth, to_grey, to_mask
from depth_boost.cli.main import main
from depth_boost.files.photos.images import read_image

command = commands.command


def test_run_writes_what_python_computes_with_or_without_its_stages(command, tiny_model):
    assert command("run", put("a.png"))[0] == command("run", "a.png", "-o", "out", "--stages", "--preview")[0] == 0
    assert listing() == [f"a_{name}.png" for name in ("base", "depth", "edges", "high", "low", "patches", "preview")]
    expected = to_grey(depth_from_image(boost(scene(0, 120, 160)[0], load_backend(tiny_model, device="cpu"), "fast")))
    for path in ("a_depth.png", "out/a_depth.png"):
        assert np.array_equal(Image.open(path), (expected * 65535).round())


def test_run_takes_transparency_wrapping_and_the_blanks_switch(command, tiny_model):
    rgba = np.dstack([scene(0, 120, 160)[0], np.full((120, 160), 255, np.uint8)])
    rgba[:15, :, :3] = rgba[-15:, :, :3] = rgba[40:70, 60:90, 3] = 0
    Image.fromarray(rgba).save("a.png")
    network = load_backend(tiny_model, device="cpu")
    for flags, options in (
        ((), {}),
        (("--wrap", "xy"), {"wrap": "xy"}),
        (("--no-flatten-blanks",), {"flatten_blanks": False}),
    ):
        assert "1 written" in command("run", "a.png", "--stages", *flags)[1]
        expected = to_grey(boost(rgba, network, "fast", **options))
        assert np.array_equal(Image.open("a_depth.png"), (expected * 65535).round())


def test_a_rerun_redoes_only_what_changed(command):
    put("in/a.png"), put("in/b.png", 1)
    assert "2 written" in command("run", "in", "-o", "in")[1]
    assert "0 written, 2 already" in command("run", "in", "-o", "in")[1]
    put("in/b.png", 2)
    assert "1 written, 1 already" in command("run", "in", "-o", "in")[1]
    assert "2 written" in command("run", "in", "-o", "in", "--preset", "single")[1]
    assert listing("in") == ["a.png", "a_depth.png", "b.png", "b_depth.png", "b_png_depth.png"]


def test_no_two_inputs_share_an_output_and_no_strangers_file_is_replaced(command):
    for seed, name in enumerate(["in/a.jpg", "in/a.png", "in/sub/a.png", "in/b.png", "other/a.png", "out/b_depth.png"]):
        put(name, seed)
    strangers = Path("out/b_depth.png").read_bytes()
    command("run", "in", "-o", "out", "--preset", "single")
    command("run", "other/a.png", "-o", "out", "--preset", "single")
    assert listing() == [f"{stem}_depth.png" for stem in ("a", "a_png_2", "a_png", "b", "b_png", "sub/a")]
    assert Path("out/b_depth.png").read_bytes() == strangers


def test_accented_long_and_upper_case_names_work(command):
    put(f"in/{'é' * 100}/{'ü' * 100}/{'写' * 83}.PNG")
    assert command("run", "in", "-o", "out")[0] == 0
    assert Image.open(Path("out", *listing())).size == (160, 120)


def test_bad_files_are_named_and_do_not_stop_the_others(command):
    put("in/good.png")
    Path("in/empty.png").touch()
    Path("in/text.jpg").write_text("hello")
    Path("in/half.png").write_bytes(Path("in/good.png").read_bytes()[:900])
    code, text = command("run", "in", "absent.png", "-o", "out")
    assert code == 1 and listing() == ["good_depth.png"] and "4 failed" in text
    assert all(
        words in text
        for words in ("empty.png is empty", "text.jpg is not an image", "half.png is damaged", "absent.png")
    )


def test_a_full_disk_leaves_no_partial_file(command, monkeypatch):
    def fill(path, content):
        path.write_text("partial")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    put("a.png")
    monkeypatch.setattr(Path, "write_bytes", fill)
    code, text = command("run", "a.png", "-o", "out")
    assert code == 1 and "No space left" in text and "Free some space" in text and not listing()


def test_a_folder_that_cannot_be_written_is_refused_before_the_model_loads(command):
    code, text = command("run", put("a.png"), "-o", "a.png/out", "--model", "no-such-model")
    assert code == 1 and "choose a folder you can write to" in text


def test_a_killed_run_leaves_whole_files_and_a_rerun_finishes(command, tiny_model):
    for seed in range(12):
        put(f"in/{seed}.png", seed)
    arguments = [sys.executable, "-u", "-m", "depth_boost", "run", "in", "-o", "out", "--model", tiny_model, *QUICK]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        process.kill()
    done = [load_depth(path) for path in Path("out").glob("*.png")]
    assert 0 < len(done) < 12
    assert f"{len(done)} already finished, 0 failed" in command("run", "in", "-o", "out")[1]
    assert len(listing()) == 12


def test_run_takes_a_base_a_mask_and_a_strength(command, tiny_model):
    image, truth = scene(0, 120, 160)
    mask = np.uint8(255) * (np.arange(160) < 80) * np.ones((120, 1), np.uint8)
    save_depth(truth, "bases/a_depth.exr")
    Image.fromarray(mask).save("mask.png")
    arguments = ("run", put("a.png"), "--base", "bases", "--mask", "mask.png", "--format", "exr", "--stages")
    assert "1 written" in command(*arguments, "--strength", 0.5)[1]
    expected = boost(image, load_backend(tiny_model, device="cpu"), "fast", base=truth, mask=mask, strength=0.5)
    assert np.array_equal(load_depth("a_depth.exr").values, expected)
    assert "1 already finished" in command(*arguments, "--strength", 0.5)[1]
    Image.fromarray(~mask).save("mask.png")
    assert "1 written" in command(*arguments, "--strength", 0.5)[1]
    assert "between 0 and 1" in command(*arguments, "--strength", 2)[1]
    save_depth(truth[:, :150], "narrow.exr")
    assert "made for another image" in command("run", "a.png", "--base", "narrow.exr")[1]


def test_a_redirected_log_names_the_device_and_has_no_control_codes(command):
    put("in/a.png"), put("in/b.png", 1)
    code, text = command("run", "in", "--preset", "single")
    assert code == 0 and " on cpu\n" in text and all(line.isprintable() for line in text.split("\n"))


def test_a_budget_below_the_bases_cost_is_explained(command):
    for name in ("plan", "run"):
        assert "over the budget of 1" in command(name, put("a.png"), "--preset", "balanced", "--budget", 1)[1]
    assert "over the budget" not in command("plan", "a.png")[1]


def test_plan_and_models_need_no_weights(command):
    code, text = command("plan", put("a.png"), "--model", "leres")
    assert code == 0 and "160x120 image" in text and "costing" in text
    Path("res101.pth").touch()
    lines = {line.split()[0]: line for line in command("models", "--models-dir", ".")[1].splitlines() if line}
    assert "non-commercial" in lines["leres"] and "supply" not in lines["leres"] and "supply" in lines["sgr"]


def test_defocus_and_export_match_python(command):
    image, truth = scene(0, 120, 160)
    save_depth(depth_from_image(truth), "d.exr")
    assert command("defocus", put("a.png"), "--depth", "d.exr", "--focus", 0.2, "--blur", 4)[0] == 0
    assert np.array_equal(Image.open("a_defocus.png"), depth_of_field(image, truth, 0.2, 4).image)
    assert "never overwritten" in command("defocus", "a.png", "-o", "a.png")[1]
    assert command("defocus", "a.png", "-o", "b.png", "--focus-mask", "a.png")[0] == 0
    assert command("export", "d.exr", "-o", "d.png", "--format", "png-near-black")[0] == 0
    assert np.allclose(np.asarray(Image.open("d.png")) / 65535, 1 - to_grey(depth_from_image(truth)), atol=1e-5)


def test_defocus_takes_masks_held_in_alpha_and_every_lens_option(command):
    image, truth = scene(0, 120, 160)
    image = image + np.random.default_rng(0).integers(8, size=image.shape, dtype=np.uint8)
    Image.fromarray(image).save("a.png")
    save_depth(truth, "d.exr")
    Image.fromarray(np.dstack([image, (truth > 0.8) * np.uint8(255)])).save("cutout.png")
    masks = "--focus-mask", "cutout.png", "--matte", "cutout.png"
    assert command("defocus", "a.png", "--depth", "d.exr", *masks, *as_flags(UNUSUAL_LENS))[0] == 0
    expected = depth_of_field(image, truth, truth > 0.8, matte=truth > 0.8, **as_keywords(UNUSUAL_LENS)).image
    assert np.array_equal(Image.open("a_defocus.png"), expected)


def test_hint_and_mask_write_what_python_gives(command):
    image, truth = scene(0, 120, 160)
    save_depth(truth, "d.exr")
    looks = {"fit": "stretch", "outlier_percent": 2, "gamma": 1.5, "soften": 1, "dilate_near": 3}
    assert (
        command("hint", "d.exr", "-o", "h.png", "--width=64", "--height=96", "--near-black", *as_flags(looks))[0] == 0
    )
    expected = to_grey(truth, (96, 64), polarity="near is black", **looks)
    assert np.array_equal(Image.open("h.png"), (255 * expected).round())
    assert command("hint", "d.exr", "-o", "w.png", "--width=80")[0] == 0 and Image.open("w.png").size == (80, 60)
    limits = "--far", 0.4, "--near", 0.8, "--softness", 0.1
    assert command("mask", "d.exr", "-o", "m.png", *limits, "--image", put("a.png"))[0] == 0
    assert np.array_equal(Image.open("m.png"), (255 * to_mask(truth, 0.4, 0.8, 0.1, image=image)).round())
    for name in ("hint", "mask"):
        assert "never overwritten" in command(name, "d.exr", "-o", "a.png")[1]
    assert "Set gamma between" in command("hint", "d.exr", "-o", "g.png", "--gamma", 0)[1]


def test_a_run_says_what_it_spent_of_what_its_plan_allows(command, tiny_model):
    planned = re.search(
        r"At most (\d+) passes", command("plan", put("a.png"), "--model", tiny_model, "--preset", "fast")[1]
    )
    assert 1 < int(re.search(r"a.png: (\d+) passes, costing", command("run", "a.png")[1])[1]) <= int(planned[1])


def test_help_lists_the_everyday_flags_first_and_research_last(capsys):
    for name in ("run", "defocus"):
        with pytest.raises(SystemExit):
            main([name, "--help"])
        text = capsys.readouterr().out.partition("everyday:")[2]
        order = [text.index(each) for each in ("--output", "--preset", "--channel", "research:", "--merger")]
        assert order == sorted(order)


def test_defocus_takes_folders_and_another_blur_loses_nothing(command):
    for seed, stem in enumerate(("a", "sub/b")):
        put(f"in/{stem}.png", seed)
        save_depth(scene(seed, 120, 160)[1], f"maps/{stem}_depth.png")
    arguments = ("defocus", "in", "--depth", "maps", "-o", "out", "--format", "jpeg")
    assert "2 written" in command(*arguments, "--blur", 2)[1]
    first = Path("out/sub/b_defocus.jpg").read_bytes()
    assert "2 written" in command(*arguments, "--blur", 5)[1]
    assert "2 already finished" in command(*arguments, "--blur", 2)[1]
    assert listing() == [f"{stem}_defocus{number}.jpg" for stem in ("a", "sub/b") for number in ("", "_2")]
    assert Path("out/sub/b_defocus.jpg").read_bytes() == first
    expected = depth_of_field(scene(1, 120, 160)[0], load_depth("maps/sub/b_depth.png"), (0.5, 0.5), 5).image
    assert np.abs(np.asarray(Image.open("out/sub/b_defocus_2.jpg"), int) - expected).mean() < 1.5
    one = ("defocus", "in/a.png", "--depth", "maps", "-o", "one.TIFF", "--blur")
    assert [command(*one, blur)[1].strip() for blur in (2, 5, 2)] == ["one.TIFF", "one_2.TIFF", "one.TIFF"]
    assert "Give -o a folder" in command("defocus", "in", "-o", "x.png")[1]
    assert "must end in" in command("defocus", "in/a.png", "-o", "x.webp")[1]


def test_defocus_blurs_in_the_light_that_a_profile_or_a_plate_states(command):
    stripes = np.float32(np.arange(160) % 2) * np.ones((120, 1), np.float32)
    save_depth(np.float32(np.arange(160) > 150) * np.ones((120, 1), np.float32), "d.exr")
    Image.fromarray(np.uint8(stripes * 200)).save("grey.png", icc_profile=cms_profile("gray", gamma=1.8))
    tifffile.imwrite("float.tif", stripes * 8)
    OpenEXR.File({}, {"RGB": np.dstack([stripes * 8] * 3)}).write("plate.exr")
    flags = "--depth d.exr --focus 1 --blur 5 --grain 0 --highlight-recovery 0"
    assert command("defocus", "grey.png", "float.tif", "plate.exr", *flags.split())[0] == 0
    for name, expected in (
        ("grey_defocus.png", 200 * 0.5 ** (1 / 1.8)),
        ("float_defocus.tif", 4),
        ("plate_defocus.exr", 4),
    ):
        assert read_image(Path(name)).pixels[40:80, 40:80].mean() == pytest.approx(expected, rel=0.005)


def test_defocus_wraps(command):
    image, truth = scene(0, 120, 160)
    save_depth(truth, "d.exr")
    assert command("defocus", put("a.png"), "--depth", "d.exr", "--focus", 1, "--blur", 5, "--wrap", "x")[0] == 0
    wrapped, plain = (depth_of_field(image, truth, 1, 5, wrap=each).image for each in ("x", "none"))
    assert np.array_equal(Image.open("a_defocus.png"), wrapped) and not np.array_equal(wrapped, plain)


@pytest.mark.parametrize("layout", ["middlebury", "ibims", "diode"])
def test_evaluate_reads_each_layout_resumes_and_scores_other_maps(command, layout):
    truth = scene(0, 120, 160)[1]
    put({"middlebury": "set/s/im0.png", "ibims": "set/rgb/s.png", "diode": "set/scan/s.png"}[layout])
    if layout == "middlebury":
        cv2.imwrite("set/s/disp0GT.pfm", truth * 100)
    elif layout == "ibims":
        Image.fromarray((5000 / truth).astype(np.uint16)).save(put("set/depth/s.png"))
    else:
        np.save("set/scan/s_depth.npy", 1 / truth[..., None])
        np.save("set/scan/s_depth_mask.npy", truth > 0.11)

    def scores(*arguments):
        code, text = command("evaluate", "set", "-o", "out", *arguments)
        assert code == 0 and "d3r" in text
        return json.loads(Path("out/scores.json").read_text())["scenes"]["s"]

    first = scores()
    assert scores() == first and first["seconds"] > 0 and first["cost"] <= 10
    assert Image.open("out/contact_sheet.png").size == (1440, 360)
    Image.fromarray((truth * 65535).astype(np.uint16)).save(put("theirs/s_depth.png"))
    perfect = scores("--maps", "theirs")
    assert perfect["d3r"] < 0.01 < first["d3r"] and perfect["fitted_rmse"] < 1e-3 and perfect["edge_f1"] > 0.99
    assert scores("--maps", "theirs", "--polarity", "near is black")["d3r"] > 1.9
