"""A mask that is painted on its node. Load Image's mask editor replaces the photo, which runs the network again."""

import json
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor

from ..boost_core.errors import DepthBoostError
from ..boost_core.ops import Pictures, Size, luma, resize, view
from ..boost_core.outputs import show_picture
from .host import display, io
from .sockets import CATEGORY

MAX_BRUSH = 50
# About ten minutes of painting without a pause.
MAX_POINTS = 20_000
# A photo is known by this many rises across, in as many rows. Those of its copies differ in at most this many.
HASH_SIDE = 8
HASH_NOISE = 0.002
MAX_HASH_DISTANCE = 10


class Stroke(NamedTuple):
    """As web/paint.js writes it. width: a percentage of the short side. points: each (x, y) in 0..1.

    photo: the signature of the one that it was painted on. Without one, it is for any photo.
    """

    width: float
    erases: bool
    points: list[tuple[float, float]]
    photo: str = ""


class DepthBoostPaintMask(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        tooltip = "The next stroke's width, as a percentage of the short side."
        return io.Schema(
            "DepthBoostPaintMask",
            "Paint Mask",
            CATEGORY,
            description="Paint a mask over the photo. What comes before this node does not run again.",
            search_aliases=["brush", "mask editor"],
            is_output_node=True,
            inputs=[
                io.Image.Input("image", tooltip="The photo to paint over."),
                io.Float.Input("brush", default=15, min=0.5, max=MAX_BRUSH, step=0.5, tooltip=tooltip),
                io.String.Input(
                    "strokes",
                    default="",
                    socketless=True,
                    extra_dict={"hidden": True},
                    tooltip="What has been painted.",
                ),
            ],
            outputs=[io.Mask.Output("mask", tooltip="White where you painted, at the photo's size.")],
        )

    @classmethod
    def execute(cls, image: Tensor, brush: float, strokes: str) -> io.NodeOutput:
        pictures = Pictures(image)
        small = pictures.size.within(display.PICKER_SIDE)
        signature = _signature(pictures[0])
        painted = _parsed(strokes)
        own = [stroke for stroke in painted if _is_alike(stroke.photo or signature, signature)]
        mask = resize(_drawn(own, small), pictures.size)[0]
        others = sorted({stroke.photo for stroke in painted} - {stroke.photo for stroke in own})
        inputs = {"brush": brush, "strokes": strokes}
        shown = display.picker(
            {"result": show_picture(pictures[0], small)}, inputs, photo=signature, other_photos=others
        )
        return io.NodeOutput(mask, ui=shown)


def _signature(picture: Tensor) -> str:
    """A difference hash, which grading and resizing leave much as it is."""
    grey = luma(view(picture, Size(HASH_SIDE, HASH_SIDE + 1)))
    return np.packbits((grey.diff() > HASH_NOISE).numpy()).tobytes().hex()


def _is_alike(first: str, second: str) -> bool:
    return (int(first, 16) ^ int(second, 16)).bit_count() <= MAX_HASH_DISTANCE


def _parsed(text: str) -> list[Stroke]:
    try:
        strokes = [Stroke(**each) for each in json.loads(text or "[]")]
        for stroke in strokes:
            int(stroke.photo or "0", 16)
        points = [(x, y) for stroke in strokes for x, y in stroke.points]
        valid = all(0 < each.width <= MAX_BRUSH for each in strokes) and all(0 <= x <= 1 >= y >= 0 for x, y in points)
    except TypeError, ValueError, RecursionError:
        valid = False
    if not valid:
        raise DepthBoostError("Paint Mask cannot read its strokes. Press clear on the node, and paint again.")
    if len(points) > MAX_POINTS:
        raise DepthBoostError(f"The strokes have over {MAX_POINTS} points. Press clear, and use a wider brush.")
    return strokes


def _drawn(strokes: list[Stroke], size: Size) -> Tensor:
    canvas = Image.new("L", size[::-1])
    pen = ImageDraw.Draw(canvas)
    for stroke in strokes:
        level = 0 if stroke.erases else 255
        radius = stroke.width / 200 * min(size)
        points = [(x * size.width, y * size.height) for x, y in stroke.points]
        for start, (x, y) in pairwise(points[:1] + points):
            display.check_cancelled()
            pen.line([start, (x, y)], level, round(2 * radius))
            pen.ellipse([x - radius, y - radius, x + radius, y + radius], level)
    return torch.from_numpy(np.array(canvas))[None, None] / 255
