"""Colour profiles and tags: their curves, and conversions to sRGB."""

import struct
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from imagecodecs import CMS, CmsError, cms_profile, cms_transform

from ...boost_core.notices import notify
from ...boost_core.srgb import decode, encode
from .photo import Photo, Tags, join_alpha, plain, split_alpha, straight, white_of, with_type

CODES = np.linspace(0, 1, 1024, dtype=np.float32)
SRGB_CURVE = decode(CODES)
# Profiles that mean sRGB's curve state it to within this much light. A gamma of 2.2 is ten times as far off.
SAME_CURVE = 8e-4
# x and y of red, green, blue and white, by their numbers in ITU-T H.273: sRGB, Rec. 2020 and Display P3.
PRIMARIES = {
    1: (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329),
    9: (0.708, 0.292, 0.17, 0.797, 0.131, 0.046, 0.3127, 0.329),
    12: (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329),
}
# H.273's transfer functions: linear, and the two for HDR, which no profile of this kind can state.
LINEAR, PQ, HLG = 8, 16, 18
# White paper has this many nits in PQ, and this signal in HLG (ITU-R BT.2408).
PQ_WHITE, HLG_WHITE = 203, 0.75
# A PNG with about this gamma means sRGB, which is the nearest that its gAMA chunk can say.
SRGB_GAMMAS = (2.15, 2.25)
MIDDLE_GREY = 0.18
# Cameras store values of this many bits in 16, unscaled, where they look black.
CAMERA_BITS = (10, 12)


def make_profile(colours: int, primaries: Sequence[float] | None, curve: np.ndarray) -> bytes:
    primaries, table = primaries or PRIMARIES[1], with_type(curve, np.uint16)
    if colours == 1:
        return cms_profile("gray", whitepoint=primaries[6:], transferfunction=table)
    return cms_profile("rgb", whitepoint=primaries[6:], primaries=primaries[:6], transferfunction=table)


def is_hdr(tags: Tags) -> bool:
    return b"cICP" in tags.chunks and tags.chunks[b"cICP"][1] in (PQ, HLG)


def hdr_curve(transfer: int) -> tuple[float, ...] | None:
    """As `curve_of` gives it, with white at 1, by the formulas of ITU-R BT.2100. None if this transfer is not HDR."""
    codes = CODES.astype(np.float64)
    if transfer == PQ:
        root = codes ** (32 / 2523)
        nits = 10_000 * ((root - 107 / 128).clip(0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)
        return tuple((nits / PQ_WHITE).tolist())
    if transfer == HLG:
        light = np.where(codes <= 0.5, codes**2 / 3, (np.exp((codes - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        return tuple((light / np.interp(HLG_WHITE, codes, light)).tolist())
    return None


def profile_of(photo: Photo) -> bytes | None:
    """The photo's own, or else one that says what its other tags do. None is sRGB."""
    tags, colours = photo.tags, split_alpha(photo.pixels)[0].shape[2]
    if tags.profile or is_hdr(tags):
        return tags.profile
    if "chromaticities" in tags.attributes:
        return make_profile(colours, tags.attributes["chromaticities"], CODES)
    if b"cICP" in tags.chunks:
        primaries, transfer = tags.chunks[b"cICP"][:2]
        return make_profile(colours, PRIMARIES.get(primaries), CODES if transfer == LINEAR else SRGB_CURVE)
    if b"sRGB" in tags.chunks or not tags.chunks:
        return None
    gamma = 1e5 / (int.from_bytes(tags.chunks.get(b"gAMA", b""), "big") or 1e5 / 2.2)
    white_first = [value / 1e5 for (value,) in struct.iter_unpack(">I", tags.chunks.get(b"cHRM", b""))]
    curve = SRGB_CURVE if SRGB_GAMMAS[0] < gamma < SRGB_GAMMAS[1] else CODES**gamma
    return make_profile(colours, white_first[2:] + white_first[:2], curve)


def curve_of(photo: Photo) -> tuple[float, ...] | None:
    """The light that evenly spaced code values stand for, with white at 1. None for sRGB, and for floats."""
    if is_hdr(photo.tags):
        return hdr_curve(photo.tags.chunks[b"cICP"][1])
    profile = None if photo.is_linear else profile_of(photo)
    curve = _curve(profile) if profile else SRGB_CURVE
    return None if np.allclose(curve, SRGB_CURVE, 0, SAME_CURVE) else tuple(curve.tolist())


def with_usable_profile(photo: Photo) -> Photo:
    """Leaves out a profile that is damaged, or is for other channels, as viewers do."""
    profile, (colour, alpha) = photo.tags.profile, split_alpha(photo.pixels)
    if not profile:
        return photo
    if (_space(profile), colour.shape[2]) == ("rgb", 1):
        colour = colour.repeat(3, 2)
        photo = photo._replace(pixels=join_alpha(colour, alpha))
    try:
        if _space(profile) == ("gray" if colour.shape[2] == 1 else "rgb") and _curve(profile)[-1] == 1:
            return photo
    except CmsError, ValueError:
        pass
    return photo._replace(tags=replace(photo.tags, profile=None))


def from_cmyk(inks: np.ndarray, profile: bytes | None) -> np.ndarray:
    """(H, W, 4) as sRGB of the same depth."""
    if profile and _space(profile) == "cmyk":
        return _converted(inks, profile, inks.dtype, CMS.INTENT.PERCEPTUAL)
    paper = white_of(inks.dtype) - inks
    return with_type(paper[..., :3] * with_type(paper[..., 3:], np.float32), inks.dtype, white_of(inks.dtype))


def linear_to_srgb(linear: Photo) -> Photo:
    """A linear image as 16-bit sRGB. Light past white is clipped."""
    (light, alpha), profile = split_alpha(linear.pixels), profile_of(linear)
    if profile and light.shape[2] == 3:
        # Some programs give linear floats the profile of their working space, curve and all.
        curve = _curve(profile)
        codes = light if np.allclose(curve, CODES, 0, SAME_CURVE) else np.interp(light, curve, CODES)
        colour = _converted(codes.astype(np.float32, copy=False), profile, np.dtype(np.uint16))
    else:
        colour = with_type(encode(light), np.uint16)
    return Photo(join_alpha(colour, alpha), replace(linear.tags, profile=None, attributes={}))


def for_networks(photo: Photo) -> np.ndarray:
    """The pixels with a straight alpha and sRGB's curve, which is what networks were trained on."""
    photo = straight(photo)
    colour, alpha = split_alpha(photo.pixels)
    if photo.is_linear:
        # A render in physical units would otherwise be shown as a white sheet.
        if (middle := np.median(colour[::8, ::8])) > 1:
            photo = photo._replace(pixels=join_alpha(colour * np.float32(MIDDLE_GREY / middle), alpha))
        return linear_to_srgb(photo).pixels
    if colour.dtype == np.uint16 and 0 < (most := colour.max()) < 1 << CAMERA_BITS[-1]:
        bits = next(each for each in CAMERA_BITS if most < 1 << each)
        notify(f"A 16-bit photo holds only {bits}-bit values, so it was brightened for the network.")
        colour = with_type(colour, np.uint16, (1 << bits) - 1)
        photo = photo._replace(pixels=join_alpha(colour, alpha))
    if (profile := profile_of(photo)) and curve_of(photo):
        return join_alpha(_converted(colour, profile, np.dtype(np.uint8)), alpha)
    return photo.pixels


def in_srgb(photo: Photo) -> np.ndarray:
    """As `for_networks`, and with sRGB's primaries too, for a result that cannot carry a profile."""
    profile = profile_of(photo)
    if not profile or photo.is_linear or curve_of(photo):
        return for_networks(photo)
    colour, alpha = split_alpha(straight(photo).pixels)
    return join_alpha(_converted(colour, profile, colour.dtype), alpha)


def _space(profile: bytes) -> str:
    return profile[16:20].decode("latin-1").strip().lower()


def _converted(pixels: np.ndarray, profile: bytes, dtype: np.dtype, intent: int = 1) -> np.ndarray:
    """To sRGB, by default with the relative colorimetric intent."""
    samples = plain(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    space, srgb = _space(profile), cms_profile("srgb")
    return cms_transform(
        samples, profile, srgb, colorspace=space, planar=False, outcolorspace="rgb", outdtype=dtype, intent=intent
    )


@lru_cache(maxsize=8)
def _curve(profile: bytes) -> np.ndarray:
    """Found by sending a grey ramp through the profile, which serves every way in which one can state its curve."""
    ramp = CODES[None] if _space(profile) == "gray" else CODES[None, :, None].repeat(3, 2)
    linear = cms_profile("gray", gamma=1.0)
    light = cms_transform(ramp, profile, linear, colorspace=_space(profile), outcolorspace="gray", intent=1).ravel()
    light = np.maximum.accumulate(light) - light[0]
    return light / max(light[-1], 1e-6)
