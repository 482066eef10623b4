"""Each setting is declared once, and Python, the command and the lens are held to that."""

import inspect
from functools import cache

import numpy as np
import pytest
from lenses import UNUSUAL_LENS, as_keywords
from standins import scene

import depth_boost
from depth_boost import Aperture, DepthBoostError, depth_of_field
from depth_boost.boost_core.options import (
    Boosting,
    DepthFile,
    DepthPicture,
    DepthRange,
    Edit,
    Focusing,
    Following,
    Hint,
    Lens,
    Parallax,
    Pivoting,
    Relief,
    Saving,
    Settings,
    Stereo,
)
from depth_boost.cli.parser import make_parser

# Each function's groups, of which a later one wins; and its keywords that stand for something else.
SIGNATURES = {
    "boost": ([Boosting], ()),
    "boost_maps": ([Boosting], ()),
    "boost_video": ([Boosting], ()),
    "plan": ([Boosting], ()),
    "load_backend": ([Boosting], ()),
    "defocus": ([Lens], ("sharp_zone",)),
    "depth_of_field": ([Lens, Focusing], ()),
    "depth_of_field_video": ([Lens, Following, DepthPicture], ("pull_to",)),
    "depth_from_image": ([DepthPicture], ()),
    "depth_from_clip": ([DepthPicture], ()),
    "load_depth": ([DepthPicture, DepthFile], ()),
    "save_depth": ([Saving], ("format", "near", "far")),
    "save_depth_video": ([Hint], ()),
    "to_grey": ([Hint], ()),
    "to_mask": ([DepthRange], ("far", "near")),
    "edit_depth": ([Edit], ()),
    "to_height": ([Relief], ()),
    "to_normals": ([Relief], ()),
    "Aperture": ([Lens], ()),
    "parallax": ([Parallax], ()),
    "shift_view": ([Lens], ()),
    "stereo": ([Stereo, Lens], ()),
    "stereo_video": ([Stereo, DepthPicture], ()),
}
GROUPS = Boosting, DepthFile, DepthPicture, DepthRange, Edit, Focusing, Following, Hint, Lens, Relief, Settings
GROUPS += Parallax, Pivoting, Stereo


def defaults(*groups):
    return {each.name: each.default for group in groups for each in group.declared()}


def keywords(function):
    return {name: each.default for name, each in inspect.signature(function).parameters.items()}


@pytest.mark.parametrize("name", SIGNATURES)
def test_pythons_defaults_are_the_declared_ones(name):
    groups, others = SIGNATURES[name]
    found, declared = keywords(getattr(depth_boost, name)), defaults(*groups)
    shared = found.keys() & declared.keys() - set(others)
    assert shared and {key: found[key] for key in shared} == {key: declared[key] for key in shared}


def test_every_interface_takes_every_lens_setting():
    for function in (depth_of_field, depth_boost.depth_of_field_video):
        assert defaults(Lens).keys() <= keywords(function).keys() | keywords(Aperture).keys()
    flags = vars(make_parser().parse_args(["defocus", "a.png"]))
    assert {name: flags[name] for name in defaults(Lens)} == defaults(Lens) | {"wrap": None}
    assert all(UNUSUAL_LENS[name] != default for name, default in defaults(Lens).items())


@cache
def night_through(*settings):
    """Lamps, grain, and things on both sides of the focus."""
    image, truth = scene(0, 120, 160)
    image = np.clip(image / 900 + np.random.default_rng(0).normal(0.05, 0.01, image.shape), 0, 1)
    image[10::25, 10::25] = 1
    return depth_of_field(image, truth, 0.5, matte=truth > 0.8, **as_keywords(dict(settings))).image


@pytest.mark.parametrize("name", UNUSUAL_LENS)
def test_each_lens_setting_changes_the_picture(name):
    lens = {"blur": 8, "blades": 3}
    changed = lens | {name: UNUSUAL_LENS[name]}
    assert np.abs(night_through(*changed.items()) - night_through(*lens.items())).max() > 0.004


@pytest.mark.parametrize("group", GROUPS)
def test_a_value_past_its_limits_is_refused_by_name(group):
    for each in group.declared():
        wrong = [each.limits[0] - 1, each.limits[1] + 1, float("nan")] if each.limits else ["?"] * bool(each.choices)
        for value in wrong:
            with pytest.raises(DepthBoostError, match=each.name):
                group(**{each.name: value})
