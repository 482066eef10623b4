"""Depth of field."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from ..boost_core.depth_map import DepthMap
from ..boost_core.errors import DepthBoostError, check_choice
from ..boost_core.lens import (
    GRAIN,
    MAX_BLADES,
    MAX_BLUR_PERCENT,
    MAX_HIGHLIGHT_RECOVERY,
    MAX_SEED,
    MAX_SIDE_BLUR,
    Aperture,
    Lens,
    develop,
    expose,
)
from ..boost_core.ops import Pictures, Size, one_each
from ..boost_core.outputs import show_image
from ..models.outline_network import find_outlines
from . import sockets
from .host import display, io, memory
from .sockets import CATEGORY, choice, number

FOCUS_MODES = ("auto", "point", "value", "mask")
SHAPE_INPUTS = ("blades", "rotation", "anamorphic", "cats_eye", "rim")
# The lens's peak memory for each pixel of a tile, and about the largest tile.
BYTES_PER_PIXEL = 240
TILE = Size(2160, 3840)


class DepthBoostDepthOfField(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "DepthBoostDepthOfField",
            "Depth Of Field",
            CATEGORY,
            description="Lens blur with true occlusion, in linear light. Click the preview to focus.",
            search_aliases=["bokeh", "defocus", "lens blur", "dof"],
            is_output_node=True,
            inputs=[
                io.Image.Input("image", tooltip="The sharp photo. Alpha and values above 1 are kept."),
                sockets.depth_input(),
                choice(
                    "focus_by",
                    FOCUS_MODES,
                    "auto: on focus_mask unless it is empty, or else at the point. "
                    "point: at focus_x and focus_y, which a click on the preview sets. "
                    "value: at focus. mask: on focus_mask.",
                ),
                number("focus_x", 0.5, 0, 1, 0.001, "The focus point, from the left edge at 0 to the right at 1."),
                number("focus_y", 0.5, 0, 1, 0.001, "The focus point, from the top edge at 0 to the bottom at 1."),
                number(
                    "focus",
                    0.9,
                    0,
                    1,
                    0.01,
                    "When focusing by value: 0 is the far end of the map's range, 1 the near end.",
                ),
                number(
                    "blur",
                    1,
                    0,
                    MAX_BLUR_PERCENT,
                    0.05,
                    "The blur radius of whatever lies the whole depth range from the focus, as a percentage of "
                    "the long side. The node shows the largest radius that results.",
                ),
                number(
                    "sharp_zone",
                    0.05,
                    0,
                    1,
                    0.01,
                    "The share of the depth range that stays sharp. Widen it if part of the subject is soft.",
                ),
                number(
                    "highlight_gain",
                    0,
                    0,
                    100,
                    0.1,
                    "Brightens lamps and glints further as they blur. Skies and walls stay as they are.",
                ),
                io.Int.Input(
                    "blades",
                    default=0,
                    min=0,
                    max=MAX_BLADES,
                    advanced=True,
                    tooltip="Fewer than 3 gives round bokeh; 3 and more, a polygon.",
                ),
                number("rotation", 0, -360, 360, 1, "Turns the polygon, in degrees.", True),
                number(
                    "anamorphic",
                    1,
                    0.25,
                    4,
                    0.01,
                    "The bokeh's height over its width: 2 is a classic anamorphic lens.",
                    True,
                ),
                io.Boolean.Input(
                    "input_is_linear",
                    default=False,
                    advanced=True,
                    tooltip="On for renders and EXR; off for ordinary sRGB images.",
                ),
                io.Mask.Input("focus_mask", optional=True, tooltip="White on what to focus on."),
                io.Mask.Input(
                    "matte",
                    optional=True,
                    tooltip="The subject's true alpha, white on the subject. It decides the outline and its gaps.",
                ),
                io.Boolean.Input(
                    "keep_matte_sharp", default=False, optional=True, tooltip="Everything inside the matte stays sharp."
                ),
                _extra(
                    "highlight_recovery", 1, 0, MAX_HIGHLIGHT_RECOVERY, "How much light clipped highlights get back."
                ),
                _extra("near_blur", 1, 0, MAX_SIDE_BLUR, "Multiplies the blur in front of the focus."),
                _extra("far_blur", 1, 0, MAX_SIDE_BLUR, "Multiplies the blur behind the focus."),
                _extra("cats_eye", 0, 0, 1, "Squeezes the bokeh towards the corners, as a fast lens's barrel does."),
                _extra("rim", 0, -1, 1, "The bokeh's edge, from soft at -1 to a bright ring at 1."),
                _extra("grain", GRAIN, 0, 1, "The share of the photo's grain that is put back where blur removed it."),
                io.Int.Input(
                    "grain_seed",
                    default=0,
                    min=0,
                    max=MAX_SEED,
                    optional=True,
                    advanced=True,
                    tooltip="Another number gives other grain. Each frame of a batch gets its own.",
                ),
                sockets.wrap_input(Lens.wrap, "the blur then leaves no seam"),
            ],
            outputs=[
                io.Image.Output("image", tooltip="The image through the lens."),
                io.Mask.Output("in_focus", tooltip="White where the image stays sharp."),
            ],
        )

    @classmethod
    def execute(
        cls,
        image: Tensor,
        depth: list[DepthMap],
        focus_by: str,
        focus_x: float,
        focus_y: float,
        focus: float,
        blur: float,
        focus_mask: Tensor | None = None,
        matte: Tensor | None = None,
        grain: float = GRAIN,
        grain_seed: int = 0,
        **options: Any,
    ) -> io.NodeOutput:
        check_choice("focus_by", focus_by, FOCUS_MODES)
        if focus_by == "mask" and focus_mask is None:
            raise DepthBoostError(
                "focus_by is 'mask', but focus_mask is not connected. Connect one, or focus by a point."
            )
        image, size, count = _in_colour(image), Pictures(image).size, len(image)
        aperture = Aperture(**{name: options.pop(name) for name in SHAPE_INPUTS if name in options})
        lens = Lens(aperture=aperture, grain=grain, **options)
        masks, mattes = (
            one_each([None] if each is None else list(each), count, "masks") for each in (focus_mask, matte)
        )
        memory.make_room(min(size, TILE, key=lambda each: each.area), BYTES_PER_PIXEL)
        result, in_focus, largest = torch.empty(image.shape), torch.empty(image.shape[:3]), 0.0
        for index, (each, mask) in enumerate(zip(one_each(depth, count, "depth maps"), masks, strict=True)):
            by_mask = focus_by == "mask" or (focus_by == "auto" and mask is not None and bool(mask.any()))
            target: Any = mask if by_mask else focus if focus_by == "value" else (focus_x, focus_y)
            frame_lens = replace(lens, seed=(grain_seed + index) % (MAX_SEED + 1))
            exposure = expose(
                image[index], each, target, blur, frame_lens, mattes[index], find_outlines, memory.device()
            )
            largest = max(largest, exposure.largest_radius)
            result[index], in_focus[index] = map(
                torch.as_tensor, develop(exposure, image[index], lambda *_: display.check_cancelled())
            )
        inputs = {"focus_by": focus_by, "focus_x": focus_x, "focus_y": focus_y, "focus": focus, "blur": blur}
        inputs |= {name: getattr(lens, name) for name in ("sharp_zone", "near_blur", "far_blur", "keep_matte_sharp")}
        pictures = _picker_pictures(result[0], image[0], depth[0], mattes[0], masks[0])
        has_mask = bool(pictures["guide"][..., 2].any())
        shown = display.picker(pictures, inputs, long_side=max(size), has_focus_mask=has_mask, largest_radius=largest)
        return io.NodeOutput(result, in_focus, ui=shown)


def _extra(name: str, default: float, least: float, most: float, tooltip: str) -> Any:
    return number(name, default, least, most, 0.05, tooltip, advanced=True, optional=True)


def _picker_pictures(
    result: Tensor, photo: Tensor, depth: DepthMap, matte: Tensor | None, focus_mask: Tensor | None
) -> dict[str, Tensor]:
    """From the guide, web/focus.js works out what will be sharp. Its channels are depth, matte and focus mask."""
    size = Size(*photo.shape[:2]).within(display.PICKER_SIDE)

    def small(values: Tensor | None) -> Tensor:
        return torch.zeros(size) if values is None else show_image(values[..., None], size)[..., 0]

    levels, focused = DepthMap(small(depth.values), depth.quantiles).normalised().clamp_(0, 1), small(focus_mask)
    guide = torch.stack([levels, small(matte), (focused > focused.max() / 2).float()], 2)
    return {"result": show_image(result, size), "photo": show_image(photo, size), "guide": guide}


def _in_colour(image: Tensor) -> Tensor:
    """The host's own nodes fail on an image of one or two channels."""
    return image if image.shape[3] >= 3 else image[..., [0, 0, 0, 1][: image.shape[3] + 2]]
