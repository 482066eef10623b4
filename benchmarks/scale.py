"""Time and peak memory outside the network as the job grows, each case in a fresh process. Linux only."""

import multiprocessing
import re
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from common import photo, seconds
from standins import look, scene

from depth_boost import Backend, boost_maps, defocus, depth_of_field
from depth_boost.models.catalogue import MODELS

# Planned as DPT-Large is, but all but free to run.
INSTANT = Backend(look, MODELS["dpt-large"].spec)


def lens_depth(height, width):
    """Discs and bars over a slope, spanning 0 to 1 with soft edges."""
    depth = cv2.GaussianBlur(scene(0, height, width)[1], (0, 0), 1)
    return (depth - depth.min()) / np.ptp(depth)


def boosting(path, height, width, frames):
    image = photo(height, width, path)
    images = np.stack([np.roll(image, index, 1) for index in range(frames)])
    return partial(boost_maps, images, INSTANT, clip=frames > 1)


def defocusing(path, focus):
    image, depth = photo(2160, 3840, path).astype(np.float32) / 255, lens_depth(2160, 3840)
    return partial(defocus, image, depth, focus, 40 / max(focus, 1 - focus), input_is_linear=True)


def photographing(path, height, width):
    """With everything on: highlights, soft edges and grain."""
    return partial(depth_of_field, photo(height, width, path), lens_depth(height, width), 1.0, 100 * 40 / 3840)


def cross_fading(path):
    image, position = photo(2160, 3840, path).astype(np.float32) / 255, lens_depth(2160, 3840)[..., None] * 12

    def blur():
        result = image * (1 - position).clip(0)
        for step in range(1, 13):
            disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(40 * step / 12) + 1,) * 2).astype(np.float32)
            result += cv2.filter2D(image, -1, disc / disc.sum()) * (1 - np.abs(position - step)).clip(0)

    return blur


def gigabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9


def measure(prepare, *arguments):
    function = prepare(*arguments)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = gigabytes("VmRSS")
    return seconds(function), gigabytes("VmHWM") - before


def report(label, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        time, memory = pool.apply(measure, arguments)
    print(f"| {label} | {time:.2f} s | {memory:.2f} GB |", flush=True)


def run(options):
    for label, *job in (
        ("1 MP", 866, 1155, 1),
        ("12 MP", 3000, 4000, 1),
        ("120 MP", 9487, 12649, 1),
        *((f"{frames} frames of 720p", 720, 1280, frames) for frames in (1, 10, 100)),
    ):
        report(label, boosting, options.photo, *job)


def lens(options):
    report("Twelve cross-faded OpenCV discs", cross_fading, options.photo)
    for label, *size in (("4K", 2160, 3840), ("24 MP", 4000, 6000)):
        report(f"depth_of_field at {label}", photographing, options.photo, *size)
    for label, focus in (("near", 1), ("far", 0)):
        report(f"defocus at 4K, 40 px, {label} focus", defocusing, options.photo, focus)
