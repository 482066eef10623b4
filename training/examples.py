"""Training examples, from procedural scenes, stored so that an interrupted run carries on."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor

from ..boost_core.merging import PatchBatch, match
from ..boost_core.ops import blur, mean, spread
from ..files.atomic import write_atomically
from .faults import imitate
from .scenes import compose, make_scene, soften, spanning

# An example is float16 (7, h, w): the closed form's base, detail and result, the target, and RGB.
MAPS = 4
SCENES_PER_FILE = 100
# A procedural scene stands for a crop of an image with this short side.
IMAGE_SIDE = 1000
# Targets are as soft as a good estimate, in pixels, since sharpening is not the merge's job.
TARGET_SOFTNESS = 1.1


def example(patches: PatchBatch, truth: Tensor) -> Tensor:
    matched = match(patches)
    target = (truth - mean(patches.base)) / spread(patches.base)
    # The broad shape is the closed form's business; the network is asked only for what lies within its sight.
    target = target - blur(target - matched.merged, 32)
    return torch.cat([matched.base, matched.detail, matched.merged, target, patches.colour], 1)[0].clamp(-50, 50).half()


def from_scenes(seed: int, number: int, photos: Sequence[np.ndarray]) -> list[Tensor]:
    random = np.random.default_rng([seed, number])
    examples = []
    for _ in range(SCENES_PER_FILE):
        colour, layers = make_scene(random, photos)
        base = imitate(random, colour, layers, spanning(random, 1.3, 2.6), crop=False)
        detail = imitate(random, colour, layers, 1, crop=True)
        truth = soften(compose(layers), TARGET_SOFTNESS)
        maps = [torch.from_numpy(values).float()[None, None] for values in (base, detail, truth)]
        rgb = torch.from_numpy(colour).float().permute(2, 0, 1)[None]
        examples.append(example(PatchBatch(maps[0], maps[1], rgb, random.uniform(0.2, 0.4), IMAGE_SIDE), maps[2]))
    return examples


def stored(path: Path, make: Callable[[], list[Tensor]]) -> list[Tensor]:
    if not path.exists():
        write_atomically(path, save({f"{index:04}": item.contiguous() for index, item in enumerate(make())}))
    return [item for _, item in sorted(load(path.read_bytes()).items())]
