"""Procedural scenes with exact depth and alpha: layers of hard and furry things, textured from photos."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from .markings import marking, patch
from .noise import SIDE, distance_within, in_places, soften, spanning, waves
from .shapes import body, hard_shape, with_fur, with_leaves

# This share of scenes is a portrait: a large subject, mostly furry or leafy, before little else. The rest is clutter.
PORTRAIT_SHARE = 0.52


class Layer(NamedTuple):
    """(SIDE, SIDE) coverage, and inverse depth that is defined everywhere.

    subject: whether it is one of the things that a depth network is vague about. distant: as its scene is.
    defocus: the sigma that it was blurred by.
    """

    mask: np.ndarray
    depth: np.ndarray
    subject: bool = False
    distant: bool = False
    defocus: float = 0


def make_scene(random: Generator, photos: Sequence[np.ndarray], distant: bool) -> tuple[np.ndarray, list[Layer]]:
    """RGB in 0..1, and its layers from far to near.

    distant: as a photo looks at a small size, where a subject's eyes and markings lie a few pixels from its outline.
    """
    layers = [Layer(np.ones((SIDE, SIDE), np.float32), _surface(random, spanning(random, 0.05, 0.8)))]
    palette = random.uniform(0.1, 0.8, 3)
    colour = _texture(random, photos, palette)
    portrait = random.random() < PORTRAIT_SHARE
    if random.random() < 0.35:
        colour = soften(colour, spanning(random, 1, 5))
    subjects = [False] * random.choice([0, 0, 1, 2]) + [True] if portrait else [False] * random.integers(2, 12)
    nearest = layers[0].depth
    for subject in subjects + [False] * (random.random() < 0.1):
        if subject and distant and random.random() < 0.5:
            # A portrait's background is often out of focus, and so are the things in it.
            blur = spanning(random, 1, 12)
            colour = soften(colour, blur)
            layers = [layer._replace(mask=soften(layer.mask, blur), defocus=blur) for layer in layers]
        mask, light = _outline(random, subject, distant)
        bulge = soften(mask, spanning(random, 2, 12))
        behind = float(np.quantile(nearest[mask > 0.1], 0.95)) if mask.max() > 0.1 else 0
        rise = spanning(random, 0.15, 0.9) if subject else spanning(random, 0.012, 0.6)
        depth = behind + rise * (1 + _surface(random, 0.3) + spanning(random, 0.02, 0.4) * (bulge - 0.5))
        if not subject and random.random() < 0.6:
            bevel = _bevel(random, mask)
            depth = depth - rise * spanning(random, 0.1, 0.9) * bevel
            light = light * (1 + random.uniform(-0.6, 0.6) * (bevel * spanning(random, 1, 20)).clip(0, 1))
        mask = mask * (depth > nearest)
        shadow = np.roll(soften(mask, spanning(random, 1, 6)), random.integers(-9, 10, 2).tolist(), (0, 1))
        colour = colour * (1 - 0.6 * random.random() ** (4 if subject else 2) * shadow[..., None])
        if random.random() < (0.7 if subject else 0.3):
            palette = random.uniform(0.05, 0.8, 3)
        light = light * (1 + random.uniform(-0.6, 0.8) * (bulge - 0.8))
        light = light * np.exp(spanning(random, 0.05, 0.6) * waves(random, int(random.integers(2, 9))).clip(-3, 1))
        shaded = _texture(random, photos, palette) * light[..., None]
        if not subject:
            shaded = _disguised(random, shaded, mask, colour)
        elif distant:
            shaded = _marked(random, shaded, mask, colour)
        defocus = spanning(random, 1, 7) if random.random() < 0.12 else 0
        if defocus:
            mask, shaded = soften(mask, defocus), soften(shaded, defocus)
        # Light mixes linearly, which is about the square of sRGB.
        colour = np.sqrt(colour**2 + mask[..., None] * (shaded**2 - colour**2))
        layers.append(Layer(mask, depth, subject, distant, defocus))
        nearest = np.where(mask > 0.3, depth, nearest)
    return _photographed(random, colour), layers


def compose(layers: Sequence[Layer]) -> np.ndarray:
    depth = layers[0].depth
    for layer in layers[1:]:
        depth = depth + layer.mask * (layer.depth - depth)
    return depth


def _bevel(random: Generator, mask: np.ndarray) -> np.ndarray:
    """From 0 to 1 across a face that recedes from view, as a table's top does: steep, but no step."""
    width, angle = spanning(random, 3, 40), random.uniform(0, 7)
    if random.random() < 0.4:
        inside = distance_within(mask > 0.5)
        return soften((1 - inside / width).clip(0, 1) ** 2, 1)
    shifts = (np.linspace(0.1, 1, 10)[:, None] * width * [np.cos(angle), np.sin(angle)]).round().astype(int)
    grown = np.pad(cv2.dilate(mask, np.ones((3, 3), np.uint8)), 40, mode="edge")
    covered = np.mean([grown[40 + down :, 40 + across :][:SIDE, :SIDE] for down, across in shifts], 0)
    return soften(1 - covered, 1 + width / 12)


def _disguised(random: Generator, colour: np.ndarray, mask: np.ndarray, behind: np.ndarray) -> np.ndarray:
    """Made things have rims, panels and reflections, which show more than their outlines and look like their ground."""
    inside = distance_within(mask > 0.5)
    for _ in range(random.choice([0, 1, 1, 2, 3])):
        kind = random.random()
        if kind < 0.55:
            rim = (spanning(random, 2, 30) * np.exp(0.3 * waves(random, 3)) - inside).clip(0, 1)
            part = rim * in_places(random, 3, random.uniform(0.3, 2))
        else:
            part = hard_shape(random) if kind < 0.8 else in_places(random, 3, random.uniform(0, 2))
        paint = (
            soften(behind, spanning(random, 1, 12)) if random.random() < 0.7 else colour * spanning(random, 0.2, 2.5)
        )
        paint = paint * float(np.exp(random.normal(0, spanning(random, 0.05, 0.4))))
        colour = colour + part[..., None] * (paint - colour)
    return colour


def _marked(random: Generator, colour: np.ndarray, mask: np.ndarray, behind: np.ndarray) -> np.ndarray:
    """With parts that have nearly the background's colour or are in shadow, and yet are no gaps."""
    solid = (2.5 * soften(mask, 1.5) - 1).clip(0, 1)
    parts = [patch(random, mask) for _ in range(random.choice([0, 0, 1, 1, 2]))]
    parts += [solid * marking(random, mask) for _ in range(random.choice([0, 1, 1, 2]))]
    for part in parts:
        kind = random.random()
        if kind < 0.6:
            # Unlike a gap, it does not carry on what is behind it.
            paint = np.roll(soften(behind, spanning(random, 5, 30)), random.integers(-25, 26, 2).tolist(), (0, 1))
            brightness = random.choice([-1, 1]) * spanning(random, 0.1, 0.7)
            paint = paint * np.exp(np.float32(brightness + random.normal(0, 0.1, 3)))
            paint = paint * (colour / (soften(colour, 3) + 1e-3)) ** random.random()
        else:
            paint = colour * (spanning(random, 0.05, 0.6) if kind < 0.88 else spanning(random, 1.3, 3))
        colour = colour + part[..., None] * (paint - colour)
    return colour


def _outline(random: Generator, subject: bool, distant: bool) -> tuple[np.ndarray, np.ndarray | float]:
    if not subject:
        return hard_shape(random), 1
    mask, kind = body(random), random.random()
    if kind < 0.25:
        return with_leaves(random, mask)
    if kind < (0.37 if distant else 0.3):
        return mask, 1
    mask, light = with_fur(random, mask, spanning(random, 3, 60) if distant else spanning(random, 5, 90))
    # The body is furry too: noise, smeared along one direction.
    streak = cv2.warpAffine(
        np.eye(15, dtype=np.float32), cv2.getRotationMatrix2D((7, 7), random.uniform(0, 180), 1), (15, 15)
    )
    grain = cv2.filter2D(random.standard_normal((SIDE, SIDE), np.float32), -1, streak)
    return mask, light * np.exp(spanning(random, 0.002, 0.06) * grain)


def _surface(random: Generator, tilt: float) -> np.ndarray:
    """A slope with some relief, and now and then a crease or a fold."""
    axis = np.linspace(-0.5, 0.5, SIDE, dtype=np.float32)
    down, across = (tilt * random.random() * random.standard_normal(2)).tolist()
    plane = down * axis[:, None] + across * axis
    if random.random() < 0.2:
        plane = np.maximum(plane, 0)
    for _ in range(random.choice([0, 0, 1, 2])):
        # Folds and rounded things are steep, but they are not steps.
        plane = plane + spanning(random, 0.02, 0.3) * soften(hard_shape(random), spanning(random, 3, 14))
    return plane + tilt * (0.05 * waves(random, 3) + spanning(random, 0.001, 0.03) * waves(random, 10))


def _texture(random: Generator, photos: Sequence[np.ndarray], palette: np.ndarray) -> np.ndarray:
    photo = photos[int(random.integers(len(photos)))]
    side = max(1, round(min(photo.shape[:2]) * spanning(random, 0.15, 1)))
    top, left = (random.integers(length - side + 1) for length in photo.shape[:2])
    crop = cv2.resize(photo[top : top + side, left : left + side], (SIDE, SIDE)).astype(np.float32) / 255
    crop = np.ascontiguousarray(np.rot90(crop, int(random.integers(4)))[..., random.permutation(3)])
    # Objects in one room share much of their colour, so colour alone must not be enough.
    tint = palette * spanning(random, 0.4, 1.6) + spanning(random, 0.02, 0.25) * random.standard_normal(3)
    tint, average = tint.astype(np.float32).clip(0.03, 1), np.array(cv2.mean(crop)[:3], np.float32)
    if random.random() < 0.6:
        texture = (crop - average) * spanning(random, 0.04, 1.4) + tint
    else:
        shade = (crop[..., :1] + 0.05) / (average[0] + 0.05)
        texture = tint * shade ** spanning(random, 0.3, 1.5) + 0.2 * (crop - average)
    # Printed marks look like objects but have no depth.
    for _ in range(random.choice([0, 0, 1, 2, 3])):
        texture += hard_shape(random)[..., None] * np.float32(random.normal(0, 0.2) + random.normal(0, 0.08, 3))
    return texture.clip(0.02, 1)


def _photographed(random: Generator, colour: np.ndarray) -> np.ndarray:
    noise = spanning(random, 0.001, 0.015) * random.standard_normal(colour.shape, np.float32)
    grey = colour.mean(2, keepdims=True)
    colour = grey + (colour - grey) * max(0, random.uniform(-0.05, 1.1))
    exposure = min(3, random.uniform(0.12, 0.6) / float(grey.mean()))
    exposed = soften(colour, spanning(random, 0.3, 0.9)) * exposure + noise
    levels = (exposed.clip(0, 1) * 255).round().astype(np.uint8)
    if random.random() < 0.3:
        jpeg = cv2.imencode(".jpg", levels, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(70, 98))])[1]
        levels = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return levels.astype(np.float32) / 255
