"""Progress, Cancel and text on a node."""

from collections.abc import Callable, Sequence
from typing import Any

import comfy.model_management as manager
from comfy.utils import ProgressBar
from PIL import Image
from server import PromptServer
from torch import Tensor

from ...boost_core.ops import Size
from ...boost_core.outputs import show_raw
from ...boost_core.planning import ImagePlan, cost_in_words
from ...boost_core.spec import Kind

LIVE_PREVIEW_SIDE = 256


def check_cancelled() -> None:
    manager.throw_exception_if_processing_interrupted()


def progress(kind: Kind) -> Callable[[int, int, Tensor], None]:
    bar = ProgressBar(0)

    def advance(done: int, total: int, raw: Tensor) -> None:
        check_cancelled()
        picture = show_raw(raw, kind, Size.of(raw.shape).within(LIVE_PREVIEW_SIDE))
        preview = ("JPEG", Image.fromarray((picture * 255).byte().numpy()), LIVE_PREVIEW_SIDE)
        bar.update_absolute(done, total, preview)

    return advance


def show_text(node: Any, text: str) -> None:
    PromptServer.instance.send_progress_text(text, node.hidden.unique_id)


def show_cost(node: Any, plans: Sequence[ImagePlan]) -> None:
    show_text(node, cost_in_words([plan.whole for plan in plans]))
