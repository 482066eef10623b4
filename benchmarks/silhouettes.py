"""How well a depth map follows a subject's true matte, in a band around its outline."""

import numpy as np
from scipy import ndimage

# As shares of the short side: the band reaches this far past the matte's soft part, and each side's depth is read
# from twice as far out, averaged over the two sigmas.
BAND = 0.01
SIGMAS = (0.04, 0.2)
# Where the two sides are closer than this share of the range, the subject stands on the ground and is not judged.
LEAST_STEP = 0.15
# Background this share of the step behind its surroundings is a moat.
MOAT = 0.08


def against_matte(alpha, depth):
    """wrong: the share of the band on the wrong side. soft: its mean distance from the matte.
    moat: the share of its background that sinks below the rest. judged: the share of it that has a step at all.
    """
    side = min(alpha.shape)
    subject, background = (ndimage.distance_transform_edt(region) for region in (alpha > 0.98, alpha < 0.02))
    near, far = (_level(depth, inside > 2 * BAND * side) for inside in (subject, background))
    band = np.maximum(subject, background) <= BAND * side
    judged = band & (near - far > LEAST_STEP * np.ptp(np.percentile(depth, [1, 99])))
    nearness, truth = (depth - far)[judged] / (near - far)[judged], alpha[judged]
    ramp = ((nearness - 0.15) / 0.7).clip(0, 1)
    return {
        "wrong": np.mean((nearness > 0.5) != (truth > 0.5)),
        "soft": np.abs(ramp**2 * (3 - 2 * ramp) - truth).mean(),
        "moat": np.mean(nearness[truth < 0.02] < -MOAT),
        "judged": judged.sum() / band.sum(),
    }


def _level(depth, region):
    """The region's depth, carried on over the whole picture."""

    def spread(values):
        close, wide = (ndimage.gaussian_filter(values, sigma * min(depth.shape), mode="mirror") for sigma in SIGMAS)
        return close + 0.01 * wide

    return (spread(depth * region) + 1e-6 * depth[region].mean()) / (spread(1.0 * region) + 1e-6)
