"""The pictures that `run` can write beside a depth file."""

from functools import partial

import numpy as np
from torch import Tensor
from tqdm import tqdm

from ..boost_core.base_views import plan_base
from ..boost_core.context import find_context
from ..boost_core.depth_map import DepthMap
from ..boost_core.estimate import estimate
from ..boost_core.patches import plan_patches
from ..boost_core.picture import Pictures
from ..boost_core.pipeline import run_plans
from ..boost_core.previews import ViewRecorder, preview_size, show_depth, show_picture, show_plan, show_starved
from ..boost_core.resolution import search_resolution
from ..files.png import encode_png
from ..files.record import record_text
from .options import Booster


def boost_in_stages(pixels: np.ndarray, booster: Booster, label: str) -> tuple[DepthMap, dict[str, Tensor]]:
    """As the six nodes do it, so that each stage can be drawn."""
    (merger, backend), settings, pictures = booster.networks, booster.settings, Pictures(pixels)
    context = find_context(pictures[0], settings.threshold)
    resolution = search_resolution(context, backend.spec, settings.starved_percent)
    first = plan_base(resolution, settings.high_view)
    patches = plan_patches(context, resolution, first, settings)
    size = preview_size(pictures.size)
    with tqdm(desc=label[-40:], total=first.passes + patches.passes, unit="pass", leave=False) as bar:
        source = partial(estimate, backend=backend, progress=lambda passes, _: bar.update(passes))
        views = ViewRecorder(source, size)
        bases = run_plans(pictures, [first], views, merger, resumable=True)
        depth = run_plans(pictures, [patches], source, merger, bases, settings.snap_edges)[0]
    return depth, {
        "edges": show_starved(context, resolution, size),
        "low": views.low[0],
        "high": views.high[0],
        "base": show_depth(bases[0], size),
        "patches": show_plan(patches, show_picture(pictures[0], size)),
    }


def colour_preview(depth: DepthMap) -> Tensor:
    return show_depth(depth, depth.size)


def encode_picture(picture: Tensor, marks: dict[str, str]) -> bytes:
    return encode_png(picture.mul(255).round_().byte().numpy(), record_text(**marks))
