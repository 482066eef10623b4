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
from ..boost_core.ops import Pictures, Size, one_each, resize
from ..boost_core.outputs import preview_size
from ..models.outline_network import find_outlines
from . import sockets
from .host import display, io, memory, ui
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
                *(
                    io.Float.Input(
                        name,
                        default=default,
                        min=least,
                        max=most,
                        step=0.05,
                        optional=True,
                        advanced=True,
                        tooltip=tooltip,
                    )
                    for name, default, least, most, tooltip in (
                        (
                            "highlight_recovery",
                            1,
                            0,
                            MAX_HIGHLIGHT_RECOVERY,
                            "How much light clipped highlights get back.",
                        ),
                        ("near_blur", 1, 0, MAX_SIDE_BLUR, "Multiplies the blur in front of the focus."),
                        ("far_blur", 1, 0, MAX_SIDE_BLUR, "Multiplies the blur behind the focus."),
                        ("cats_eye", 0, 0, 1, "Squeezes the bokeh towards the corners, as a fast lens's barrel does."),
                        ("rim", 0, -1, 1, "The bokeh's edge, from soft at -1 to a bright ring at 1."),
                        (
                            "grain",
                            GRAIN,
                            0,
                            1,
                            "The share of the photo's grain that is put back where blur removed it.",
                        ),
                    )
                ),
                io.Int.Input(
                    "grain_seed",
                    default=0,
                    min=0,
                    max=MAX_SEED,
                    optional=True,
                    advanced=True,
                    tooltip="Another number gives other grain. Each frame of a batch gets its own.",
                ),
            ],
            outputs=[
                io.Image.Output("image", tooltip="The image through the lens."),
                io.Mask.Output("in_focus", tooltip="White where the image stays sharp."),
            ],
            hidden=[io.Hidden.unique_id],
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
        display.show_text(cls, f"Largest blur radius: {largest:.1f} px")
        preview = resize(result[:1].permute(0, 3, 1, 2), preview_size(size)).permute(0, 2, 3, 1)
        # Under a key of our own, which web/focus.js shows as a picture that can be clicked.
        return io.NodeOutput(
            result, in_focus, ui={"focus_preview": ui.PreviewImage(preview, cls=cls).as_dict()["images"]}
        )


def _in_colour(image: Tensor) -> Tensor:
    """The host's own nodes fail on an image of one or two channels."""
    return image if image.shape[3] >= 3 else image[..., [0, 0, 0, 1][: image.shape[3] + 2]]
