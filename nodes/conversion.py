"""Cheap nodes that follow the network, so that adjusting them never runs it again."""

from typing import Any

from torch import Tensor

from ..boost_core.clips import depth_from_clip
from ..boost_core.depth_map import DepthMap, depth_from_image
from ..boost_core.merging import with_strength
from ..boost_core.ops import Pictures
from ..boost_core.options import Boosting, DepthPicture, DepthRange, Hint
from ..boost_core.outputs import hint_size
from ..jobs.tools import hints, range_masks
from . import sockets
from .host import io, memory
from .host.text import show_text
from .latents import latent_size
from .sockets import CATEGORY, DEPTH, batch, widgets


class DepthBoostToImage(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        tooltip = "Pixels for each cell of the latent. 0 recognises it; set this if the size on the node is wrong."
        return io.Schema(
            "DepthBoostToImage",
            "Depth To Image",
            CATEGORY,
            description="A grey IMAGE and a MASK. The defaults are what depth ControlNets expect.",
            inputs=[
                sockets.depth_input(),
                *widgets(Hint.declared()),
                io.Latent.Input(
                    "latent", optional=True, tooltip="Match this latent's size in pixels, in place of width and height."
                ),
                io.Float.Input(
                    "latent_ratio", default=0, min=0, max=128, step=1, optional=True, advanced=True, tooltip=tooltip
                ),
            ],
            outputs=[
                io.Image.Output("image", tooltip="Three equal channels."),
                io.Mask.Output("mask", tooltip="The same values."),
            ],
        )

    @classmethod
    def execute(
        cls, depth: list[DepthMap], latent: dict[str, Any] | None = None, latent_ratio: float = 0, **inputs: Any
    ) -> io.NodeOutput:
        hint = Hint(**inputs)
        size = latent_size(latent, latent_ratio) if latent else hint_size(depth[0].size, hint)
        show_text(str(size))
        grey = batch(hints(depth, hint, size, memory.device()), len(depth))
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
                *widgets(DepthRange.declared()),
                io.Image.Input(
                    "image", optional=True, tooltip="The photo. With it, the mask is a soft matte with its hair."
                ),
            ],
            outputs=[io.Mask.Output("mask", tooltip="White inside the range.")],
        )

    @classmethod
    def execute(cls, depth: list[DepthMap], image: Tensor | None = None, **inputs: Any) -> io.NodeOutput:
        if image is not None:
            memory.make_room(Pictures(image).size)
        return io.NodeOutput(batch(range_masks(depth, DepthRange(**inputs), image, memory.device()), len(depth)))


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
                *widgets(Boosting.declared("strength")),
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
                *widgets(DepthPicture.declared()),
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
    def execute(cls, image: Tensor, shared_range: bool = True, **inputs: Any) -> io.NodeOutput:
        if shared_range:
            return io.NodeOutput(depth_from_clip(image, **inputs))
        return io.NodeOutput([depth_from_image(each, **inputs) for each in image])
