"""Depth of field, on photos and on video."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from ..boost_core.depth_map import DepthMap
from ..boost_core.errors import DepthBoostError
from ..boost_core.notices import notify
from ..boost_core.ops import Focus, Pictures, Size, as_tensor, as_unit_floats, one_each, resize
from ..boost_core.options import DepthPicture, Focusing, Following, Lens
from ..boost_core.outputs import show_image
from ..jobs.lens import Blurred, blur_image, for_frame
from ..jobs.video_lens import VideoLens
from . import sockets
from .host import display, io, memory
from .host import video as host_video
from .host.text import show_text
from .sockets import CATEGORY, MATTE_TIP, WIDGET_NAMES, widgets

# Prompts that were saved by the first release hold only this many of the lens's settings.
FIRST_SETTINGS = 7
# The lens's peak memory for each pixel of a tile, and about the largest tile.
BYTES_PER_PIXEL = 240
TILE = Size(2160, 3840)
ALIASES = ["bokeh", "defocus", "lens blur", "dof"]
FOCUS_MASK_TIP = "White on what to focus on."


class DepthBoostDepthOfField(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "DepthBoostDepthOfField",
            "Depth Of Field",
            CATEGORY,
            description="Lens blur with true occlusion, in linear light. Click the preview to focus.",
            search_aliases=ALIASES,
            is_output_node=True,
            inputs=[
                io.Image.Input("image", tooltip="The sharp photo. Alpha and values above 1 are kept."),
                sockets.depth_input(),
                *widgets(Focusing.declared() + Lens.declared()[:FIRST_SETTINGS]),
                io.Mask.Input("focus_mask", optional=True, tooltip=FOCUS_MASK_TIP),
                io.Mask.Input("matte", optional=True, tooltip=MATTE_TIP),
                *widgets(Lens.declared()[FIRST_SETTINGS:], optional=True),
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
        focus_mask: Tensor | None = None,
        matte: Tensor | None = None,
        **inputs: Any,
    ) -> io.NodeOutput:
        image = sockets.in_colour(image)
        maps = one_each(depth, len(image), "depth maps")
        masks, mattes = (
            one_each([None] if each is None else list(each), len(image), "masks") for each in (focus_mask, matte)
        )
        lens = _ready_lens(inputs, Pictures(image).size)
        result = torch.empty(image.shape)
        in_focus = torch.empty(image.shape[:3])
        largest = 0.0
        for index, picture in enumerate(image):
            focus = _focus(inputs, masks[index])
            arguments = picture, maps[index], focus, for_frame(lens, index), mattes[index]
            blurred = blur_image(*arguments, device=memory.device(), on_tile=display.check_cancelled)
            result[index], in_focus[index] = map(torch.as_tensor, blurred.defocused)
            largest = max(largest, blurred.optics.largest_radius)
            if not index:
                shown = _picker(blurred, masks[0], inputs)
        shown["picker"][0]["largest_radius"] = largest
        return io.NodeOutput(result, in_focus, ui=shown)


class DepthBoostVideoDepthOfField(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "DepthBoostVideoDepthOfField",
            "Video Depth Of Field",
            CATEGORY,
            description="Lens blur on a video of any length. The focus follows its subject, and can be pulled.",
            search_aliases=[*ALIASES, "rack focus", "focus pull"],
            has_intermediate_output=True,
            inputs=[
                *sockets.video_and_depth_inputs(),
                *widgets(Focusing.declared() + Following.declared()),
                *sockets.video_polarity_input(),
                io.Mask.Input("focus_mask", optional=True, tooltip=FOCUS_MASK_TIP),
                io.Video.Input("matte", optional=True, tooltip=MATTE_TIP),
                *widgets(Lens.declared(), optional=True),
            ],
            outputs=[io.Video.Output("video", tooltip="With the source's timing, colour and sound, for Save Video.")],
        )

    @classmethod
    def execute(
        cls, video: Any, depth: Any, focus_mask: Tensor | None = None, matte: Any = None, **inputs: Any
    ) -> io.NodeOutput:
        mask = None if focus_mask is None else focus_mask[0]
        shown: dict[str, Any] = {}

        def show(index: int, blurred: Blurred) -> None:
            display.check_cancelled()
            show_text(f"Frames written: {index + 1}")
            if not index:
                shown.update(_picker(blurred, mask, inputs))

        with host_video.sources_of(video, depth, matte) as (source, depths, mattes):
            lens = _ready_lens(inputs, Size(source.height, source.width))
            job = VideoLens(
                source, _focus(inputs, mask), Following.among(inputs), lens, device=memory.device(), matte=mattes
            )
            maps = job.read_depth(depths, DepthPicture.among(inputs))
            return io.NodeOutput(host_video.new_video(lambda path: job.write(path, maps, show)), ui=shown)


def _ready_lens(inputs: Mapping[str, Any], image: Size) -> Lens:
    """With room made for it on the device."""
    lens = Lens.among({**inputs, "seed": inputs.get(WIDGET_NAMES["seed"], Lens.seed)})
    memory.make_room(min(image, TILE, key=lambda each: each.area), BYTES_PER_PIXEL)
    return lens


def _focus(inputs: Mapping[str, Any], mask: Tensor | None) -> Focus:
    focusing = Focusing.among(inputs)
    if mask is not None and (focusing.focus_by == "mask" or (focusing.focus_by == "auto" and mask.any())):
        return mask
    if focusing.focus_by == "mask":
        raise DepthBoostError("focus_by is 'mask', but focus_mask is not connected. Connect one, or focus by a point.")
    if mask is not None and mask.any():
        notify(f"Set focus_by to auto to use focus_mask. It is not used while focus_by is {focusing.focus_by}.")
    return focusing.focus if focusing.focus_by == "value" else (focusing.focus_x, focusing.focus_y)


def _picker(blurred: Blurred, focus_mask: Tensor | None, inputs: Mapping[str, Any]) -> dict[str, Any]:
    """From the guide, web/focus.js works out what will be sharp. Its channels are depth, matte and focus mask."""
    scene = blurred.scene
    size = scene.size.within(display.PICKER_SIDE)

    def small(values: Tensor | None) -> Tensor:
        return (
            torch.zeros(size)
            if values is None
            else resize(values.view(1, 1, *values.shape[-2:]).float(), size)[0, 0].cpu()
        )

    focused = small(focus_mask)
    pictures = {
        "result": show_image(as_unit_floats(as_tensor(blurred.defocused.image)), size),
        "photo": show_image(as_unit_floats(scene.image), size),
        "guide": torch.stack([small(scene.depth), small(scene.matte), (focused > focused.max() / 2).float()], 2),
    }
    facts = {"long_side": max(scene.size), "largest_radius": blurred.optics.largest_radius}
    return display.picker(
        pictures, vars(blurred.optics.lens) | dict(inputs), has_focus_mask=bool(focused.any()), **facts
    )
