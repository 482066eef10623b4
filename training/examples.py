"""Training examples, from procedural scenes and from photos, stored so that an interrupted run carries on."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor

from ..boost_core.backend import Backend
from ..boost_core.calm import calm
from ..boost_core.closed_form import match, merge_closed_form
from ..boost_core.estimate import estimate
from ..boost_core.filters import blur, mean, resize_depth, spread
from ..boost_core.geometry import Size
from ..boost_core.merge import Crops, Merged, merge
from ..boost_core.pipeline import plan_images
from ..boost_core.settings import Settings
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
# Enough for two or three levels of patches, of which all but the last become examples.
TEACHER = Settings(starved_percent=50, budget=60)


def example(crops: Crops, truth: Tensor) -> Tensor:
    matched = match(crops)
    target = (truth - mean(crops.base)) / spread(crops.base)
    # The broad shape is the closed form's business; the network is asked only for what lies within its sight.
    target = target - blur(target - matched.merged, 32)
    return torch.cat([matched.base, matched.detail, matched.merged, target, crops.colour], 1)[0].clamp(-50, 50).half()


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
        examples.append(example(Crops(maps[0], maps[1], rgb, random.uniform(0.2, 0.4), IMAGE_SIDE), maps[2]))
    return examples


def from_photo(picture: Tensor, backend: Backend) -> list[Tensor]:
    """Self-supervised, as in the paper: the target for a real crop is what finer levels later made of that place."""
    plan = plan_images([picture], backend.spec, TEACHER)[0]
    seen: list[Crops] = []

    def record(crops: Crops) -> Merged:
        for base, detail, colour in zip(*(part.cpu().split(1) for part in crops[:3]), strict=True):
            seen.append(crops._replace(base=base, detail=detail, colour=colour))
        return merge_closed_form(crops)

    draft = merge(picture, estimate(picture, plan, backend), record)
    final = calm(draft.values, draft.origin).cpu()
    examples, remaining = [], iter(seen)
    for level in plan.levels[1:-1]:
        truth = resize_depth(final, level.canvas)
        examples += [example(next(remaining), truth[..., patch.box.rows, patch.box.columns]) for patch in level.patches]
    return [item for item in examples if min(Size.of(item.shape)) >= 128]


def stored(path: Path, make: Callable[[], list[Tensor]]) -> list[Tensor]:
    if not path.exists():
        write_atomically(path, save({f"{index:04}": item.contiguous() for index, item in enumerate(make())}))
    return [item for _, item in sorted(load(path.read_bytes()).items())]
