"""Progress, Cancel and pictures on a node."""

from collections.abc import Callable
from typing import Any

import comfy.model_management as manager
from comfy.utils import ProgressBar
from comfy_api.latest import ui
from comfy_execution.graph_utils import ExecutionBlocker
from PIL import Image, ImageDraw
from torch import Tensor

from ...boost_core.depth_map import DepthMap
from ...boost_core.ops import Size
from ...boost_core.outputs import show_depth, show_raw
from ...boost_core.spec import Kind

CROP_SIDE = 256
RESULT_SIDE = 640
PICKER_SIDE = 1024


def check_cancelled() -> None:
    manager.throw_exception_if_processing_interrupted()


def progress(kind: Kind) -> Callable[[int, int, Tensor], None]:
    bar = ProgressBar(0)

    def advance(done: int, total: int, raw: Tensor) -> None:
        check_cancelled()
        # Labelled, since the host leaves the last picture on a node that was cancelled.
        crop = show_raw(raw, kind, Size.of(raw.shape).within(CROP_SIDE))
        bar.update_absolute(done, total, _preview(crop, f"Crop {done} of {total}"))

    return advance


def counter(total: int) -> Callable[[int], None]:
    """Gets how many are done."""
    bar = ProgressBar(total)

    def advance(done: int) -> None:
        check_cancelled()
        bar.update_absolute(done)

    return advance


def unavailable(remedy: str) -> Any:
    """An output that was not made. A node that is wired to it fails with this message."""
    return ExecutionBlocker(remedy)


def show_result(depth: DepthMap) -> None:
    """In place of the last crop. The host writes the preview's size below it, so the label gives the map's."""
    picture = show_depth(depth, depth.size.within(RESULT_SIDE))
    ProgressBar(1).update_absolute(1, 1, _preview(picture, f"Map: {depth.size}"))


def _preview(picture: Tensor, label: str) -> tuple[str, Image.Image, int]:
    image = Image.fromarray((picture * 255).byte().numpy())
    side = max(image.size)
    ImageDraw.Draw(image).text(
        (6, 4), label, "white", font_size=max(10, side // 22), stroke_width=2, stroke_fill="black"
    )
    return "JPEG", image, side


def picker(pictures: dict[str, Tensor], inputs: dict[str, Any], **facts: Any) -> dict[str, Any]:
    """A node's output for web/picker.js: (h, w, C) pictures by name, and the inputs that they were made with."""
    # The host cuts to eight bits without rounding.
    files = {name: ui.PreviewImage(each[None] + 0.5 / 255).as_dict()["images"][0] for name, each in pictures.items()}
    return {"picker": [{"pictures": files, "inputs": inputs, **facts}]}
