"""What a further 1080p view costs beside one bicubic `grid_sample`, and a photo's first view at several sizes."""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from common import hardware, photo, seconds

from depth_boost import load_depth, parallax, stereo

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("photo", type=Path)
parser.add_argument("depth", type=Path)
options = parser.parse_args()
print(hardware())
values = load_depth(options.depth).values.numpy()

image, depth = photo(1080, 1920, options.photo), cv2.resize(values, (1920, 1080), interpolation=cv2.INTER_CUBIC)
picture = torch.from_numpy(image).permute(2, 0, 1)[None].contiguous() / 255
grid = F.affine_grid(0.99 * torch.eye(2, 3)[None], picture.shape, align_corners=False)
unit = seconds(lambda: F.grid_sample(picture, grid, "bicubic", align_corners=False), 5)
for move in ("sway", "circle", "dolly"):
    film = parallax(image, depth, None, move, seconds=1, rate=6)
    each = seconds(lambda film=film: list(film), 3) / len(film)
    print(f"A further {move} frame: {each:.3f} s, {each / unit:.1f} times a grid_sample of {unit:.3f} s")
for size in ((400, 600), (1080, 1920), (4000, 6000)):
    image, depth = (
        photo(*size, options.photo),
        np.float32(cv2.resize(values, size[::-1], interpolation=cv2.INTER_CUBIC)),
    )
    print(f"{size}: a stereo pair {seconds(lambda image=image, depth=depth: stereo(image, depth)):.2f} s")
