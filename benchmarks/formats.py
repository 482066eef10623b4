"""Reading and writing each kind of file, beside OpenCV's bare decoding or encoding of it."""

import argparse
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import tifffile
from common import photo

from depth_boost import depth_from_image, load_depth
from depth_boost.files.depth.maps import encode_depth
from depth_boost.files.formats import DepthFormat
from depth_boost.files.photos.colour import for_networks
from depth_boost.files.photos.images import read_image
from depth_boost.files.photos.photo import Photo
from depth_boost.files.photos.writing import encode_photo

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--size", type=int, nargs=2, default=(4000, 6000), metavar=("HEIGHT", "WIDTH"))
options = parser.parse_args()


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def row(name, ours, theirs=None):
    print(f"| {name} | {ours:.2f} s | {f'{ours / theirs:.1f}' if theirs else ''} |", flush=True)


eight = photo(*options.size)
deep = eight.astype(np.uint16) * 257
light = (eight / np.float32(255)) ** 2
depth = depth_from_image(cv2.GaussianBlur(light[..., 1], (0, 0), 3) + 0.1)
print("| | CPU time | Times OpenCV's |\n|---|---|---|")
with tempfile.TemporaryDirectory() as folder:
    for name, pixels, form in (
        ("8-bit.jpg", eight, "jpeg"),
        ("8-bit.png", eight, "png"),
        ("16-bit.png", deep, "png"),
        ("16-bit.tif", deep, "tiff"),
        ("float.tif", light, "tiff"),
        ("float.exr", light, "exr"),
    ):
        path, known = Path(folder, name), form != "exr"
        ours = seconds(lambda: path.write_bytes(encode_photo(Photo(pixels), form)))  # noqa: B023
        row(f"Write {name}", ours, known and seconds(cv2.imwrite, f"{folder}/theirs{path.suffix}", pixels))
        row(f"Read {name}", seconds(read_image, path), known and seconds(cv2.imread, str(path), -1))
    tifffile.imwrite(path := Path(folder, "lzw.tif"), deep, compression="lzw", predictor=True)
    row("Read 16-bit LZW .tif", seconds(read_image, path), seconds(cv2.imread, str(path), -1))
    row("Show a plate to the network", seconds(lambda: for_networks(Photo(light))))
    for form in map(DepthFormat, ("png", "exr-distance")):
        path = Path(folder, f"depth{form.suffix}")
        row(f"Save depth, {form.name}", seconds(lambda: path.write_bytes(encode_depth(depth, form))))  # noqa: B023
        row(f"Load depth, {form.name}", seconds(load_depth, path))
