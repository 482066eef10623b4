"""The README's picture of the depth-of-field template, in a real ComfyUI with DPT-Large."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

from common import ROOT
from PIL import Image

from browser import boxes, drop, frontend, queue, settle  # isort: skip (they are found through `common`)
from server import comfyui  # isort: skip

BIRD = 0.38, 0.42
# Room for each node's badge.
MARGIN = 24

with (
    TemporaryDirectory() as base,
    comfyui(Path(base)) as server,
    frontend(server, {"width": 1920, "height": 1080}) as page,
):
    drop(page, ROOT / "workflows" / "depth_of_field.json")
    page.evaluate("app.canvas.ds.scale = 1; app.canvas.ds.offset = [120, 170]; app.canvas.setDirty(true, true)")
    queue(page, server)
    picker = page.locator("depth-boost-picker canvas:visible")
    box = picker.bounding_box()
    picker.click(position={"x": BIRD[0] * box["width"], "y": BIRD[1] * box["height"]})
    page.mouse.move(0, 0)
    page.evaluate("app.canvas.deselectAll()")
    page.wait_for_timeout(6000)
    settle(page)
    left, top = (min(box[key] for box in boxes(page)) - MARGIN for key in ("x", "y"))
    right, bottom = (max(box[key] for box in boxes(page)) + MARGIN for key in ("right", "bottom"))
    screen = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    screen.crop((left, top, right, bottom)).save(ROOT / "docs" / "images" / "graph.jpg", quality=88, optimize=True)
