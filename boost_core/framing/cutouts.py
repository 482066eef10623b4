"""Pictures with transparent pixels."""

from torch import Tensor

from ..ops import Size, erode, in_strips, masked_blur, resize, smoothstep

# Networks see a cutout on mid grey, against which both light and dark things stand out.
GREY = 128
# A pixel passes from the void to the subject over this range of alpha.
SIDE_ALPHAS = (0.2, 0.6)
# At about a network's own resolution, its outline may sag this many pixels into the subject.
SIDE = 512
SAG = 3


def on_grey(picture: Tensor, alpha: Tensor | None) -> Tensor:
    def blend(colour: Tensor, opacity: Tensor) -> Tensor:
        return (GREY + (colour - float(GREY)) * (opacity / 255)).round_().byte()

    return picture if alpha is None else in_strips(blend, picture, alpha.to(picture.device), axis=2)


def cut_out(depth: Tensor, alpha: Tensor, far: float) -> Tensor:
    """(1, 1, H, W) with the alpha's outline, and `far` in the void."""
    size = Size.of(depth.shape)
    subject = smoothstep(alpha / alpha.max().clamp(min=1), *SIDE_ALPHAS)
    solid = resize(subject, size.within(SIDE))
    inner = erode((solid > 0.5).float(), SAG)
    carried = masked_blur(resize(depth, Size.of(solid.shape)), inner + 1e-3 * solid + 1e-6, SAG)
    depth = depth.lerp(depth.maximum(resize(carried, size)), resize(1 - inner, size))
    return depth.new_tensor(far).lerp(depth, subject)
