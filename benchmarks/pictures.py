"""Makes the pictures in the docs with DPT-Large."""

import argparse
from pathlib import Path

import numpy as np
from common import ROOT, cached_backend
from PIL import Image, ImageDraw, ImageOps

from depth_boost import Settings, boost_maps, depth_of_field, load_merger
from depth_boost.boost_core.ops import Pictures
from depth_boost.boost_core.pipeline import boost_pictures
from depth_boost.cli.pictures import colour_preview, draw_stages
from depth_boost.cli.run import STAGES
from depth_boost.files.images import read_image
from depth_boost.models.outline_network import find_outlines

FOLDER = ROOT / "docs" / "images"
# Left and top, as shares of the photo, of the details shown at 100%.
DETAILS = ((0.61, 0.2), (0.66, 0.64))

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("photo", type=Path, help="the example photo")
parser.add_argument("portrait", type=Path)
parser.add_argument("night", type=Path, help="a photo with lights in it")
parser.add_argument("--cache", type=Path)
options = parser.parse_args()


def sheet(name, tiles, columns, size):
    result = Image.new("RGB", (columns * size[0], -(-len(tiles) // columns) * size[1]))
    for index, (label, pixels) in enumerate(tiles):
        pixels = np.asarray(pixels)
        tile = Image.fromarray(pixels if pixels.dtype == np.uint8 else (pixels * 255).astype(np.uint8))
        tile = tile.resize(size, Image.Resampling.LANCZOS)
        ImageDraw.Draw(tile).text((10, 6), label, "white", font_size=20, stroke_width=2, stroke_fill="black")
        result.paste(tile, (index % columns * size[0], index // columns * size[1]))
    result.save(FOLDER / name, quality=88)


FOLDER.mkdir(exist_ok=True)
image, backend = read_image(options.photo).pixels, cached_backend("dpt-large", options.cache)
stages = dict.fromkeys(STAGES)
(depth,) = boost_pictures(
    Pictures(image), backend, load_merger(), find_outlines, Settings(), callbacks=draw_stages(image, stages)
)
views = {
    "Photo": image,
    "One pass": colour_preview(boost_maps(image, backend, "single")[0]),
    "Depth Boost": colour_preview(depth),
}
sheet("before_after.jpg", list(views.items())[1:], 2, (880, 495))
sheet("stages.jpg", [*stages.items(), ("result", views["Depth Boost"])], 3, (560, 315))
corners = [(round(top * image.shape[0]), round(left * image.shape[1])) for left, top in DETAILS]
sheet(
    "details.jpg",
    [(label, view[top : top + 380, left : left + 560]) for top, left in corners for label, view in views.items()],
    3,
    (560, 380),
)
blurred = depth_of_field(image, depth, (0.38, 0.48), 1.2, sharp_zone=0.2).image
sheet("lens.jpg", [("Photo", image), ("Focused on the bird", blurred)], 2, (880, 495))

# One pass with outlines is enough for these two.
outlined, tiles = Settings(high_view="none", budget=0), []
for path, focus, blur in ((options.portrait, (0.5, 0.5), 1.5), (options.night, 1.0, 0.7)):
    photo = np.asarray(ImageOps.fit(Image.open(path).convert("RGB"), (1760, 990), Image.Resampling.LANCZOS))
    blurred = depth_of_field(photo, boost_maps(photo, backend, outlined)[0], focus, blur, sharp_zone=0.3).image
    tiles += [("Photo", photo), ("Through the lens", blurred)]
sheet("lens_portrait_night.jpg", tiles, 2, (880, 495))
