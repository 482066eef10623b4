"""The pictures that `run` can write beside a depth file."""

from collections.abc import Mapping, Sequence

import numpy as np
from torch import Tensor

from ..boost_core.depth_map import DepthMap
from ..boost_core.estimating import Estimates
from ..boost_core.merging import Draft, finish, reframed
from ..boost_core.ops import Pictures
from ..boost_core.outputs import preview_size, show_depth, show_picture, show_plan, show_starved, show_views
from ..boost_core.planning import ImagePlan
from ..boost_core.tasks import Callbacks
from ..files.photos.png import encode_png
from ..files.record import record_text


def draw_stages(pixels: np.ndarray, drawn: dict[str, Tensor]) -> Callbacks:
    """Callbacks that put a picture of each stage in `drawn`."""
    pictures = Pictures(pixels)
    size = preview_size(pictures.size)

    def draw_plans(plans: Sequence[ImagePlan]) -> None:
        assert plans[0].resolution is not None
        drawn["edges"] = show_starved(plans[0].resolution, size)
        drawn["patches"] = show_plan(plans[0].patches, show_picture(plans[0].base.framing.shown(pictures[0]), size))

    def draw_base(views: Estimates, base: Draft) -> None:
        drawn["low"], drawn["high"] = show_views(views, size)
        finished = finish(base, base.plan.framing.shown(pictures[0]), None)
        drawn["base"] = show_depth(reframed(finished, base.plan.framing, pictures[0]), size)

    return Callbacks(plans=draw_plans, base=draw_base)


def colour_preview(depth: DepthMap) -> Tensor:
    return show_depth(depth, depth.size)


def encode_picture(picture: Tensor, marks: Mapping[str, str]) -> bytes:
    return encode_png(picture.mul(255).round_().byte().numpy(), record_text(**marks))
