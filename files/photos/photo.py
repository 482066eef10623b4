"""What every decoder gives: a picture, and what its file says about it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

# EXIF orientation: (quarter turns anticlockwise, then whether to mirror left to right).
ORIENTATIONS = {2: (0, True), 3: (2, False), 4: (2, True), 5: (3, True), 6: (3, False), 7: (1, True), 8: (1, False)}
# If this share of a premultiplied picture is brighter than this where its alpha is 0, that alpha is a renderer's
# holdout or an empty channel, and not transparency.
LIT_SHARE, LIT_LEVEL = 0.01, 0.004


@dataclass(frozen=True)
class Tags:
    """What a picture made from this one should say too.

    profile: ICC. chunks: a PNG's other ways of stating colour, by name. attributes: an EXR's.
    exif: values by tag number, with a dictionary for each sub-directory.
    """

    profile: bytes | None = None
    chunks: Mapping[bytes, bytes] = field(default_factory=dict)
    attributes: Mapping[str, Any] = field(default_factory=dict)
    exif: Mapping[int, Any] = field(default_factory=dict)
    xmp: bytes | None = None
    dpi: tuple[float, float] | None = None


class Photo(NamedTuple):
    """pixels: upright (H, W, C), grey or RGB, then any straight alpha. Floats are linear light.

    premultiplied_by: (H, W, 1), in place of a straight alpha, which could not hold light where it is 0, as in a glow.
    """

    pixels: np.ndarray
    tags: Tags = Tags()
    premultiplied_by: np.ndarray | None = None

    @property
    def is_linear(self) -> bool:
        return self.pixels.dtype.kind == "f"


class Opened(NamedTuple):
    """A file of which only the header has been read. record: the text of our own, if it has one."""

    height: int
    width: int
    decode: Callable[[], Photo]
    pages: int = 1
    record: str | None = None


def dpi_of(across: Any, down: Any) -> tuple[float, float] | None:
    """None unless both are sane. PNG counts dots a metre, so its 300 comes back a little short."""
    dots = [round(float(each), 1) for each in (across, down) if isinstance(each, Real) and 1 <= float(each) < 65536]
    return (dots[0], dots[1]) if len(dots) == 2 else None


def split_alpha(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The colour, and the alpha with one channel or none."""
    colours = 3 if pixels.shape[2] >= 3 else 1
    return pixels[..., :colours], pixels[..., colours:]


def join_alpha(colour: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return np.concatenate([colour, with_type(alpha, colour.dtype)], 2) if alpha.size else colour


def white_of(dtype: np.dtype) -> int:
    return 1 if dtype.kind == "f" else int(np.iinfo(dtype).max)


def plain(pixels: np.ndarray) -> np.ndarray:
    """In C order. `ascontiguousarray` leaves any stride on an axis of length one, which libraries then refuse."""
    return pixels.ravel().reshape(pixels.shape)


def with_type(pixels: np.ndarray, dtype: Any, white: float | None = None) -> np.ndarray:
    """The same shades in another type. `white` is their present white, if that is not their type's."""
    dtype, white = np.dtype(dtype), white or white_of(pixels.dtype)
    if white == white_of(dtype) and pixels.dtype.kind == dtype.kind:
        return pixels.astype(dtype, copy=False)
    scaled = np.multiply(pixels, white_of(dtype) / white, dtype=np.float32)
    return scaled if dtype.kind == "f" else scaled.round(out=scaled).clip(0, white_of(dtype), scaled).astype(dtype)


def from_premultiplied(photo: Photo) -> Photo:
    """Takes pixels whose colour is premultiplied, and loses none of their light."""
    colour, alpha = split_alpha(photo.pixels)
    if not alpha.size or alpha.min() >= white_of(alpha.dtype):
        return photo
    if (colour[alpha[..., 0] <= 0] > 0).any():
        return Photo(plain(colour), photo.tags, plain(np.nan_to_num(alpha)))
    return photo._replace(pixels=unpremultiplied(colour, alpha))


def straight(photo: Photo) -> Photo:
    """The nearest picture with a straight alpha: a cutout without its glow, or else an opaque one."""
    colour, alpha = photo.pixels, photo.premultiplied_by
    if alpha is None:
        return photo
    lit = (colour[alpha[..., 0] <= 0] > LIT_LEVEL * white_of(colour.dtype)).any(1)
    return Photo(colour if lit.sum() > LIT_SHARE * alpha.size else unpremultiplied(colour, alpha), photo.tags)


def unpremultiplied(colour: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    divided = np.divide(colour, alpha, out=np.zeros(colour.shape, np.float32), where=alpha > 0, dtype=np.float32)
    return join_alpha(with_type(divided, colour.dtype), alpha)


def upright(photo: Photo, orientation: object) -> Photo:
    turns, mirrored = ORIENTATIONS.get(orientation, (0, False)) if isinstance(orientation, int) else (0, False)
    pixels, tags = np.rot90(photo.pixels, turns), photo.tags
    if turns % 2 and tags.dpi:
        tags = replace(tags, dpi=tags.dpi[::-1])
    return Photo(plain(pixels[:, ::-1] if mirrored else pixels), tags)
