"""Checkpoints in the publishers' layouts, filled with reproducible stand-in weights.

The data file holds each one's keys and shapes, and 40 evenly spaced values of what its publisher's code returns.
"""

import gzip
import json
import zlib
from pathlib import Path

import numpy as np
import torch

LAYOUTS = json.loads(gzip.decompress((Path(__file__).parent / "data" / "published_layouts.json.gz").read_bytes()))


def noise(name, shape):
    return np.random.RandomState(zlib.crc32(name.encode())).uniform(-1, 1, shape)


def stand_in(key, shape):
    """Scaled so that the signal neither dies nor explodes."""
    values = noise(key, shape)
    if key.endswith("running_var"):
        return 1 + 0.2 * values
    if key.endswith(("bn3.weight", "gamma")):
        return 0.3 + 0.1 * values
    if not key.endswith("weight"):
        return 0.1 * values
    if len(shape) == 1:
        return 1 + 0.1 * values
    return (np.abs(values) if shape[0] == 1 else values) * (3 / np.prod(shape[1:])) ** 0.5


def tensors(name):
    """Without batch norm's counters, as older files are."""
    shapes = LAYOUTS[name]["tensors"].items()
    return {key: torch.from_numpy(stand_in(key, shape)).float() for key, shape in shapes if "num_batches" not in key}


def mismatch(name, network):
    """The largest error, as a share of the output's range."""
    layout = LAYOUTS[name]
    with torch.no_grad():
        output = network(torch.from_numpy(noise("input", layout["input_shape"])).float()).squeeze()
    values = output[:: layout["output_stride"], :: layout["output_stride"]].flatten().numpy()
    return np.abs(values[np.linspace(0, len(values) - 1, 40).astype(int)] - layout["expected"]).max() / layout["range"]
