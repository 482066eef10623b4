"""Scores as a table, and maps beside their truth as one picture."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import torch
from PIL import Image, ImageDraw

from ..boost_core.depth_map import DepthMap
from ..boost_core.ops import Pictures, Size, resize
from ..boost_core.outputs import colourise, show_depth, show_picture
from ..files.photos.images import read_image
from ..files.photos.png import encode_png
from ..files.record import record_text
from .datasets import Scene

Row = Mapping[str, float]
TILE_WIDTH = 480
# A contact sheet shows at most this many scenes, so that it can still be opened.
MAX_SCENES = 100
ROUGH_COLUMNS = ("cost", "seconds", "edge_px")


def mean_row(rows: Collection[Row]) -> dict[str, float]:
    keys = [key for key in next(iter(rows)) if all(key in row for row in rows)]
    return {key: float(np.nanmean([row[key] for row in rows])) for key in keys}


def table(rows: Mapping[str, Row]) -> str:
    """In Markdown, which also reads well in a terminal."""
    keys = list(dict.fromkeys(key for row in rows.values() for key in row))
    lines = [["", *keys], ["---"] * (len(keys) + 1)]
    for name, row in rows.items():
        lines.append(
            [name, *(f"{row[key]:.{1 if key in ROUGH_COLUMNS else 4}f}" if key in row else "" for key in keys)]
        )
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths, strict=True)) + " |" for line in lines)


def contact_sheet(scenes: Sequence[Scene], maps: Iterable[DepthMap]) -> bytes:
    """A row for each scene: photo, map, truth."""
    rows = []
    for scene, depth in zip(scenes[:MAX_SCENES], maps, strict=False):
        pictures, truth = Pictures(read_image(scene.image).pixels), scene.disparity()
        size: Size = pictures.size.scaled(TILE_WIDTH / pictures.size.width)
        far, near = np.nanpercentile(truth, [0.1, 99.9])
        shown = torch.from_numpy(np.nan_to_num((truth - far) / (near - far))).float()
        tiles = [
            show_picture(pictures[0], size),
            show_depth(depth, size),
            colourise(resize(shown[None, None], size)[0, 0]),
        ]
        row = Image.fromarray((torch.cat(tiles, 1) * 255).byte().numpy())
        ImageDraw.Draw(row).text((6, 4), scene.name, "white", stroke_width=2, stroke_fill="black", font_size=16)
        rows.append(np.asarray(row))
    return encode_png(np.concatenate(rows), record_text())
