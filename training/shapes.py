"""The outlines of procedural things: blobs, branches, grilles, leaves and fur."""

import cv2
import numpy as np
from numpy.random import Generator

from .noise import SIDE, soften, spanning, waves

# Shapes are drawn this many times larger, for antialiased rims.
OVERSAMPLING = 2
# Strands are drawn in this many groups, each with an opacity and a brightness of its own.
STRAND_GROUPS = 4
STRAND_POINTS = 8


def hard_shape(random: Generator) -> np.ndarray:
    side = SIDE * OVERSAMPLING
    canvas = np.zeros((side, side), np.uint8)
    centre, kind = random.uniform(0, side, 2), random.random()

    def blob(middle: np.ndarray, radius: float, value: int) -> None:
        angles = np.sort(random.uniform(0, 2 * np.pi, random.choice([4, 5, 8, 40])))
        lengths = radius * (1 + 0.3 * np.sin(random.integers(1, 5) * angles + random.uniform(0, 6)))
        points = middle + np.stack([np.cos(angles), np.sin(angles)], 1) * lengths[:, None] * random.uniform(0.5, 1.3, 2)
        cv2.fillPoly(canvas, [points.astype(np.int32)], value)

    def stroke(start: np.ndarray, angle: float, length: float, bend: float, width: float) -> None:
        angles = angle + bend * np.arange(16)
        points = start + np.cumsum(np.stack([np.cos(angles), np.sin(angles)], 1), 0) * length / 16
        cv2.polylines(canvas, [points.astype(np.int32)], False, 255, max(2, round(width)))

    if kind < 0.4:
        radius = spanning(random, 0.08, 0.6) * side
        blob(centre, radius, 255)
        for _ in range(random.choice([0, 0, 2, 6])):
            blob(centre + random.normal(0, radius / 2, 2), spanning(random, 5, 50), 0)
    elif kind < 0.65:
        for _ in range(random.integers(1, 7)):
            start, length = centre + random.normal(0, 50, 2), spanning(random, 0.2, 1) * side
            stroke(start, random.uniform(0, 7), length, random.normal(0, 0.04), spanning(random, 3, 40))
    elif kind < 0.8:
        angle, width = random.choice([0, np.pi / 2, random.uniform(0, 7)]), spanning(random, 3, 24)
        for turn in (0, np.pi / 2)[: random.integers(1, 3)]:
            pitch = width * random.uniform(2, 7) * np.array([-np.sin(angle + turn), np.cos(angle + turn)])
            for index in range(random.integers(1, 6)):
                stroke(centre + (1 - 4 * turn / np.pi) * index * pitch, angle + turn, 0.6 * side, 0, width)
    else:
        radius = spanning(random, 8, 40)
        for _ in range(random.integers(4, 30)):
            blob(centre + random.normal(0, 3 * radius, 2), radius, 255)
    return reduced(canvas)


def body(random: Generator) -> np.ndarray:
    """Part of a large, rounded subject, with bays and gaps."""
    rows, columns = np.indices((SIDE, SIDE), np.float32) / SIDE - 0.5
    angle = random.uniform(0, 7)
    field = float(np.cos(angle)) * rows + float(np.sin(angle)) * columns
    field = random.uniform(0, 5) * field + waves(random, int(random.integers(2, 5))) * random.uniform(0.3, 1)
    field += waves(random, 10) * random.uniform(0, 0.3)
    large = cv2.resize(field, None, fx=OVERSAMPLING, fy=OVERSAMPLING)
    return reduced((large > np.quantile(field[::8, ::8], random.uniform(0.45, 0.75))) * np.uint8(255))


def with_fur(random: Generator, mask: np.ndarray, length: float) -> tuple[np.ndarray, np.ndarray]:
    """Coverage with clumped, part-transparent strands, and the light that they catch, around 1."""
    light = np.ones_like(mask)
    clumps, clump_size = spanning(random, 0.04, 0.6), int(spanning(random, 1.5, 16))
    sweep, disorder = random.normal(0, 0.9), spanning(random, 0.1, 0.9)
    solid = mask > 0.5
    for group in range(STRAND_GROUPS + 1):
        canvas = np.zeros((SIDE * OVERSAMPLING,) * 2, np.uint8)
        # The last group is a few long strays.
        strays = group == STRAND_GROUPS
        roots, angles = _roots(random, solid, spanning(random, 0.002, 0.05) if strays else clumps / STRAND_GROUPS * 2)
        angles = angles + sweep + random.normal(0, disorder, len(angles))
        paths = _paths(random, roots, angles, length * (1 + strays), 1 if strays else clump_size)
        cv2.polylines(
            canvas, list((paths * 16).astype(np.int32)), False, 255, int(random.choice([1, 1, 1, 2])), cv2.LINE_AA, 4
        )
        strands = reduced(canvas) * spanning(random, 0.25, 1)
        mask = mask + strands * (1 - mask)
        light += strands / np.maximum(mask, 1e-3) * (spanning(random, 0.7, 1.5) - light)
    return mask, light


def with_leaves(random: Generator, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coverage with pointed leaves or tufts, and the light that they catch."""
    length, light = spanning(random, 8, 70), np.ones_like(mask)
    profile = np.sin(np.linspace(0.1, np.pi, STRAND_POINTS))[:, None] * length * spanning(random, 0.04, 0.25)
    for _ in range(STRAND_GROUPS):
        canvas = np.zeros((SIDE * OVERSAMPLING,) * 2, np.uint8)
        roots, angles = _roots(random, mask > 0.5, spanning(random, 0.1, 0.6) / length)
        angles = angles + random.normal(0, 0.7, len(angles))
        for path, angle in zip(_paths(random, roots, angles, length, 1), angles, strict=True):
            across = profile * [-np.sin(angle), np.cos(angle)]
            cv2.fillPoly(canvas, [np.concatenate([path + across, (path - across)[::-1]]).astype(np.int32)], 255)
        leaves = reduced(canvas)
        mask = mask + leaves * (1 - mask)
        light += leaves / np.maximum(mask, 1e-3) * (spanning(random, 0.5, 1.6) - light)
    return mask, light


def _roots(random: Generator, solid: np.ndarray, density: float) -> tuple[np.ndarray, np.ndarray]:
    """Points (x, y) on the outline, this many for each of its pixels, and the directions that lead away from it."""
    rows, columns = np.nonzero(solid & (cv2.erode(solid.astype(np.uint8), np.ones((3, 3), np.uint8)) == 0))
    chosen = random.random(len(rows)) < density * (1 + 0.7 * waves(random, 4)[rows, columns])
    rows, columns = rows[chosen], columns[chosen]
    down, across = np.gradient(soften(solid.astype(np.float32), 6))
    return np.stack([columns, rows], 1), np.arctan2(-down[rows, columns], -across[rows, columns])


def _paths(random: Generator, roots: np.ndarray, angles: np.ndarray, length: float, count: int) -> np.ndarray:
    """`count` curves for each root, which start inside the body, on the oversampled canvas."""
    bends, lengths = random.normal(0, spanning(random, 0.03, 0.25), len(roots)), random.uniform(0.4, 1.3, len(roots))
    roots, angles, bends, lengths = (each.repeat(count, 0) for each in (roots, angles, bends, lengths))
    jitter = random.standard_normal((5, len(roots))) * (count > 1)
    turns = (angles + 0.12 * jitter[0])[:, None] + (bends + 0.02 * jitter[1])[:, None] * np.arange(STRAND_POINTS)
    steps = np.stack([np.cos(turns), np.sin(turns)], 2) * (length * lengths * np.exp(0.3 * jitter[2]))[:, None, None]
    starts = roots + 2 * jitter[3:].T - 0.3 * steps[:, 0]
    return (starts[:, None] + np.cumsum(steps, 1) / (STRAND_POINTS - 2)) * OVERSAMPLING


def reduced(canvas: np.ndarray) -> np.ndarray:
    return cv2.resize(canvas, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
