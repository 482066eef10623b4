"""Our socket types and the inputs that several nodes share. Saved workflows hold these names."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..boost_core.depth_map import FAR_TO_NEAR, DepthMap
from ..boost_core.errors import check_choice
from ..boost_core.merging import Merger
from ..boost_core.ops import Pictures, Size, as_masks, one_each
from ..boost_core.outputs import to_grey
from ..boost_core.planning import Plan
from ..boost_core.settings import DEFAULT_PRESET, PRESETS, WRAPS, Settings
from ..boost_core.spec import KINDS, POLARITIES
from ..models.catalogue import DEFAULT_MERGER, MERGERS, PAPER_MERGER_LICENCE
from ..models.mergers import load_merger
from .host import display, io, memory, model_files

CATEGORY = "Depth Boost"
STAGES = f"{CATEGORY}/stages"
# The host searches ids, titles and these, but not categories.
STAGE_ALIASES = ["depth boost", "boost stage"]

# All but the backend carry a list, with one item for each image of the batch.
BACKEND = io.Custom("DEPTH_BOOST_BACKEND")
CONTEXT = io.Custom("DEPTH_BOOST_CONTEXT")
RESOLUTION = io.Custom("DEPTH_BOOST_RESOLUTION")
PLAN = io.Custom("DEPTH_BOOST_PLAN")
DEPTH = io.Custom("DEPTH_BOOST_DEPTH")


def number(
    name: str,
    default: float,
    least: float,
    most: float,
    step: float,
    tooltip: str,
    advanced: bool = False,
    optional: bool = False,
) -> Any:
    return io.Float.Input(
        name, default=default, min=least, max=most, step=step, tooltip=tooltip, advanced=advanced, optional=optional
    )


def choice(name: str, options: Iterable[str], tooltip: str, default: str | None = None, advanced: bool = False) -> Any:
    options = list(options)
    return io.Combo.Input(name, options=options, default=default or options[0], tooltip=tooltip, advanced=advanced)


def wrap_input(default: str, effect: str) -> Any:
    tooltip = f"x for a 360 photo, xy for a tiling texture: {effect}."
    return io.Combo.Input("wrap", options=list(WRAPS), default=default, optional=True, advanced=True, tooltip=tooltip)


def image_input() -> Any:
    return io.Image.Input("image", tooltip="The photo, at its full size.")


def backend_input() -> Any:
    return BACKEND.Input("backend", tooltip="The depth network, from Depth Backend.")


def depth_input() -> Any:
    return DEPTH.Input("depth", tooltip="A boosted map, or your own from Depth From Image or Load Depth.")


def own_base_input() -> Any:
    return DEPTH.Input("base", optional=True, tooltip="Your own map. It keeps its shape, and gains the photo's detail.")


def preset_input() -> Any:
    tooltip = (
        "Cost in network passes: single 1.5, fast 10, balanced 35, max 120, paper about 500. More passes, finer detail."
    )
    return choice("preset", PRESETS, tooltip, DEFAULT_PRESET)


def clip_input() -> Any:
    tooltip = "Treat the batch as frames of a video, so that depth does not flicker. Off, each image stands alone."
    return io.Boolean.Input("clip", default=False, tooltip=tooltip)


def framing_inputs() -> list[Any]:
    """Optional, so that prompts saved without them still run."""
    return [
        io.Mask.Input(
            "transparency",
            optional=True,
            tooltip="Load Image's mask: white where the image is transparent. Those pixels become the farthest.",
        ),
        wrap_input(Settings.wrap, "the map then has no seam"),
        io.Boolean.Input(
            "flatten_blanks",
            default=Settings.flatten_blanks,
            optional=True,
            advanced=True,
            tooltip="Black bars, borders, plain backdrops and blank frames come back flat and far.",
        ),
    ]


def pictures(image: Tensor, transparency: Tensor | None = None) -> Pictures:
    return Pictures(image, _unless_empty(transparency)).on(memory.device())


def check_photos(pictures: Pictures, plans: Sequence[Plan], name: str = "the plan") -> None:
    """Stages are wired one by one, so one of them can be left on another photo."""
    for image, plan in zip(pictures.images, one_each(plans, len(pictures), "plans"), strict=True):
        plan.check_photo(image, name)


def kind_inputs() -> list[Any]:
    return [
        choice(
            "kind",
            KINDS,
            "What the values are. inverse depth: Depth Anything V2, MiDaS and most painted maps. "
            "depth: Marigold, LeReS, a mist pass. metric depth: unscaled distances, as in a Z pass.",
        ),
        choice("polarity", POLARITIES, "Which end is bright. Metric depth ignores this."),
    ]


def far_to_near_input() -> Any:
    tooltip = "For the kind 'depth' only: how many times farther the farthest point is than the nearest."
    return number("far_to_near", FAR_TO_NEAR, 1.1, 10_000, 0.1, tooltip, advanced=True)


def merger_input() -> Any:
    tooltip = (
        "How patches join the base. network: our small learned merge. closed-form: no weights. "
        f"paper-unet: the authors' file, if you hold it ({PAPER_MERGER_LICENCE})."
    )
    return choice("merger", _mergers(), tooltip, DEFAULT_MERGER, advanced=True)


def merger_named(name: str) -> Merger:
    # The host checks widgets but not linked values, and a shared workflow must not name a path.
    mergers = _mergers()
    check_choice("merger", name, mergers)
    return load_merger(mergers[name], model_files.model_folders())


def _mergers() -> dict[str, str | Path]:
    trained = {
        path.name: path for folder in model_files.own_folders() for path in sorted(folder.glob("mergers/*.safetensors"))
    }
    return {**{name: name for name in MERGERS}, **trained}


def depth_outputs() -> list[Any]:
    return [
        DEPTH.Output("depth", tooltip="Float inverse depth, for the other Depth Boost nodes."),
        io.Image.Output("image", tooltip="The map in grey at full size, near white."),
    ]


def with_image(maps: Sequence[DepthMap], shown: dict[str, Any] | None = None) -> Any:
    return io.NodeOutput(
        maps, as_image(batch((to_grey(depth, device=memory.device()) for depth in maps), len(maps))), ui=shown
    )


def batch(items: Iterable[Tensor], count: int) -> Tensor:
    """Stacks items as they come, so that a long batch is never held twice."""
    result = None
    for index, item in enumerate(items):
        display.check_cancelled()
        if result is None:
            result = item.new_empty(count, *item.shape)
        result[index] = item
    assert result is not None
    return result


def as_image(grey: Tensor) -> Tensor:
    return torch.stack([grey] * 3, 3)


def masks(mask: Tensor | None, image: Size) -> list[Tensor]:
    return as_masks(_unless_empty(mask), image)


def _unless_empty(mask: Tensor | None) -> Tensor | None:
    """An empty mask counts as none, since Load Image gives one for every opaque file."""
    return mask if mask is not None and mask.any() else None
