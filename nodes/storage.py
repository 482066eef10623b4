"""Nodes that read and write files."""

from typing import Any

import torch

from ..boost_core.depth_map import DepthMap
from ..boost_core.errors import check_range
from ..boost_core.ops import Pictures, view
from ..boost_core.options import DepthFile, DepthPicture, FileKind, Saving
from ..boost_core.outputs import preview_size, show_depth
from ..files.atomic import write_new
from ..files.depth.maps import encode_depth, load_depth
from ..files.example import EXAMPLE_PHOTO
from ..files.formats import DepthFormat
from ..files.photos.images import SUFFIXES, read_image
from . import sockets
from .host import display, folders, io, ui
from .host.example import EXAMPLE_MAP, place_examples
from .sockets import CATEGORY, widgets

DEPTH_SUFFIXES = SUFFIXES | {".npy"}
MAX_EXAMPLE_FRAMES = 32
RESCALE_TIP = "For exr-distance: near and far count even at 1 and 10, in place of a map's own distances."
# The example clip is this size, and pans by this many pixels a frame.
CLIP_SCALE = 0.5
PAN_STEP = 4


class DepthBoostSaveDepth(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "DepthBoostSaveDepth",
            "Save Depth",
            CATEGORY,
            description="Saves 16-bit PNG or float EXR, with no colour curve, and never over another file.",
            is_output_node=True,
            inputs=[
                sockets.depth_input(),
                io.String.Input(
                    "filename_prefix",
                    default="depth",
                    tooltip="A name, or folder/name, in the output folder. %date:yyyy-MM-dd% works as in Save Image.",
                ),
                *widgets(Saving.declared()),
                io.Boolean.Input("rescale", default=False, optional=True, advanced=True, tooltip=RESCALE_TIP),
            ],
            hidden=[io.Hidden.prompt, io.Hidden.extra_pnginfo],
        )

    @classmethod
    def execute(
        cls,
        depth: list[DepthMap],
        filename_prefix: str,
        format: str,
        near: float,
        far: float,
        hard_edges: bool,
        rescale: bool = False,
    ) -> io.NodeOutput:
        nearest = near if rescale or near != Saving.near else None
        farthest = far if rescale or far != Saving.far else None
        form = DepthFormat(format, nearest, farthest, hard_edges)
        text = folders.workflow_text(cls)
        written = []
        names = folders.output_paths(filename_prefix, form.suffix, depth[0].size)
        for each in depth:
            display.check_cancelled()
            written.append(write_new(next(names), encode_depth(each, form, text), names))
        if form.suffix == ".png":
            return io.NodeOutput(ui={"images": folders.saved(written)})
        # Browsers cannot show EXR. Given as an image, its preview is what the host's buttons would download.
        return io.NodeOutput(ui={"files": folders.saved(written), "preview": _preview(cls, depth[0])})


class DepthBoostLoadDepth(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        place_examples()
        files = [*(path.name for path in folders.input_files() if path.suffix.lower() in DEPTH_SUFFIXES), EXAMPLE_MAP]
        tooltip = "A depth file in the input folder. Files from Save Depth state their own kind and polarity."
        return io.Schema(
            "DepthBoostLoadDepth",
            "Load Depth",
            CATEGORY,
            description="Loads a depth file at its full precision, or the depth inside a phone's portrait photo.",
            inputs=[
                io.Combo.Input("file", options=files, tooltip=tooltip, extra_dict={"suffixes": sorted(DEPTH_SUFFIXES)}),
                *widgets(DepthFile.declared("kind") + DepthPicture.declared("polarity", "far_to_near")),
                *widgets(DepthFile.declared("channel"), optional=True),
            ],
            outputs=sockets.depth_outputs(),
        )

    @classmethod
    def validate_inputs(cls, file: str | None) -> bool | str:
        place_examples()
        return folders.input_problem(file)

    @classmethod
    def fingerprint_inputs(cls, file: str, **_: Any) -> tuple[int, int]:
        return folders.input_stamp(file)

    @classmethod
    def execute(cls, file: str, kind: FileKind, polarity: str, far_to_near: float, channel: str = "") -> io.NodeOutput:
        depth = load_depth(folders.input_path(file), kind, polarity, far_to_near, channel=channel.strip())
        return sockets.with_image([depth], {"caption": [str(depth.size)], "preview": _preview(cls, depth)})


class DepthBoostExampleImage(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        tooltip = "1 is the photo; more make a short, slow pan across it, to try clips."
        return io.Schema(
            "DepthBoostExampleImage",
            "Example Image",
            CATEGORY,
            description="A CC0 photo, or a short pan across it. For your own, use Load Photo.",
            inputs=[io.Int.Input("frames", default=1, min=1, max=MAX_EXAMPLE_FRAMES, tooltip=tooltip)],
            outputs=[io.Image.Output("image", tooltip="A bird on a branch.")],
        )

    @classmethod
    def execute(cls, frames: int) -> io.NodeOutput:
        check_range("frames", frames, 1, MAX_EXAMPLE_FRAMES)
        pictures = Pictures(read_image(EXAMPLE_PHOTO).pixels)
        photo = view(pictures[0], pictures.size.scaled(1 if frames == 1 else CLIP_SCALE))[0].permute(1, 2, 0)
        width = photo.shape[1] - PAN_STEP * (frames - 1)
        return io.NodeOutput(torch.stack([photo.narrow(1, PAN_STEP * frame, width) for frame in range(frames)]))


def _preview(node: Any, depth: DepthMap) -> list[str]:
    """For web/files.js."""
    return [
        each["filename"] for each in ui.PreviewImage(show_depth(depth, preview_size(depth.size))[None], cls=node).values
    ]
