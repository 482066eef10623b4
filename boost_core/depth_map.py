"""The finished depth map, and conversions between it and other kinds of depth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID

import numpy as np
import torch
from torch import Tensor

from .errors import DepthBoostError, check_range
from .ops import TINY, Array, Size, as_batch, as_tensor, as_unit_floats, check_finite, split_greys, without_holes
from .options import DepthPicture
from .spec import Kind

# Percentiles are kept in steps of a tenth of a percent, from about this many evenly spread pixels.
QUANTILES = 1001
SAMPLES = 1 << 16
# The robust range leaves out this percentage of pixels at each end.
OUTLIER_PERCENT = 0.1
# Channels may differ this much on average, as after JPEG; more is a colour map or a photo.
MAX_TINT = 0.02
# Networks round their sides up or down to one of these. Rounding to the nearest 64 moves a side no more than 32.
SIDE_MULTIPLES = (32, 16, 14, 8, 1)
MAX_BEND = 0.06  # At networks' sizes, that bends a shape less than this, which tells 5:4 from 4:3.
SLIGHT_BEND = 0.01  # A map that was enlarged since keeps this much.
# Where a ray hit nothing, Blender writes 1e10, and half floats hold their largest value.
EMPTY_DISTANCE = 1e9
LARGEST_HALF = 65504
# Emptiness is shown this share of the range behind everything else.
VOID_GAP = 0.05
# In a map of distances, nothing is put more than this many times as far as its farthest point.
FARTHEST_RATIO = 2


@dataclass(frozen=True)
class DepthMap:
    """float32 inverse depth (H, W) on the CPU, known up to a scale and a shift. Near is large.

    quantiles: its percentiles from 0 to 100, which give its range. The frames of a shot share theirs.
    metric: the values are exactly 1 / distance, so the scale and the shift are known after all.
    farthest_surface: its value, if a render's empty background lies beyond it.
    shot: the same for all the frames of one, and None for a still.
    """

    values: Tensor
    quantiles: Tensor
    metric: bool = field(default=False, kw_only=True)
    farthest_surface: float | None = field(default=None, kw_only=True)
    shot: UUID | None = field(default=None, kw_only=True)

    @staticmethod
    def of(values: Tensor) -> DepthMap:
        values = values.cpu()
        return DepthMap(values, quantiles_of(values))

    @property
    def size(self) -> Size:
        return Size.of(self.values.shape)

    def range(self, outlier_percent: float = OUTLIER_PERCENT) -> tuple[float, float]:
        """The far and the near value, leaving out this percentage of pixels at each end."""
        check_range("the outlier percentage", outlier_percent, 0, 49)
        index = round(outlier_percent / 100 * (QUANTILES - 1))
        if self.quantiles[index] == self.quantiles[-1 - index]:
            index = 0
        return self.quantiles[index].item(), self.quantiles[-1 - index].item()

    def shown_range(self, outlier_percent: float = OUTLIER_PERCENT) -> tuple[float, float]:
        """The range that black and white stand for. The step to an empty background would take all of it."""
        far, near = self.range(outlier_percent)
        if self.farthest_surface is None or near <= self.farthest_surface:
            return far, near
        return max(far, self.farthest_surface - VOID_GAP * (near - self.farthest_surface)), near

    def normalised(self, outlier_percent: float = OUTLIER_PERCENT) -> Tensor:
        """0 at the far end of the shown range and 1 at the near end. Outliers lie beyond, but emptiness is at 0."""
        far, near = self.shown_range(outlier_percent)
        shares = (self.values - far).div_(max(near - far, TINY))
        return shares if self.farthest_surface is None else shares.clamp_(min=0)

    def in_same_units(self, values: Tensor) -> Tensor:
        """Values made from these, kept short of infinity if they are distances."""
        return values.clamp(min=self.range(0)[0] / FARTHEST_RATIO) if self.metric else values

    def check_image(self, size: Size) -> None:
        """A map may have another resolution than its image, but not another shape."""
        if not is_same_shape(self.size, size):
            raise DepthBoostError(
                f"The depth map is {self.size} but the image is {size}: it was made for another image. "
                "Use this image's map, cropped and rotated as the image is."
            )


def is_same_shape(size: Size, image: Size) -> bool:
    """Whether the image, at some scale, has sides that round to these."""

    def within(pixels: int) -> bool:
        least = max((side - pixels) / whole for side, whole in zip(size, image, strict=True))
        return least < min((side + pixels) / whole for side, whole in zip(size, image, strict=True))

    bend = abs(math.log(size.width * image.height / (size.height * image.width)))
    if size == image[::-1] != image:
        return False
    multiple = next(each for each in SIDE_MULTIPLES if not (size.height % each or size.width % each))
    return bend <= SLIGHT_BEND or within(1) or (bend <= MAX_BEND and within(multiple))


def quantiles_of(values: Tensor) -> Tensor:
    stride = max(1, round((values.numel() / SAMPLES) ** 0.5))
    ordered = torch.from_numpy(np.sort(values[::stride, ::stride].flatten().cpu().numpy()))
    quantiles = ordered[torch.linspace(0, len(ordered) - 1, QUANTILES).round().long()]
    quantiles[0], quantiles[-1] = values.aminmax()
    check_finite(quantiles, "depth map")
    return quantiles


def near_is_large(raw: Tensor, kind: Kind) -> Tensor:
    """A network's map in the space where it is merged. Depth with an unknown shift cannot be inverted crop by crop."""
    if kind == "metric depth":
        # Sensors and renderers write 0 where they saw nothing, which is the far end, not the near one.
        return torch.where(raw > 0, raw, raw.amax((-2, -1), keepdim=True)).clamp(min=TINY).reciprocal()
    return -raw if kind == "depth" else raw


def to_inverse_depth(
    merged: Tensor, kind: Kind, origin: Tensor, far_to_near: float = DepthPicture.far_to_near
) -> Tensor:
    """Depth with an unknown shift is given one by `origin`'s range, so that maps of one image share their units."""
    if kind != "depth":
        return merged
    far, near = origin.aminmax()
    beyond_nearest = (far_to_near - 1) * (near - merged) / (near - far).clamp(min=TINY)
    # In front of the origin's nearest point, a reciprocal would soon reach its pole.
    return 1 / (1 + beyond_nearest.clamp(min=0)) + (-beyond_nearest).clamp(min=0).log1p()


def raw_map(image: Tensor, picture: DepthPicture) -> Tensor:
    """An (H, W, C) picture of depth as the (1, 1, H, W) map that a network of that kind would return."""
    kind = picture.kind
    values = as_unit_floats(image).permute(2, 0, 1)[None]
    if kind == "metric depth":
        # An infinite sky is as far as the 0 of a sensor that saw nothing.
        values = values.masked_fill(values.isposinf(), 0)
    grey = values[:, :1]
    check_finite(grey, "depth map")
    if len(values[0]) >= 3 and (values[:, 1:3] - grey).abs_().mean() > MAX_TINT * max(1, grey.mean().item()):
        raise DepthBoostError(
            "This is a colour picture, not a grey depth map. Use the depth itself, without a colour map."
        )
    if kind == "metric depth":
        return grey
    return grey if (picture.polarity == "near is white") == (kind == "inverse depth") else 1 - grey


def depth_from_image(
    image: Array,
    kind: Kind = DepthPicture.kind,
    polarity: str = DepthPicture.polarity,
    far_to_near: float = DepthPicture.far_to_near,
) -> DepthMap:
    """A painted, edited or rendered map, (H, W) or (H, W, C). Metric depth is distance, so it has no polarity."""
    batch = as_batch(image)
    if len(batch) != 1:
        raise DepthBoostError(f"Expected one depth map; received a batch of {len(batch)}.")
    return maps_in_one_range(list(batch), DepthPicture(kind, polarity, far_to_near))[0]


def maps_in_one_range(images: Sequence[Tensor], picture: DepthPicture) -> list[DepthMap]:
    """Of (H, W, C) pictures of depth, in which the same grey is the same depth."""
    if picture.kind == "metric depth":
        return [_of_distances(image) for image in images]
    merged = [near_is_large(raw_map(image, picture), picture.kind) for image in images]
    limits = torch.stack([limit for each in merged for limit in each.aminmax()])
    inverse = (to_inverse_depth(each, picture.kind, limits, picture.far_to_near)[0, 0] for each in merged)
    return [DepthMap.of(each.contiguous()) for each in inverse]


def _of_distances(image: Tensor) -> DepthMap:
    """0 is a hole, and infinity a sky."""
    distances = raw_map(image, DepthPicture("metric depth"))[0, 0].cpu()
    known = distances > 0
    values = distances.clamp(min=TINY).reciprocal_().contiguous()
    surfaces = known & (distances < EMPTY_DISTANCE) & (distances != LARGEST_HALF)
    if known.any() and not known.all():
        is_sky = as_unit_floats(image[..., 0]).isposinf().cpu()
        values.masked_fill_(~known, math.nan).masked_fill_(is_sky, -math.inf)
        values = torch.from_numpy(without_holes(values.numpy()))
    has_void = surfaces.any() and not torch.equal(surfaces, known)
    farthest = values.masked_fill(~surfaces, math.inf).min().item() if has_void else None
    # Integers are read as shares of their white, which is no unit of distance.
    return replace(DepthMap.of(values), metric=image.is_floating_point(), farthest_surface=farthest)


def as_depth_maps(depth: DepthMap | Sequence[DepthMap] | Array, image: Size | None = None) -> list[DepthMap]:
    """Maps as they are, or an array of inverse depth at any scale: one grey picture, or a batch of them."""
    if isinstance(depth, DepthMap):
        return [depth]
    if isinstance(depth, Sequence) and depth and all(isinstance(each, DepthMap) for each in depth):
        return list(depth)
    return [depth_from_image(each) for each in split_greys(as_tensor(depth), image, "depth map")]


def as_depth_map(depth: DepthMap | Array, image: Size | None = None) -> DepthMap:
    maps = as_depth_maps(depth, image)
    if len(maps) != 1:
        raise DepthBoostError(f"Expected one depth map; received a batch of {len(maps)}. Give them one at a time.")
    return maps[0]


def to_distance(depth: DepthMap, near: float, far: float) -> Tensor:
    """Relative depth has no scale, so the user says how far its nearest and farthest points are."""
    nearness = depth.normalised(0).clamp_(0, 1)
    inverse_distance = nearness.mul_(1 / near - 1 / far).add_(1 / far)
    return inverse_distance.reciprocal_()
