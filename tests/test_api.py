"""The Python interface takes the obvious call."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from standins import backend, scene

from depth_boost import (
    DepthBoostError,
    boost,
    boost_maps,
    defocus,
    depth_of_field,
    load_backend,
    load_depth,
    save_depth,
    to_grey,
    to_mask,
)

IMAGE, TRUTH = scene(0, 120, 160)


def quick(**options):
    return boost(IMAGE, backend(), "fast", **options)


def test_what_boost_returns_can_be_saved_and_turned_into_grey_or_a_mask(tmp_path):
    depth, (whole,) = quick(), boost_maps(IMAGE, backend(), "fast")
    for function in (to_grey, lambda values: to_mask(values, 0.3, 0.8)):
        expected = function(whole).numpy()
        for given in (depth, torch.from_numpy(depth), depth[None], np.stack([depth] * 2)):
            found = function(given)
            assert type(found) is type(given) and found.shape == given.shape and (np.asarray(found) == expected).all()
    save_depth(depth, tmp_path / "depth.exr")
    assert np.array_equal(load_depth(tmp_path / "depth.exr").values, depth)
    with pytest.raises(DepthBoostError, match="one at a time"):
        save_depth(np.stack([depth] * 2), tmp_path / "batch.exr")


def test_boost_takes_a_models_name_or_path(tiny_model, tmp_path, monkeypatch):
    expected = boost(IMAGE, load_backend(tiny_model), "single")
    assert np.array_equal(boost(IMAGE, tiny_model, "single"), expected)
    shutil.copytree(tiny_model, tmp_path / "dpt-hybrid")
    monkeypatch.setenv("DEPTH_BOOST_MODELS", str(tmp_path))
    assert np.array_equal(boost(IMAGE, "dpt-hybrid", "single"), boost(IMAGE, load_backend("dpt-hybrid"), "single"))


def test_a_mask_means_the_same_in_every_type_and_shape():
    mask = TRUTH > 0.3
    expected = quick(mask=mask)
    assert not np.allclose(expected, quick(strength=0), atol=0.1)
    types = (np.uint8, np.uint16, np.int32, np.int64, np.float16, np.float64)
    for form in (*map(mask.astype, types), mask * np.uint8(255), mask * 255, mask[..., None], mask[None, ..., None]):
        assert np.array_equal(quick(mask=form), expected)


def test_a_base_may_have_channels_and_any_scale():
    expected = quick(base=TRUTH)
    for form in (TRUTH[..., None], np.dstack([TRUTH] * 3), TRUTH[None], TRUTH[None, ..., None]):
        assert np.array_equal(quick(base=form), expected)
    for form in (TRUTH * 5000 - 900, (TRUTH * 1e6).astype(np.int32)):
        assert np.abs(to_grey(quick(base=form)) - to_grey(expected)).mean() < 1e-4


def test_a_photo_that_rings_below_black_is_still_a_photo():
    assert np.isfinite(boost(IMAGE / 200 - 0.2, backend(), "single")).all()


def test_the_lens_takes_depth_with_a_channel_and_refuses_an_unknown_white():
    assert np.array_equal(defocus(IMAGE, TRUTH[..., None], 0.5, 9), defocus(IMAGE, TRUTH, 0.5, 9))
    assert np.array_equal(depth_of_field(IMAGE, TRUTH[..., None]).image, depth_of_field(IMAGE, TRUTH).image)
    with pytest.raises(DepthBoostError, match="its white is unknown"):
        defocus(IMAGE.astype(np.int32) * 257, TRUTH, 0.5, 9)


def test_a_type_checker_sees_the_public_signatures(tmp_path):
    sources = shutil.ignore_patterns(".*", "tests", "docs", "*.safetensors")
    shutil.copytree(Path(__file__).resolve().parents[1], tmp_path / "depth_boost", ignore=sources)
    (tmp_path / "program.py").write_text(
        "import numpy, depth_boost\n"
        "depth: numpy.ndarray = depth_boost.boost(numpy.zeros((9, 9, 3)), 'dpt-large', strength=0.5)\n"
        "grey: numpy.ndarray = depth_boost.to_grey(depth, gamma=2)\n"
        "depth_boost.boost(depth, strenght=0.5)\n"
        "depth_boost.to_grey(depth, gamma='2')\n"
        "depth_boost.bost(depth)\n"
    )
    # Following the libraries' own sources would take minutes.
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nfollow_imports = skip\nignore_missing_imports = true\n[mypy-depth_boost.*]\nfollow_imports = silent\n"
    )
    report = subprocess.run([sys.executable, "-m", "mypy", "program.py"], cwd=tmp_path, capture_output=True, text=True)
    assert {line.split(":")[1] for line in report.stdout.splitlines() if ": error:" in line} == {"4", "5", "6"}


def test_a_bare_callable_is_told_how_to_become_a_backend(image):
    with pytest.raises(DepthBoostError, match=r"Backend\(predict"):
        boost(image, lambda crops: crops[:, 0])


@pytest.mark.parametrize("size", [(float("nan"), 4), (4, float("inf")), (4.5, 4), (4,), 4, ("4", "4"), (0, 4)])
def test_a_size_that_is_not_whole_pixels_is_refused(size):
    with pytest.raises(DepthBoostError, match="pixel"):
        to_grey(np.eye(8), size)
