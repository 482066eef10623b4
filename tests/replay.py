"""DPT-Large's real estimates of three pictures, stored so that quality is tested without running it.

`python tests/replay.py [NAME...]` makes them again, which any change to the plans or to the crops calls for.
"""

import io
import lzma
import sys
from functools import cache
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from skimage.data import astronaut, stereo_motorcycle

from depth_boost import Backend, boost, load_backend
from depth_boost.evaluation.datasets import known
from depth_boost.files.example import EXAMPLE_PHOTO
from depth_boost.files.photos.images import read_image
from depth_boost.models.catalogue import MODELS

FOLDER = Path(__file__).parent / "data"
NAMES = ("motorcycle", "bird")
# What each picture's estimates cover, besides `single`.
PRESETS = {"motorcycle": "balanced", "bird": "balanced", "face": "fast"}
# Steps of 1/4095 of a map's range are far below what the scores can see, and pack to a tenth of float32.
LEVELS = 4095
# Two decoders of one JPEG agree to this; another crop, or the same one mirrored or unsharpened, does not.
SIGNATURE_TOLERANCE = 0.003


def picture(name):
    """The motorcycle is Middlebury 2014's (Scharstein et al., GCPR 2014), as scikit-image carries it.

    The face is Eileen Collins's, from NASA's portrait, enlarged until crops cut through it.
    """
    if name == "face":
        return cv2.resize(astronaut()[10:230, 140:310], None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
    return stereo_motorcycle()[0] if name == "motorcycle" else read_image(EXAMPLE_PHOTO).pixels


def face_oval():
    """All that lies in it is face or hair."""
    rows, columns = np.indices(picture("face").shape[:2])
    return np.hypot((columns - 340) / 208, (rows - 380) / 288) < 1


def true_disparity():
    return known(stereo_motorcycle()[2])


def signature(crop):
    """A crop's brightness and its sharpness, on a coarse grid."""
    return np.concatenate([F.adaptive_avg_pool2d(each.mean(1), 6).flatten() for each in (crop, crop.diff().abs())])


def record(name, network):
    passes = {}

    def predict(crop):
        raw = np.asarray(network.predict(crop))[0]
        levels = ((raw - raw.min()) / np.ptp(raw) * LEVELS).round().astype(np.int16)
        number = len(passes) // 2
        passes[f"changes{number}"] = np.diff(np.diff(levels, axis=0, prepend=0), prepend=0).astype(np.int16)
        passes[f"facts{number}"] = np.float32([raw.min(), np.ptp(raw), *signature(crop)])
        return raw[None]

    # With every patch, since a test that switches a step off may want other ones.
    with patch("depth_boost.boost_core.sampling.pruned", lambda level, _: level):
        boost(picture(name), Backend(predict, network.spec), PRESETS[name])
    np.savez(content := io.BytesIO(), **passes)
    (FOLDER / f"{name}_estimates.npz.xz").write_bytes(lzma.compress(content.getvalue(), preset=9))


@cache
def replayed(name):
    """A backend that knows every crop of this picture's preset, and so of `single`."""
    passes = dict(np.load(io.BytesIO(lzma.decompress((FOLDER / f"{name}_estimates.npz.xz").read_bytes()))))
    facts = np.stack([passes[f"facts{number}"] for number in range(len(passes) // 2)])

    def predict(crop):
        mismatch = np.abs(facts[:, 2:] - signature(crop)).max(1)
        number = mismatch.argmin()
        assert mismatch[number] < SIGNATURE_TOLERANCE, "The crops have changed. Run `python tests/replay.py`."
        least, span = facts[number, :2]
        return torch.from_numpy(least + span / LEVELS * passes[f"changes{number}"].cumsum(0).cumsum(1))[None].float()

    return Backend(predict, MODELS["dpt-large"].spec)


if __name__ == "__main__":
    dpt_large = load_backend("dpt-large", device="cpu", precision="float32")
    for each in sys.argv[1:] or PRESETS:
        record(each, dpt_large)
