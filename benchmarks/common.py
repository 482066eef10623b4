"""What the benchmarks share: timing, test pictures, and a disk cache of the network's outputs."""

import functools
import hashlib
import os
import platform
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import torch

import depth_boost
from depth_boost.files.example import EXAMPLE_PHOTO
from depth_boost.files.photos.images import read_image
from depth_boost.models.catalogue import MODELS

# The benchmarks use the tests' stand-in networks and their ComfyUI.
ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "tests"), str(ROOT / "tests" / "host")]


def hardware():
    info = Path("/proc/cpuinfo")
    names = (
        [line.partition(": ")[2] for line in info.read_text().splitlines() if "model name" in line]
        if info.exists()
        else []
    )
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    return f"{(names or [platform.processor()])[0]}, {os.cpu_count()} cores, {gpu}; torch {torch.__version__}"


def seconds(function, repeats=1, warm=False):
    """The best of `repeats`."""
    times = []
    for _ in range(repeats + warm):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times[warm:])


def photo(height, width, path=EXAMPLE_PHOTO):
    return cv2.resize(read_image(Path(path)).pixels, (width, height), interpolation=cv2.INTER_CUBIC)


def cached_backend(model, cache=None):
    """With a cache folder, each crop is estimated only once across runs, and the model is loaded only if need be."""
    if not cache:
        return depth_boost.load_backend(model)
    load, folder = functools.cache(depth_boost.load_backend), cache / model
    folder.mkdir(parents=True, exist_ok=True)

    def predict(crop):
        content = (crop * 255).round().byte().contiguous().numpy().tobytes() + str(crop.shape).encode()
        path = folder / f"{hashlib.md5(content).hexdigest()}.npy"
        if not path.exists():
            backend = load(model)
            np.save(path, backend.predict(crop.to(backend.device)).cpu().numpy())
        return np.load(path)

    return depth_boost.Backend(predict, MODELS[model].spec)
