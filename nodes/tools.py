"""Repairing a map, and making a relief of it."""

from typing import Any

from torch import Tensor

from ..boost_core.depth_map import DepthMap
from ..boost_core.ops import Pictures, as_masks
from ..boost_core.outputs import edit_maps, show_depth, to_height, to_normals
from ..boost_core.settings import WRAPS
from ..boost_core.tools import ACTIONS, CONVENTIONS, MAX_NORMAL_STRENGTH, MAX_PERCENT, MIN_RADIUS_PERCENT, Edit, Relief
from ..models.outline_network import find_outlines
from . import sockets
from .host import display, io, memory
from .sockets import CATEGORY, DEPTH, batch, choice, number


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
                choice(
                    "action",
                    ACTIONS,
                    "push to far: for a sky. match point: the depth at the point, for a mirror or a poster. "
                    "offset: nearer or farther, keeping its shape. smooth: irons out bumps.",
                ),
                number("point_x", 0.5, 0, 1, 0.001, "For match point: from the left edge at 0 to the right at 1."),
                number("point_y", 0.5, 0, 1, 0.001, "For match point: from the top edge at 0 to the bottom at 1."),
                number("offset", Edit.offset, -1, 1, 0.01, "For offset: a share of the range. Above 0 is nearer."),
                number(
                    "radius",
                    Edit.radius,
                    MIN_RADIUS_PERCENT,
                    MAX_PERCENT,
                    0.1,
                    "For smooth: the size of the bumps to remove, as a percentage of the short side.",
                ),
                number(
                    "snap",
                    Edit.snap,
                    0,
                    MAX_PERCENT,
                    0.5,
                    "How far the mask's edge may move to the photo's outline, as a percentage of the short side. "
                    "0 for an exact or a feathered mask.",
                ),
                io.Image.Input("image", optional=True, tooltip="The photo. Without it, the mask is used as painted."),
            ],
            outputs=sockets.depth_outputs(),
        )

    @classmethod
    def execute(
        cls,
        depth: list[DepthMap],
        mask: Tensor,
        point_x: float,
        point_y: float,
        image: Tensor | None = None,
        **how: Any,
    ) -> io.NodeOutput:
        edit, size = Edit(point=(point_x, point_y), **how), depth[0].size
        pictures = None if image is None else Pictures(image)
        memory.make_room(size)
        masks = as_masks(mask, size)
        maps = edit_maps(depth, masks, edit, pictures, find_outlines, memory.device(), display.check_cancelled)
        inputs = {"action": edit.action, "point_x": point_x, "point_y": point_y}
        return sockets.with_image(
            maps, display.picker({"result": show_depth(maps[0], size.within(display.PICKER_SIDE))}, inputs)
        )


class DepthBoostToNormals(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "DepthBoostToNormals",
            "Depth To Normals",
            CATEGORY,
            description="A normal map and a height map for relief, with large steps compressed so that detail shows.",
            search_aliases=["normal map", "height map", "bump map", "displacement", "bas-relief"],
            inputs=[
                sockets.depth_input(),
                choice("convention", CONVENTIONS, "OpenGL for Blender, Unity and Godot. DirectX for Unreal."),
                number(
                    "strength",
                    Relief.strength,
                    0,
                    MAX_NORMAL_STRENGTH,
                    0.05,
                    "How steep the normal map is. The height map does not change.",
                ),
                number(
                    "compression",
                    Relief.compression,
                    0,
                    1,
                    0.01,
                    "0 is the depth itself. At 0.5 a step keeps a tenth of its height, and at 1 a hundredth.",
                ),
                choice(
                    "wrap", WRAPS, "As the map was made: x for a 360 photo, xy for a tiling texture.", advanced=True
                ),
            ],
            outputs=[
                io.Image.Output("normals", tooltip="A tangent-space normal map."),
                io.Image.Output("height", tooltip="The relief in grey, high white."),
                DEPTH.Output("relief", tooltip="The same height, for Save Depth's 16 bits."),
            ],
        )

    @classmethod
    def execute(cls, depth: list[DepthMap], **how: Any) -> io.NodeOutput:
        relief = Relief(**how)
        heights = batch((to_height(each, relief) for each in depth), len(depth))
        normals = batch((to_normals(height, relief) for height in heights), len(depth))
        return io.NodeOutput(normals, sockets.as_image(heights), [DepthMap.of(height) for height in heights])
