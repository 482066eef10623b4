"""A video as a clip and frame by frame: its flicker with DPT-Large, its time outside the networks, or its memory."""

import argparse
import resource
import time
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from common import cached_backend, hardware

from depth_boost import Backend, BackendSpec, boost_maps, boost_video, save_depth_video, to_grey
from depth_boost.files.video.reading import Video
from depth_boost.models.outline_network import OutlineNetwork

SPEC = BackendSpec(384, 32, attention_share=0.1)


def instant(crops):
    """Soft blobs on a slope, with about as many steps as a busy scene has."""
    blobs = F.interpolate(F.avg_pool2d(crops.mean(1, keepdim=True), 24), crops.shape[2:], mode="bicubic")
    return (20 * (blobs - 0.4)).sigmoid() + torch.linspace(0, 2, crops.shape[2])[:, None]


def flicker(frames, maps):
    """The mean change along OpenCV's optical flow, where that finds the same grey, as a share of the frame's range."""
    finder, changes = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM), []
    places = np.float32(np.dstack(np.meshgrid(range(frames.shape[2]), range(frames.shape[1]))))
    greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames)
    for (before, old), (after, new) in pairwise(zip(greys, maps, strict=True)):
        came_from = places + finder.calc(after, before, None)
        moved = cv2.remap(np.dstack([before, old]), came_from, None, cv2.INTER_LINEAR, borderValue=(np.nan,) * 2)
        found = np.abs(moved[..., 0] - after) < 6
        changes.append(np.abs(moved[..., 1] - new)[found].mean() / range_of(new))
    return np.mean(changes)


def range_of(grey):
    return np.ptp(np.percentile(grey, [1, 99]))


def steadiness(frames, options):
    backend = cached_backend("dpt-large", options.cache)
    alone, clip = (
        [to_grey(depth).numpy() for depth in boost_maps(frames, backend, options.preset, clip=each)]
        for each in (False, True)
    )
    agreement = min(np.corrcoef(one.ravel(), other.ravel())[0, 1] for one, other in zip(alone, clip, strict=True))
    print(f"Flicker {flicker(frames, clip):.5f}, and {flicker(frames, alone):.5f} frame by frame")
    print(f"Agreement {agreement:.3f}, contrast {min(map(range_of, clip)):.3f}")


def speed(frames, options):
    inside = []

    def timed(network):
        def run(*inputs):
            start, result = time.process_time(), network(*inputs)
            inside.append(time.process_time() - start)
            return result

        return run

    with patch.object(OutlineNetwork, "forward", timed(OutlineNetwork.forward)):
        for label, part, clip in (("", frames[:2], True), ("Alone", frames, False), ("As a clip", frames, True)):
            inside.clear()
            start = time.process_time()
            boost_maps(part, Backend(timed(instant), SPEC), options.preset, clip=clip)
            if label:
                print(f"{label}: {(time.process_time() - start - sum(inside)) / len(part) * 1000:.0f} ms a frame")


def memory(options):
    """From file to file. Run it once for each video, since the peak is the whole process's."""
    with TemporaryDirectory() as folder:
        maps = boost_video(options.video, Backend(instant, SPEC), options.preset)
        save_depth_video(maps, Path(folder, "depth.mp4"), options.video)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("measure", choices=("flicker", "speed", "memory"))
parser.add_argument("video", type=Path)
parser.add_argument("--preset", default="single")
parser.add_argument("--frames", type=int, help="only the first so many, for flicker and speed")
parser.add_argument("--cache", type=Path)
options = parser.parse_args()
print(hardware())
if options.measure == "memory":
    memory(options)
else:
    frames = np.stack([frame.pixels() for frame in islice(Video(options.video), options.frames)])
    (steadiness if options.measure == "flicker" else speed)(frames, options)
