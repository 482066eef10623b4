"""Our socket types and the inputs that several nodes share. Saved workflows hold these names."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..boost_core.depth_map import DepthMap
from ..boost_core.errors import check_choice
from ..boost_core.estimating import Backend, Estimator
from ..boost_core.ops import Pictures, Size, as_masks
from ..boost_core.options import DepthPicture, Hint, Option, Settings
from ..boost_core.tasks import Networks
from ..jobs.networks import networks_of
from ..jobs.tools import hints
from ..models.catalogue import DEFAULT_MERGER, MERGERS, PAPER_MERGER_LICENCE
from ..models.mergers import load_merger
from .host import display, io, memory, model_files

CATEGORY = "Depth Boost"
STAGES = f"{CATEGORY}/stages"
# The host searches ids, titles and these, but not categories.
STAGE_ALIASES = ["depth boost", "boost stage"]
MATTE_TIP = "The subject's true alpha, white on the subject. It decides the outline and its gaps."
# The frontend would change a widget called seed after every run.
WIDGET_NAMES = {"seed": "grain_seed"}

# All but the backend carry a list, with one item for each image of the batch.
BACKEND = io.Custom("DEPTH_BOOST_BACKEND")
CONTEXT = io.Custom("DEPTH_BOOST_CONTEXT")
RESOLUTION = io.Custom("DEPTH_BOOST_RESOLUTION")
PLAN = io.Custom("DEPTH_BOOST_PLAN")
DEPTH = io.Custom("DEPTH_BOOST_DEPTH")


def widgets(declared: Iterable[Option], *, optional: bool = False, **changes: Any) -> list[Any]:
    """optional: so that prompts saved before these settings existed still run."""
    return [_widget(each._replace(**changes), optional) for each in declared]


def _widget(setting: Option, optional: bool) -> Any:
    name = WIDGET_NAMES.get(setting.name, setting.name)
    common = {"default": setting.default, "tooltip": setting.help, "advanced": setting.advanced, "optional": optional}
    if setting.choices:
        return io.Combo.Input(name, options=list(setting.choices), **common)
    if not setting.limits:
        return (io.Boolean if setting.type is bool else io.String).Input(name, **common)
    least, most = setting.limits
    if setting.type is int:
        return io.Int.Input(name, min=least, max=most, **common)
    return io.Float.Input(name, min=least, max=most, step=setting.step, **common)


def image_input() -> Any:
    return io.Image.Input("image", tooltip="The photo, at its full size.")


def backend_input() -> Any:
    return BACKEND.Input("backend", tooltip="The depth network, from Depth Boost Backend.")


def depth_input() -> Any:
    return DEPTH.Input("depth", tooltip="A boosted map, or your own from Depth From Image or Load Depth.")


def video_and_depth_inputs() -> list[Any]:
    return [
        io.Video.Input("video", tooltip="From Load Video or Trim Video. It is read a frame at a time."),
        io.Video.Input("depth", tooltip="From Depth Boost Video, or another depth video with as many frames."),
    ]


def video_polarity_input() -> list[Any]:
    return widgets(DepthPicture.declared("polarity"), advanced=True, help="Of a depth video that is not ours.")


def own_base_input() -> Any:
    return DEPTH.Input("base", optional=True, tooltip="Your own map. It keeps its shape, and gains the photo's detail.")


def framing_inputs() -> list[Any]:
    tooltip = "Load Image's mask: white where the image is transparent. Those pixels become the farthest."
    transparency = io.Mask.Input("transparency", optional=True, tooltip=tooltip)
    return [transparency, *widgets(Settings.declared("wrap", "flatten_blanks"), optional=True)]


def pictures(image: Tensor, transparency: Tensor | None = None) -> Pictures:
    return Pictures(image, _unless_empty(transparency)).on(memory.device())


def merger_input() -> Any:
    tooltip = (
        "How patches join the base. network: our small learned merge. closed-form: no weights. "
        f"paper-unet: the authors' file, if you hold it ({PAPER_MERGER_LICENCE})."
    )
    return io.Combo.Input("merger", options=list(_mergers()), default=DEFAULT_MERGER, tooltip=tooltip, advanced=True)


def networks(estimator: Backend | Estimator, merger: str) -> Networks:
    # The host checks widgets but not linked values, and a shared workflow must not name a path.
    mergers = _mergers()
    check_choice("merger", merger, mergers)
    return networks_of(estimator, load_merger(mergers[merger], model_files.model_folders()))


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
    return io.NodeOutput(maps, as_image(batch(hints(maps, Hint(), device=memory.device()), len(maps))), ui=shown)


def batch(items: Iterable[Tensor], count: int, on_item: Callable[[int], None] = lambda _: None) -> Tensor:
    """Stacks items as they come, so that a long batch is never held twice. `on_item` gets how many have come."""
    result = None
    for index, item in enumerate(items):
        display.check_cancelled()
        if result is None:
            result = item.new_empty(count, *item.shape)
        result[index] = item
        on_item(index + 1)
    assert result is not None
    return result


def in_colour(image: Tensor) -> Tensor:
    """The host's own nodes fail on an image of one or two channels."""
    return image if image.shape[3] >= 3 else image[..., [0, 0, 0, 1][: image.shape[3] + 2]]


def as_image(grey: Tensor) -> Tensor:
    return torch.stack([grey] * 3, 3)


def masks(mask: Tensor | None, image: Size) -> list[Tensor]:
    return as_masks(_unless_empty(mask), image)


def _unless_empty(mask: Tensor | None) -> Tensor | None:
    """An empty mask counts as none, since Load Image gives one for every opaque file."""
    return mask if mask is not None and mask.any() else None
