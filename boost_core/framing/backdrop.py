"""A perfectly plain backdrop, on which a network has nothing to go by and invents a shape.

It is flattened only where the photo and the map agree: all of it is behind, and all else is in front. A white shirt on
white, a silhouette or a soft shadow leaves the whole of it as the network saw it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from ..ops import TINY, Size, blur, dilate, erode, fade, in_strips, resize, view

Colour = tuple[float, ...]

# Regions are judged at this long side.
SIDE = 384
# A cell is plain within this distance from the backdrop's colour.
PLAIN = 2.5 / 255
# Perfectly plain means no grain: this share of the pixels in plain cells is within a grey level of the colour.
GRAINLESS_SHARE = 0.85
# A backdrop takes this share of the picture's border, unlike a burnt-out window.
BORDER_SHARE = 0.3
# A network's outline is vague by this many cells, so neither side is judged there.
RIM = 12
BEHIND = 0.75  # From the backdrop's usual depth at 0 to the subject's at 1, all of the backdrop stays below this.
IN_FRONT = 0.3  # The subject stays above this...
STRAYS = 0.01  # ...but for this share of it.
# A pixel stops being the backdrop's over these distances from its colour, the first of which covers JPEG's ringing.
PIXEL_DISTANCES = (6 / 255, 16 / 255)


class _Regions(NamedTuple):
    """On a grid: 1 on the plain cells that reach the border, and on those of any other colour."""

    backdrop: Tensor
    subject: Tensor


def find_backdrop(pictures: Sequence[Tensor]) -> Colour | None:
    """The colour, if every one of a shot's pictures has it as a plain backdrop."""
    border = _border(_small(pictures[0]))
    alike = (border[:, None] - border[::4]).abs_().amax(2) <= PLAIN
    colour = tuple(border[alike[:, alike.sum(0).argmax()]].median(0).values.tolist())
    return colour if all(_has_backdrop(picture, colour) for picture in pictures) else None


def lies_behind(depth: Tensor, picture: Tensor, colour: Colour) -> bool:
    """Whether the map, (1, 1, H, W), agrees that this colour is a backdrop. On a blank picture any map does."""
    regions = _regions(picture, colour)
    if not regions.subject.any() or not regions.backdrop.any():
        return True
    small = resize(depth, Size.of(regions.subject.shape))
    backdrop, subject = (small[_core(region)] for region in regions)
    nearest = backdrop.max()
    farthest = subject.quantile(STRAYS)
    behind, in_front = (backdrop.median().lerp(subject.median(), share) for share in (BEHIND, IN_FRONT))
    return bool(subject.median() > backdrop.median() and nearest < behind and farthest > in_front)


def flatten_backdrop(depth: Tensor, picture: Tensor, colour: Colour, far: float) -> Tensor:
    """(1, 1, H, W) with the backdrop at `far`, and the gaps through which it shows."""
    regions = _regions(picture, colour)
    if not regions.subject.any():
        return torch.full_like(depth, far)
    if not regions.backdrop.any():
        return depth
    small = resize(depth, Size.of(regions.subject.shape))
    backdrop, subject = (small[_core(region)].median() for region in regions)
    # Specks of the same colour are part of the subject.
    nearby = blur(dilate(erode(1 - regions.subject, 1), RIM // 2), 1.5)

    def flatten(values: Tensor, pixels: Tensor, nearby: Tensor) -> Tensor:
        plain = fade(_distance(pixels / 255, colour), *PIXEL_DISTANCES)
        behind = fade((values - backdrop) / (subject - backdrop).clamp(min=TINY), BEHIND, 1)
        return values.lerp(values.new_tensor(far), nearby * plain * behind)

    return in_strips(flatten, depth, picture, resize(nearby, Size.of(depth.shape)), axis=2)


def _small(picture: Tensor) -> Tensor:
    return view(picture, Size.of(picture.shape).within(SIDE))


def _distance(pixels: Tensor, colour: Colour) -> Tensor:
    return (pixels - torch.tensor(colour).view(3, 1, 1)).abs_().amax(1, keepdim=True)


def _border(values: Tensor) -> Tensor:
    return torch.cat([values[0, :, 0], values[0, :, -1], values[0, :, :, 0], values[0, :, :, -1]], 1).T


def _has_backdrop(picture: Tensor, colour: Colour) -> bool:
    plain = _distance(_small(picture), colour) <= PLAIN
    if _border(plain).float().mean() < BORDER_SHARE:
        return False
    pixels = F.interpolate(picture, plain.shape[2:], mode="nearest-exact") / 255
    return bool((_distance(pixels, colour)[plain] < 1.5 / 255).float().mean() >= GRAINLESS_SHARE)


def _regions(picture: Tensor, colour: Colour) -> _Regions:
    plain = _distance(_small(picture), colour) <= PLAIN
    labels = torch.from_numpy(ndimage.label(plain[0, 0].numpy())[0])[None, None]
    return _Regions((plain & torch.isin(labels, _border(labels))).float(), (~plain).float())


def _core(region: Tensor) -> Tensor:
    """The region less its rim, or as much of the rim as leaves something."""
    return next(core for rim in (RIM, RIM // 4, 0) if (core := erode(region, rim) > 0).any())
