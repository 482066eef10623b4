"""Repairing a map, and making a relief of it."""

from typing import Any

from torch import Tensor

from ..boost_core.depth_map import DepthMap
from ..boost_core.options import Edit, Relief
from ..boost_core.outputs import show_depth, to_normals
from ..jobs.tools import edit_maps, heights
from . import sockets
from .host import display, io, memory
from .sockets import CATEGORY, DEPTH, batch, widgets


class DepthBoostEdit(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "DepthBoostEdit",
            "Depth Edit",
            CATEGORY,
            description="Repairs a map under a mask, without running the network again. Edits chain.",
            search_aliases=["repair depth", "paint depth", "fix sky"],
            is_output_node=True,
            inputs=[
                sockets.depth_input(),
                io.Mask.Input("mask", tooltip="White on what to repair. An empty mask changes nothing."),
                *widgets(Edit.declared()),
                io.Image.Input("image", optional=True, tooltip="The photo. Without it, the mask is used as painted."),
            ],
            outputs=sockets.depth_outputs(),
        )

    @classmethod
    def execute(cls, depth: list[DepthMap], mask: Tensor, image: Tensor | None = None, **inputs: Any) -> io.NodeOutput:
        edit = Edit(**inputs)
        memory.make_room(depth[0].size)
        maps = edit_maps(depth, mask, edit, image, memory.device(), display.check_cancelled)
        picture = show_depth(maps[0], maps[0].size.within(display.PICKER_SIDE))
        return sockets.with_image(maps, display.picker({"result": picture}, inputs))


class DepthBoostToNormals(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "DepthBoostToNormals",
            "Depth To Normals",
            CATEGORY,
            description="A normal map and a height map for relief, with large steps compressed so that detail shows.",
            search_aliases=["normal map", "height map", "bump map", "displacement", "bas-relief"],
            inputs=[sockets.depth_input(), *widgets(Relief.declared())],
            outputs=[
                io.Image.Output("normals", tooltip="A tangent-space normal map."),
                io.Image.Output("height", tooltip="The relief in grey, high white."),
                DEPTH.Output("relief", tooltip="The same height, for Save Depth's 16 bits."),
            ],
        )

    @classmethod
    def execute(cls, depth: list[DepthMap], **inputs: Any) -> io.NodeOutput:
        relief = Relief(**inputs)
        greys = batch(heights(depth, relief), len(depth))
        normals = batch((to_normals(height, relief) for height in greys), len(depth))
        return io.NodeOutput(normals, sockets.as_image(greys), [DepthMap.of(height) for height in greys])
