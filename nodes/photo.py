"""The photo that the templates start from."""

import torch

from ..boost_core.ops import Size, as_batch, as_unit_floats
from ..boost_core.outputs import preview_size, show_image
from ..files.photos.images import SUFFIXES, mention_gain_map, read_srgb
from .host import folders, io, ui
from .host.example import EXAMPLE, place_examples
from .sockets import CATEGORY

# The browser shows these by itself. Any other photo gets a preview when it is run.
BROWSER_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".gif", ".bmp"}


class DepthBoostPhoto(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        place_examples()
        files = [path.name for path in folders.input_files() if path.suffix.lower() in SUFFIXES]
        tooltip = "Drop your photo on this node, or upload or choose one."
        return io.Schema(
            "DepthBoostPhoto",
            "Load Photo",
            CATEGORY,
            description="Loads your photo. Until you drop one on it, it holds a CC0 example.",
            inputs=[io.Combo.Input("photo", options=[EXAMPLE, *files], upload=io.UploadType.image, tooltip=tooltip)],
            outputs=[
                io.Image.Output("image", tooltip="The photo, upright."),
                io.Mask.Output("transparency", tooltip="White where it is transparent, as Load Image's mask is."),
            ],
        )

    @classmethod
    def validate_inputs(cls, photo: str | None) -> bool | str:
        place_examples()
        return folders.input_problem(photo)

    @classmethod
    def fingerprint_inputs(cls, photo: str) -> tuple[int, int]:
        return folders.input_stamp(photo)

    @classmethod
    def execute(cls, photo: str) -> io.NodeOutput:
        path = folders.input_path(photo)
        pixels = as_unit_floats(as_batch(read_srgb(path)))
        mention_gain_map(path)
        channels = pixels.shape[3]
        transparency = 1 - pixels[..., -1] if channels in (2, 4) else torch.zeros(pixels.shape[:3])
        image = pixels[..., [0, 1, 2] if channels >= 3 else [0, 0, 0]]
        if path.suffix.lower() in BROWSER_SUFFIXES:
            return io.NodeOutput(image, transparency)
        preview = show_image(image[0], preview_size(Size(*image.shape[1:3])))
        return io.NodeOutput(image, transparency, ui=ui.PreviewImage(preview[None], cls=cls))
