"""Cheap nodes that follow the network, so that adjusting them never runs it again."""

from typing import Any

from torch import Tensor

from ..boost_core.clips import depth_from_clip
from ..boost_core.depth_map import DepthMap, depth_from_image
from ..boost_core.merging import with_strength
from ..boost_core.ops import Pictures, Size, one_each
from ..boost_core.outputs import FITS, MAX_RADIUS_PERCENT, to_grey, to_mask
from ..boost_core.spec import POLARITIES, Kind
from ..models.outline_network import find_outlines
from . import sockets
from .host import io, memory
from .host.text import show_text
from .latents import latent_size
from .sockets import CATEGORY, DEPTH, batch, choice, number

MAX_SIDE = 16384


class DepthBoostToImage(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        sides = [
            io.Int.Input(
                name, default=0, min=0, max=MAX_SIDE, tooltip="0 follows the other side, or the map if both are 0."
            )
            for name in ("width", "height")
        ]
        return io.Schema(
            "DepthBoostToImage",
            "Depth To Image",
            CATEGORY,
            description="A grey IMAGE and a MASK. The defaults are what depth ControlNets expect.",
            inputs=[
                sockets.depth_input(),
                *sides,
                choice(
                    "polarity",
                    POLARITIES,
                    "ControlNets and Resolve want near white; Photoshop and After Effects, near black.",
                ),
                choice(
                    "fit",
                    FITS,
                    "For a size of another shape: crop from the centre, as ComfyUI does, or stretch.",
                    advanced=True,
                ),
                number(
                    "outlier_percent",
                    0,
                    0,
                    49,
                    0.1,
                    "0 spans the minimum to the maximum. More clips that percentile at each end, for contrast.",
                    True,
                ),
                number(
                    "gamma",
                    1,
                    0.1,
                    10,
                    0.01,
                    "Above 1 gives the distance more of the range; below 1, the foreground.",
                    True,
                ),
                number(
                    "soften",
                    0,
                    0,
                    MAX_RADIUS_PERCENT,
                    0.05,
                    "Blur, as a percentage of the short side, to leave a ControlNet more freedom.",
                    True,
                ),
                number(
                    "dilate_near",
                    0,
                    0,
                    MAX_RADIUS_PERCENT,
                    0.05,
                    "Grow near objects by this percentage of the short side, for parallax and stereo.",
                    True,
                ),
                io.Latent.Input(
                    "latent", optional=True, tooltip="Match this latent's size in pixels, in place of width and height."
                ),
                number(
                    "latent_ratio",
                    0,
                    0,
                    128,
                    1,
                    "Pixels for each cell of the latent. 0 recognises it; set this if the size on the node is wrong.",
                    advanced=True,
                    optional=True,
                ),
            ],
            outputs=[
                io.Image.Output("image", tooltip="Three equal channels."),
                io.Mask.Output("mask", tooltip="The same values."),
            ],
        )

    @classmethod
    def execute(
        cls,
        depth: list[DepthMap],
        width: int,
        height: int,
        latent: dict[str, Any] | None = None,
        latent_ratio: float = 0,
        **look: Any,
    ) -> io.NodeOutput:
        size = depth[0].size
        if latent:
            size = latent_size(latent, latent_ratio)
        elif width and height:
            size = Size(height, width)
        elif width or height:
            size = size.scaled(width / size.width or height / size.height)
        show_text(str(size))
        grey = batch((to_grey(each, size, **look, device=memory.device()) for each in depth), len(depth))
        return io.NodeOutput(sockets.as_image(grey), grey)


class DepthBoostRangeMask(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "DepthBoostRangeMask",
            "Depth Range Mask",
            CATEGORY,
            description="Selects everything between two depths.",
            inputs=[
                sockets.depth_input(),
                number("far", 0.5, 0, 1, 0.01, "The far limit: 0 is the far end of the map's range."),
                number("near", 1, 0, 1, 0.01, "The near limit: 1 is the near end. The two may be in either order."),
                number("softness", 0.02, 0, 1, 0.01, "How far beyond the limits the mask fades out."),
                io.Image.Input(
                    "image", optional=True, tooltip="The photo. With it, the mask is a soft matte with its hair."
                ),
            ],
            outputs=[io.Mask.Output("mask", tooltip="White inside the range.")],
        )

    @classmethod
    def execute(
        cls, depth: list[DepthMap], far: float, near: float, softness: float, image: Tensor | None = None
    ) -> io.NodeOutput:
        pictures = [None] * len(depth) if image is None else one_each(Pictures(image), len(depth), "photos")
        if image is not None:
            memory.make_room(Pictures(image).size)
        masks = (
            to_mask(each, far, near, softness, picture, find_outlines, memory.device())
            for each, picture in zip(depth, pictures, strict=True)
        )
        return io.NodeOutput(batch(masks, len(depth)))


class DepthBoostStrength(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "DepthBoostStrength",
            "Detail Strength",
            CATEGORY,
            description="Sets how much of the boosted detail is kept, and where.",
            inputs=[
                DEPTH.Input("depth", tooltip="A boosted map."),
                number("strength", 1, 0, 1, 0.01, "0 is the single pass, or your own base; 1 is the full boost."),
                io.Mask.Input("mask", optional=True, tooltip="Keep the detail only where this is white."),
            ],
            outputs=sockets.depth_outputs(),
        )

    @classmethod
    def execute(cls, depth: list[DepthMap], strength: float, mask: Tensor | None = None) -> io.NodeOutput:
        masks = sockets.masks(mask, depth[0].size)
        return sockets.with_image(with_strength(depth, strength, masks, memory.device()))


class DepthBoostFromImage(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "DepthBoostFromImage",
            "Depth From Image",
            CATEGORY,
            description="Reads a painted, edited or rendered grey image as a depth map.",
            inputs=[
                io.Image.Input("image", tooltip="A grey depth picture. For a 16-bit or EXR file, use Load Depth."),
                *sockets.kind_inputs(),
                sockets.far_to_near_input(),
                io.Boolean.Input(
                    "shared_range",
                    default=True,
                    optional=True,
                    tooltip="A batch keeps one range, so a depth video stays steady. "
                    "Off, each image is stretched by itself.",
                ),
            ],
            outputs=[DEPTH.Output("depth", tooltip="For use as a base, for depth of field, or for saving.")],
        )

    @classmethod
    def execute(
        cls, image: Tensor, kind: Kind, polarity: str, far_to_near: float, shared_range: bool = True
    ) -> io.NodeOutput:
        if shared_range:
            return io.NodeOutput(depth_from_clip(image, kind, polarity, far_to_near))
        return io.NodeOutput([depth_from_image(each, kind, polarity, far_to_near) for each in image])
