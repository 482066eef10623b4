"""Nodes that read and write files."""

from typing import Any

import torch

from ..boost_core.depth_map import DepthMap
from ..boost_core.errors import DepthBoostError, check_range
from ..boost_core.ops import Pictures, view
from ..boost_core.outputs import preview_size, show_depth
from ..boost_core.spec import Kind
from ..files.atomic import write_atomically
from ..files.depth_files import encode_depth, load_depth
from ..files.example import EXAMPLE_PHOTO
from ..files.formats import FORMATS, DepthFormat
from ..files.images import SUFFIXES, read_image
from . import sockets
from .host import display, folders, io, ui
from .sockets import CATEGORY, choice, number

MAX_EXAMPLE_FRAMES = 32
# The example clip is this size, and pans by this many pixels a frame.
CLIP_SCALE = 0.5
PAN_STEP = 4


class DepthBoostSaveDepth(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        tooltip = (
            "png: 16-bit, near white. png-near-black: for Photoshop and After Effects. "
            "exr: float inverse depth. exr-distance: float distance from near to far, for Blender and Nuke."
        )
        return io.Schema(
            "DepthBoostSaveDepth",
            "Save Depth",
            CATEGORY,
            description="Saves 16-bit PNG or float EXR, with no colour curve, and never over another file.",
            is_output_node=True,
            inputs=[
                sockets.depth_input(),
                io.String.Input(
                    "filename_prefix", default="depth", tooltip="A name, or folder/name, inside the output folder."
                ),
                choice("format", FORMATS, tooltip),
                number(
                    "near",
                    DepthFormat.near,
                    0.001,
                    1e6,
                    0.01,
                    "For exr-distance: how far the nearest point is, in your scene's units.",
                ),
                number("far", DepthFormat.far, 0.001, 1e6, 0.01, "For exr-distance: how far the farthest point is."),
                io.Boolean.Input(
                    "hard_edges",
                    default=False,
                    tooltip="Leave no in-between pixels on depth steps, as compositors expect.",
                ),
            ],
            hidden=[io.Hidden.prompt, io.Hidden.extra_pnginfo],
        )

    @classmethod
    def execute(
        cls, depth: list[DepthMap], filename_prefix: str, format: str, near: float, far: float, hard_edges: bool
    ) -> io.NodeOutput:
        form, text, written = DepthFormat(format, near, far, hard_edges), folders.workflow_text(cls), []
        for each, path in zip(depth, folders.output_paths(filename_prefix, form.suffix, depth[0].size), strict=False):
            display.check_cancelled()
            write_atomically(path, encode_depth(each, form, text))
            written.append(path)
        if form.suffix == ".png":
            return io.NodeOutput(ui={"images": folders.saved(written)})
        # Browsers cannot show EXR.
        preview = ui.PreviewImage(show_depth(depth[0], preview_size(depth[0].size))[None], cls=cls)
        return io.NodeOutput(ui={**preview.as_dict(), "files": folders.saved(written)})


class DepthBoostLoadDepth(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        files = [path.name for path in folders.input_files() if path.suffix.lower() in {*SUFFIXES, ".exr"}]
        tooltip = "A depth file in the input folder. Files from Save Depth state their own kind and polarity."
        return io.Schema(
            "DepthBoostLoadDepth",
            "Load Depth",
            CATEGORY,
            description="Loads a depth file at its full precision: 16-bit PNG or TIFF, or float EXR.",
            inputs=[
                io.Combo.Input("file", options=files, upload=io.UploadType.image, tooltip=tooltip),
                *sockets.kind_inputs(),
                sockets.far_to_near_input(),
            ],
            outputs=sockets.depth_outputs(),
        )

    @classmethod
    def validate_inputs(cls, file: str | None) -> bool | str:
        """In place of the list's own check, so that a file uploaded a moment ago is accepted."""
        try:
            return file is None or bool(folders.input_path(file))
        except DepthBoostError as error:
            return str(error)

    @classmethod
    def fingerprint_inputs(cls, file: str, **_: Any) -> tuple[int, int]:
        status = folders.input_path(file).stat()
        return status.st_mtime_ns, status.st_size

    @classmethod
    def execute(cls, file: str, kind: Kind, polarity: str, far_to_near: float) -> io.NodeOutput:
        return sockets.with_image([load_depth(folders.input_path(file), kind, polarity, far_to_near)])


class DepthBoostExampleImage(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        tooltip = "1 is the photo; more make a short, slow pan across it, to try clips."
        return io.Schema(
            "DepthBoostExampleImage",
            "Example Image",
            CATEGORY,
            description="A CC0 photo that comes with the pack. Replace it with Load Image.",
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
