"""Makes the pictures of the docs and the help pages with DPT-Large. The README credits the photos."""

import argparse
from pathlib import Path

import numpy as np
from common import ROOT, cached_backend
from PIL import Image, ImageDraw, ImageOps
from skimage.data import astronaut

from depth_boost import (
    Aperture,
    Settings,
    boost_maps,
    depth_of_field,
    edit_depth,
    load_merger,
    parallax,
    stereo,
    to_grey,
    to_height,
    to_mask,
    to_normals,
)
from depth_boost.boost_core.merging import with_strength
from depth_boost.boost_core.ops import Pictures
from depth_boost.cli.pictures import colour_preview, draw_stages
from depth_boost.files.example import EXAMPLE_PHOTO
from depth_boost.jobs.networks import networks_of
from depth_boost.jobs.photo import boost_pictures

DOCS, HELP, TEMPLATES = ROOT / "docs" / "images", ROOT / "web" / "docs" / "images", ROOT / "workflows"
# Rough strokes, as the corners of what they cover, in shares of the photo.
SKY = [(0, 0), (0.96, 0), (0.96, 0.2), (0.92, 0.4), (0.8, 0.45), (0.7, 0.42), (0.66, 0.44), (0.64, 0.33), (0.57, 0.34)]
SKY += [(0.55, 0.44), (0.35, 0.44), (0.3, 0.41), (0.1, 0.42), (0.07, 0.28), (0, 0.28)]
HELMET = [(0.53, 1), (0.53, 0.8), (0.62, 0.68), (0.8, 0.65), (0.96, 0.74), (1, 0.86), (1, 1)]
SEED_HEAD, TWIGS = (170, 40, 800, 640), (1060, 190, 860, 540)
BIRD, FACE = (0.38, 0.48), (0.44, 0.24)


def picture(pixels):
    pixels = np.asarray(pixels)
    return Image.fromarray(pixels if pixels.dtype == np.uint8 else (pixels * 255).round().astype(np.uint8)).convert(
        "RGB"
    )


def part(pixels, left, top, width, height):
    return np.asarray(pixels)[top : top + height, left : left + width]


def sheet(path, tiles, width=1500, columns=None):
    """Labelled tiles in rows, each of the shape of its first."""
    tiles = list(tiles.items()) if isinstance(tiles, dict) else tiles
    # Help pages are shown in a narrow panel.
    columns, rows, font_size = columns or len(tiles), [], 32 if path.parent == HELP else 20
    for start in range(0, len(tiles), columns):
        height, across = np.shape(tiles[start][1])[:2]
        size, row = (width // columns, round(width // columns * height / across)), []
        for label, pixels in tiles[start : start + columns]:
            tile = picture(pixels).resize(size, Image.Resampling.LANCZOS)
            style = {"anchor": "ld", "font_size": font_size, "stroke_width": 2, "stroke_fill": "black"}
            ImageDraw.Draw(tile).text((8, size[1] - 5), label, "white", **style)
            row.append(tile)
        rows.append(np.hstack(row))
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(np.vstack(rows)).save(path, quality=82, optimize=True)


def thumbnail(name, left, right):
    halves = [np.asarray(ImageOps.fit(picture(each), (400, 400), Image.Resampling.LANCZOS)) for each in (left, right)]
    Image.fromarray(np.hstack([halves[0][:, :200], halves[1][:, 200:]])).save(TEMPLATES / f"{name}.jpg", quality=82)


def stroke(photo, corners):
    """Its mask, and the photo with it painted on."""
    mask = Image.new("1", photo.shape[1::-1])
    ImageDraw.Draw(mask).polygon([(x * mask.width, y * mask.height) for x, y in corners], 1)
    return np.array(mask), np.where(np.array(mask)[..., None], photo // 2 + np.uint8([127, 22, 42]), photo)


def compared(photo, boosted):
    one_pass = with_strength([boosted], 0)[0]
    return {"Photo": photo, "One pass": colour_preview(one_pass), "Depth Boost": colour_preview(boosted)}


def moving_pictures(bird, depth):
    frames = list(map(picture, parallax(bird, depth, BIRD, "circle", 4, seconds=3, rate=14, long_side=640)))
    frames[0].save(DOCS / "parallax.webp", save_all=True, append_images=frames[1:], duration=71, loop=0, quality=60)
    anaglyph, pair = (stereo(bird, depth, BIRD, layout=each).image for each in ("anaglyph", "half side by side"))
    sheet(DOCS / "anaglyph.jpg", {"": anaglyph}, 1000)
    thumbnail("parallax", frames[0], frames[0])
    thumbnail("stereo", anaglyph, anaglyph)
    thumbnail("video_stereo", pair, pair)


def bird_pictures(bird, dandelions, backend):
    stages = dict.fromkeys(("edges", "low", "high", "base", "patches"))
    callbacks = draw_stages(bird, stages)
    (depth,) = boost_pictures(Pictures(bird), networks_of(backend, load_merger()), Settings(), callbacks=callbacks)
    views = compared(bird, depth)
    rows = (compared(dandelions, *boost_maps(dandelions, backend)), SEED_HEAD), (views, TWIGS)
    parts = [(label, part(view, *box)) for row, box in rows for label, view in row.items()]
    sheet(DOCS / "before_after.jpg", parts, 1800, 3)
    sheet(DOCS / "stages.jpg", stages | {"result": views["Depth Boost"]}, columns=3)
    details = [(label, part(view, *at, 560, 380)) for at in ((1171, 216), (1267, 691)) for label, view in views.items()]
    sheet(DOCS / "details.jpg", details, 1680, 3)
    blurred = depth_of_field(bird, depth, BIRD, 2.5, sharp_zone=0.2).image
    sheet(DOCS / "lens.jpg", {"Photo": bird, "One click on the bird": blurred}, 1600)
    hints = {"Hint": to_grey(depth, (432, 768)), "soften 1": to_grey(depth, (432, 768), soften=1)}
    sheet(DOCS / "hint.jpg", {"Photo": bird} | hints)
    thumbnail("controlnet_z_image", bird, to_grey(depth))

    moving_pictures(bird, depth)

    twigs = 1180, 220, 600, 600
    weaker = {f"strength {each}": colour_preview(with_strength([depth], each)[0]) for each in (0, 0.5, 1)}
    sheet(HELP / "strength.jpg", {label: part(each, *twigs) for label, each in weaker.items()}, 900)
    looks = {"Default": {}, "gamma 2": {"gamma": 2}, "soften 1": {"soften": 1}, "dilate_near 1": {"dilate_near": 1}}
    sheet(HELP / "grey.jpg", {label: to_grey(depth, **look) for label, look in looks.items()}, 900, 2)
    mattes = {"Photo": bird, "Without image": to_mask(depth, 0.6, 1), "With image": to_mask(depth, 0.6, 1, image=bird)}
    sheet(HELP / "matte.jpg", {label: part(each, 1260, 760, 300, 300) for label, each in mattes.items()}, 900)


def portrait_pictures(photo, backend):
    (depth,) = boost_maps(photo, backend)
    matte = to_mask(depth, 0.5, 1, image=photo)
    blurred = depth_of_field(photo, depth, matte, 2.5, matte=matte, keep_matte_sharp=True).image
    sheet(DOCS / "portrait.jpg", {"Photo": photo, "Matte": matte, "Through the lens": blurred})
    thumbnail("portrait", blurred, blurred)
    thumbnail("portrait_by_depth", matte, blurred)
    normals = to_normals(depth)
    sheet(DOCS / "relief.jpg", {"Depth": to_grey(depth), "Height": to_height(depth), "Normals": normals})
    thumbnail("relief", to_height(depth), normals)

    sheet(
        HELP / "presets.jpg",
        dict(zip(("Photo", "single", "balanced"), compared(photo, depth).values(), strict=True)),
        900,
    )
    sheet(HELP / "compression.jpg", {f"compression {each}": to_height(depth, each) for each in (0, 0.5, 1)}, 900)
    lenses = {"blur 1": (FACE, 1, 0.3), "blur 4": (FACE, 4, 0.3), "sharp_zone 0": (FACE, 4, 0)}
    looks = {label: depth_of_field(photo, depth, *lens[:2], sharp_zone=lens[2]).image for label, lens in lenses.items()}
    sheet(HELP / "focus.jpg", looks, 900)
    mask, painted = stroke(photo, HELMET)
    edits = {
        "push to far": {},
        "match point": {"point": (0.3, 0.7)},
        "offset": {"offset": -0.5},
        "smooth": {"radius": 8},
    }
    edited = {action: edit_depth(depth, mask, action, image=photo, **how) for action, how in edits.items()}
    maps = {label: colour_preview(each) for label, each in ({"Before": depth} | edited).items()}
    sheet(HELP / "edits.jpg", {"The stroke": painted} | maps, 900, 3)


def night_pictures(photo, backend):
    (depth,) = boost_maps(photo, backend, "fast")

    def lit(**options):
        return depth_of_field(photo, depth, 1.0, 1.1, sharp_zone=0.1, **options).image

    sheet(
        DOCS / "night.jpg",
        {"Photo": photo, "blades 6, highlight_gain 1": lit(aperture=Aperture(6), highlight_gain=1)},
        1600,
    )
    looks = {"Default": lit(), "highlight_gain 4": lit(highlight_gain=4)}
    looks["and blades 5"] = lit(highlight_gain=4, aperture=Aperture(5))
    sheet(HELP / "lights.jpg", {label: part(each, 1040, 260, 300, 300) for label, each in looks.items()}, 900)


def sky_pictures(photo, backend):
    (depth,) = boost_maps(photo, backend, "fast")
    mask, painted = stroke(photo, SKY)
    before, after = (to_grey(each, gamma=2) for each in (depth, edit_depth(depth, mask, image=photo)))
    sheet(DOCS / "sky.jpg", {"A rough stroke": painted, "Before": before, "push to far": after}, 1800)
    thumbnail("repair_a_map", painted, after)


def video_pictures(photo, backend):
    frames = np.stack([part(photo, left, 120, 900, 900) for left in range(240, 640, 100)])
    greys = [to_grey(each) for each in boost_maps(frames, backend, Settings(high_view="none", budget=0), clip=True)]
    sheet(DOCS / "video.jpg", [("", each) for each in (*frames, *greys)], 1200, len(frames))
    thumbnail("video", frames[-1], greys[-1])
    thumbnail("video_depth_of_field", frames[-1], depth_of_field(frames[-1], greys[-1], (0.5, 0.5), 3).image)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("dandelions", "night", "sunset"):
        parser.add_argument(name, type=Path, help="dandelions at 1920x1080, and two cities at 1600x900")
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    paths = EXAMPLE_PHOTO, options.dandelions, options.night, options.sunset
    bird, dandelions, night, sunset = (np.array(Image.open(path).convert("RGB")) for path in paths)
    backend = cached_backend("dpt-large", options.cache)
    bird_pictures(bird, dandelions, backend)
    portrait_pictures(astronaut(), backend)
    night_pictures(night, backend)
    sky_pictures(sunset, backend)
    video_pictures(bird, backend)
