"""The network on a CPU, against stock float32 `transformers` and against the paper's pipeline."""

import tempfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import torch
import transformers
from common import photo, seconds

from depth_boost import boost, boost_maps, load_backend, save_depth
from depth_boost.boost_core.ops import Pictures, Size, resize, resize_depth
from depth_boost.boost_core.outlines import snap
from depth_boost.evaluation.datasets import find_scenes
from depth_boost.files.photos.images import read_image
from depth_boost.models.catalogue import MODELS
from depth_boost.models.depth_anything import configuration
from depth_boost.models.locate import fetch
from depth_boost.models.outline_network import find_outlines
from depth_boost.models.paper_unet import PaperUNet

# The patches that the authors' program picks on each scene.
PAPER_PATCHES = {"Adirondack": 86, "Jadeplant": 86, "Motorcycle": 82, "Piano": 43, "Pipes": 104, "Playtable": 56}
# Its whole-image pass is 1344 to 1568 pixels long on those scenes; the smallest stands for all, in its favour.
PAPER_HIGH_VIEW = (896, 1344)


@cache
def stock(folder=None):
    name = folder or fetch(MODELS["dpt-large"], [])
    return transformers.AutoModelForDepthEstimation.from_pretrained(name).float().eval().requires_grad_(False)


@cache
def ours():
    return load_backend("dpt-large", device="cpu")


def stock_seconds(height, width, repeats=1):
    model = stock()
    # The stock neck assumes a square.
    with model.neck.register_forward_pre_hook(lambda _, args: (args[0], height // 16, width // 16)):
        return seconds(partial(model, torch.rand(1, 3, height, width)), repeats)


def random_depth_anything(width, folder):
    transformers.DepthAnythingForDepthEstimation(configuration(width)).save_pretrained(folder)
    return folder


def passes(options):
    with tempfile.TemporaryDirectory() as folder:
        small = random_depth_anything(384, folder)
        for label, theirs, backend in (
            ("DPT-Large", stock(), ours()),
            ("Depth Anything V2 Small, random weights", stock(small), load_backend(small, device="cpu")),
        ):
            side, network = backend.spec.native_size, backend.predict
            crop = torch.from_numpy(photo(side, side, options.photo)).permute(2, 0, 1)[None].contiguous() / 255
            slow, fast = partial(theirs, (crop - network.mean) / network.deviation), partial(network, crop)
            before, after = seconds(slow, 3, warm=True), seconds(fast, 5, warm=True)
            print(
                f"{label}, {network.compute_dtype}: "
                f"{after:.3f} s against {before:.3f} s, {before / after:.2f} times as fast"
            )
            if backend is ours():
                exact = slow().predicted_depth
                error = (fast() - exact).square().mean().sqrt() / (exact.max() - exact.min())
                print(f"  RMS difference: {error:.2%} of the range")


def file_to_file(path, backend, merger="closed-form"):
    with tempfile.TemporaryDirectory() as folder:
        save_depth(boost_maps(read_image(path).pixels, backend, merger=merger)[0], Path(folder, "depth.png"))


def pipeline(options):
    unit, image = stock_seconds(384, 384, 3), photo(2160, 3840, options.photo)
    boost(image, ours(), "single")
    total = seconds(partial(boost, image, ours()))
    print(f"balanced at 4K: {total:.1f} s, or {total / unit:.1f} stock passes")

    spent = []

    def timed(crops):
        maps = []
        spent.append(seconds(lambda: maps.append(ours().predict(crops))))
        return maps[0]

    with tempfile.TemporaryDirectory() as folder:
        cv2.imwrite(path := f"{folder}/photo.jpg", photo(3000, 4000, options.photo)[..., ::-1])
        for merger in ("closed-form", "network"):
            spent.clear()
            total = seconds(partial(file_to_file, Path(path), replace(ours(), predict=timed), merger))
            rest = total - sum(spent)
            print(
                f"balanced at 12 MP, file to file, {merger}: {total:.1f} s, "
                f"{rest:.2f} s ({rest / total:.1%}) outside the network"
            )


def outlines(options):
    """What the outline network adds at 4K, on a real map of the photo."""
    image = photo(2160, 3840, options.photo)
    crop, picture = torch.rand(1, 3, 384, 384), Pictures(image)[0]
    merged = resize(torch.from_numpy(boost(image, ours(), "single"))[None, None], Size(1080, 1920))
    native = seconds(partial(ours().predict, crop), 2)
    plain = seconds(partial(resize_depth, merged, Size(2160, 3840)), 2)
    added = seconds(partial(snap, merged, picture, find_outlines), 2) - plain
    print(f"Outlines at 4K: {added:.2f} s, or {added / native:.2f} native passes of {native:.2f} s")


def against_the_paper(options):
    """The baseline would take hours, so each kind of pass is timed and multiplied by the plan's counts."""
    if not options.dataset:
        return print("Not measured: name the Middlebury folder.")
    low, double, high = stock_seconds(384, 384, 3), stock_seconds(768, 768, 2), stock_seconds(*PAPER_HIGH_VIEW)
    with torch.no_grad():
        merge = seconds(partial(PaperUNet().generate, torch.rand(1, 2, 1024, 1024)), 3)
    scenes = [scene for scene in find_scenes(options.dataset) if scene.name in PAPER_PATCHES]
    theirs = np.mean([low + high + merge + PAPER_PATCHES[scene.name] * (low + double + 2 * merge) for scene in scenes])
    boost(photo(384, 384), ours(), "single")
    mine = np.mean([seconds(partial(file_to_file, scene.image, ours())) for scene in scenes])
    print(
        f"Stock passes: {low:.2f} s at 384, {double:.1f} s at 768, {high:.1f} s for the whole image; "
        f"a U-Net merge {merge:.2f} s"
    )
    print(f"The paper's plan: {theirs:.0f} s an image. balanced: {mine:.1f} s, {theirs / mine:.1f} times as fast")
