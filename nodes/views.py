"""New views of a photo: parallax, and stereo of photos and of video."""

from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor

from ..boost_core.depth_map import DepthMap
from ..boost_core.errors import DepthBoostError, check_choice
from ..boost_core.layers import Scene
from ..boost_core.ops import Pictures, Size, as_unit_floats
from ..boost_core.options import LAYOUTS, DepthPicture, Parallax, Pivoting, Stereo
from ..boost_core.outputs import show_image
from ..boost_core.views import Pivot, pivot_of
from ..jobs.video_stereo import VideoStereo
from ..jobs.views import BYTES_PER_PIXEL, move_through, stereo_pairs, write_move
from . import sockets
from .host import display, io, memory
from .host import video as host_video
from .host.text import show_text
from .sockets import CATEGORY, MATTE_TIP, batch, widgets

RESULTS = ("video", "frames", "mask only")
PLATE_TIP = "The same view without what is in front, such as an inpainted copy. What is uncovered comes from it."
UNCOVERED_TIP = "White on the photo where something hidden comes into view. Inpaint it for a clean plate."
NAME_TIP = "For filename_prefix. Players know the layout by it."


def _optional_inputs() -> list[Any]:
    return [
        io.Mask.Input("matte", optional=True, tooltip=MATTE_TIP),
        io.Image.Input("plate", optional=True, tooltip=PLATE_TIP),
    ]


class DepthBoostParallax(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        tooltip = "video: for Save Video. frames: for other nodes, at 25 MB each in 1080p. mask only: for inpainting."
        return io.Schema(
            "DepthBoostParallax",
            "Parallax",
            CATEGORY,
            description="Moves a camera through a photo. Click the preview to set what stays still.",
            search_aliases=["3d photo", "ken burns", "camera move", "dolly", "2.5d"],
            has_intermediate_output=True,
            inputs=[
                io.Image.Input("image", tooltip="One photo."),
                sockets.depth_input(),
                *widgets(Parallax.declared() + Pivoting.declared()),
                io.Combo.Input("result", options=list(RESULTS), default=RESULTS[0], tooltip=tooltip),
                *_optional_inputs(),
            ],
            outputs=[
                io.Video.Output("video", tooltip="If result is video."),
                io.Image.Output("frames", tooltip="If result is frames."),
                io.Mask.Output("uncovered", tooltip=UNCOVERED_TIP),
            ],
        )

    @classmethod
    def execute(
        cls,
        image: Tensor,
        depth: list[DepthMap],
        result: str,
        matte: Tensor | None = None,
        plate: Tensor | None = None,
        **inputs: Any,
    ) -> io.NodeOutput:
        check_choice("result", result, RESULTS)
        if len(image) > 1 or len(depth) > 1:
            raise DepthBoostError("Parallax takes one photo, and this is a batch. Pick one with Image From Batch.")
        image = sockets.in_colour(image)
        memory.make_room(Pictures(image).size, BYTES_PER_PIXEL)
        move = move_through(image, depth[0], _pivot(inputs), Parallax.among(inputs), matte, plate, memory.device())
        show_text(f"{len(move)} frames of {move.size}")
        advance = display.counter(len(move))
        video: Any = display.unavailable("Set Parallax's result to video.")
        frames: Any = display.unavailable("Set Parallax's result to frames.")
        if result == "video":
            video = host_video.new_video(lambda path: write_move(path, move, advance))
        elif result == "frames":
            memory.check_fits(len(move) * move.size.area * image.shape[3] * 4, "Set result to video, or lower seconds.")
            frames = batch((frame.cpu() for frame in move), len(move), advance)
        return io.NodeOutput(video, frames, move.uncovered()[None], ui=_picker(image[0], inputs))


class DepthBoostStereo(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "DepthBoostStereo",
            "Stereo",
            CATEGORY,
            description="A photo or a batch for two eyes. Click the preview to set what lies on the screen.",
            search_aliases=["3d", "side by side", "sbs", "anaglyph", "vr"],
            is_output_node=True,
            inputs=[
                sockets.image_input(),
                sockets.depth_input(),
                *widgets(Stereo.declared() + Pivoting.declared()),
                *_optional_inputs(),
            ],
            outputs=[
                io.Image.Output("image", tooltip="Both eyes."),
                io.Mask.Output("uncovered", tooltip=UNCOVERED_TIP),
                io.String.Output("name", tooltip=NAME_TIP),
            ],
        )

    @classmethod
    def execute(
        cls,
        image: Tensor,
        depth: list[DepthMap],
        matte: Tensor | None = None,
        plate: Tensor | None = None,
        **inputs: Any,
    ) -> io.NodeOutput:
        image = sockets.in_colour(image)
        stereo = Stereo.among(inputs)
        memory.make_room(Pictures(image).size, BYTES_PER_PIXEL)
        mattes, plates = ([None] if each is None else list(each) for each in (matte, plate))
        pairs = stereo_pairs(image, depth, _pivot(inputs), stereo, mattes, plates, device=memory.device())
        uncovered = torch.empty(image.shape[:3])

        def images() -> Iterator[Tensor]:
            for index, pair in enumerate(pairs):
                uncovered[index] = pair.uncovered()
                yield pair.image().cpu()

        both = batch(images(), len(image), display.counter(len(image)))
        return io.NodeOutput(both, uncovered, _name(stereo), ui=_picker(image[0], inputs))


class DepthBoostVideoStereo(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "DepthBoostVideoStereo",
            "Video Stereo",
            CATEGORY,
            description="A video of any length for two eyes, with its sound.",
            search_aliases=["3d video", "side by side", "sbs", "anaglyph", "vr"],
            has_intermediate_output=True,
            inputs=[
                *sockets.video_and_depth_inputs(),
                *widgets(Stereo.declared() + Pivoting.declared()),
                *sockets.video_polarity_input(),
                io.Video.Input("matte", optional=True, tooltip=MATTE_TIP),
                io.Image.Input("plate", optional=True, tooltip=PLATE_TIP),
            ],
            outputs=[
                io.Video.Output("video", tooltip="With the source's timing, colour and sound, for Save Video."),
                io.String.Output("name", tooltip=NAME_TIP),
            ],
        )

    @classmethod
    def execute(
        cls, video: Any, depth: Any, matte: Any = None, plate: Tensor | None = None, **inputs: Any
    ) -> io.NodeOutput:
        stereo = Stereo.among(inputs)
        shown: dict[str, Any] = {}

        def show(index: int, scene: Scene) -> None:
            display.check_cancelled()
            show_text(f"Frames written: {index + 1}")
            if not index:
                shown.update(_picker(as_unit_floats(scene.image), inputs))

        with host_video.sources_of(video, depth, matte) as (source, depths, mattes):
            memory.make_room(Size(source.height, source.width), BYTES_PER_PIXEL)
            job = VideoStereo(source, _pivot(inputs), stereo, plate, device=memory.device(), matte=mattes)
            maps = job.read_depth(depths, DepthPicture.among(inputs))
            return io.NodeOutput(
                host_video.new_video(lambda path: job.write(path, maps, show)), _name(stereo), ui=shown
            )


def _pivot(inputs: Mapping[str, Any]) -> Pivot:
    return pivot_of(Pivoting.among(inputs))


def _name(stereo: Stereo) -> str:
    return "stereo" + LAYOUTS[stereo.layout]


def _picker(photo: Tensor, inputs: dict[str, Any]) -> dict[str, Any]:
    return display.picker({"result": show_image(photo, Size(*photo.shape[:2]).within(display.PICKER_SIDE))}, inputs)
