"""How much of a rough brush stroke's error Depth Edit's snapping removes, on photos with true mattes."""

import argparse
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from depth_boost import edit_depth
from depth_boost.boost_core.ops import Size, blur, resize


def rough_stroke(truth, seed, error=0.025):
    """Without fine detail, and wandering to both sides of the outline by about this share of the short side."""
    size, sigma = Size(*truth.shape), error * min(truth.shape)
    noise = resize(torch.randn(1, 1, 7, 7, generator=torch.Generator().manual_seed(seed)), size)
    return (blur(torch.tensor(truth).float()[None, None], sigma) > 0.5 + 0.4 * noise.tanh())[0, 0].numpy()


def selected(stroke, image):
    """What an edit acts on, when the map is flat and gives no help. One pixel gives it a range."""
    flat = np.zeros(stroke.shape, np.float32)
    flat[0, 0] = 1
    return edit_depth(flat, stroke, "offset", offset=1, image=image) - flat > 0.5


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="of NAME.png with NAME_alpha.png")
    print("| Photo | Wrong as painted, % of the picture | Snapped |\n|---|---|---|")
    for path in (path for folder in parser.parse_args().folders for path in sorted(folder.glob("*_alpha.png"))):
        image = np.array(Image.open(path.with_name(path.name.replace("_alpha", ""))).convert("RGB"))
        truth = np.array(Image.open(path).convert("L")) > 127
        strokes = [rough_stroke(truth, 0), rough_stroke(~truth, 1)]
        pairs = [
            (stroke != each, selected(stroke, image) != each)
            for stroke, each in zip(strokes, (truth, ~truth), strict=True)
        ]
        before, after = 100 * np.mean(pairs, (0, 2, 3))
        print(f"| {path.stem.removesuffix('_alpha')} | {before:.2f} | {after:.2f} |")
