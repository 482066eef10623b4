"""The tuned steps of the method, and how to switch each off."""

from dataclasses import replace
from unittest.mock import patch

import torch

from depth_boost.boost_core.ops import Size, resize_depth, stretch
from depth_boost.boost_core.planning import Patch


def _unchanged(values, *_, **__):
    return values


# What to replace, below `depth_boost.boost_core`, and with what.
BOOSTING = {
    "crop sharpening": ("estimating.crops._sharpened", _unchanged),
    "mirroring": ("planning.tiling.Patch", lambda box, inputs, mirrored: Patch(box, inputs)),
    "terrace removal": ("merging.levels.without_terraces", _unchanged),
    "distrust": ("merging.closed_form.DISTRUST", 0),
    "smooth trust": ("merging.closed_form.TRUST_SIGMA", 0.001),
    "evidence": ("merging.levels.evidence", lambda *_: 1),
    "the far limit": ("merging.finishing._within_the_whole_view", _unchanged),
    "draining": ("outlines.snapping._without_pits", _unchanged),
    "sharpness": ("outlines.snapping.SHARP", (0, 0.1)),
    "snapping": ("merging.finishing.snap", lambda depth, picture, _: resize_depth(depth, Size.of(picture.shape))),
}
LENS = {
    "antialiasing": ("layers.outlines.DISTINCT", (-2, -1)),
    "soft steps": ("layers.outlines.ESTIMATED", (2, 3)),
}


def switched_off(step):
    target, replacement = (BOOSTING | LENS)[step]
    return patch(f"depth_boost.boost_core.{target}", replacement)


def in_eight_bits(backend):
    """Each estimate stretched and rounded, as other packs' nodes give them."""
    return replace(backend, predict=lambda crops: (stretch(torch.as_tensor(backend.predict(crops))) * 255).round())
