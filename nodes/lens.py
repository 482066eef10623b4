"""Depth of field."""

from typing import Any

import torch
from torch import Tensor

from ..boost_core.depth_map import DepthMap
from ..boost_core.errors import DepthBoostError, check_choice
from ..boost_core.lens import MAX_BLADES, MAX_BLUR_PERCENT, Aperture, depth_of_field
from ..boost_core.ops import Pictures, one_each, resize
from ..boost_core.outputs import preview_size
from . import host, sockets
from .host import io, ui
from .sockets import CATEGORY, choice, number

FOCUS_MODES = ("point", "value", "mask")
# The lens's peak memory.
BYTES_PER_PIXEL = 160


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
                    "The largest blur radius, as a percentage of the long side, so any resolution looks alike.",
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
                    "highlight_gain", 0, 0, 100, 0.1, "Brightens clipped highlights as they blur, for stronger bokeh."
                ),
                io.Int.Input(
                    "blades",
                    default=0,
                    min=0,
                    max=MAX_BLADES,
                    advanced=True,
                    tooltip="0 for round bokeh, or 3 and more for a polygon.",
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
                io.Mask.Input("focus_mask", optional=True, tooltip="When focusing by mask: white on the subject."),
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
        blades: int,
        rotation: float,
        anamorphic: float,
        focus_mask: Tensor | None = None,
        **lens: Any,
    ) -> io.NodeOutput:
        check_choice("focus_by", focus_by, FOCUS_MODES)
        if focus_by == "mask" and focus_mask is None:
            raise DepthBoostError(
                "focus_by is 'mask', but focus_mask is not connected. Connect one, or focus by a point."
            )
        count, aperture = len(image), Aperture(blades, rotation, anamorphic)
        targets: Any = {"point": [(focus_x, focus_y)], "value": [focus], "mask": focus_mask}[focus_by]
        image, size = _in_colour(image), Pictures(image).size
        host.make_room(size, BYTES_PER_PIXEL)
        result, in_focus = torch.empty(image.shape), torch.empty(image.shape[:3])
        frames = zip(image, one_each(depth, count, "depth maps"), one_each(targets, count, "masks"), strict=True)
        for index, (frame, each, target) in enumerate(frames):
            host.check_cancelled()
            blurred = depth_of_field(frame.to(host.device()), each, target, aperture=aperture, **lens)
            result[index], in_focus[index] = map(torch.as_tensor, blurred)
        preview = resize(result[:1].permute(0, 3, 1, 2), preview_size(size)).permute(0, 2, 3, 1)
        # Under a key of our own, which web/focus.js shows as a picture that can be clicked.
        return io.NodeOutput(
            result, in_focus, ui={"focus_preview": ui.PreviewImage(preview, cls=cls).as_dict()["images"]}
        )


def _in_colour(image: Tensor) -> Tensor:
    """The host's own nodes fail on an image of one or two channels."""
    return image if image.shape[3] >= 3 else image[..., [0, 0, 0, 1][: image.shape[3] + 2]]
