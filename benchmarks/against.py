"""Our own time, without the depth network's, beside another checkout's. The two take turns, each in fresh processes.

It uses only what every release since 1.1.0 has, so it imports nothing from the other benchmarks.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import time
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import torch
import torch.nn.functional as F

ROOT = Path(__file__).resolve().parents[1]
FRAMES = 12


class Network:
    """DPT-Large from a disk cache, or without one soft blobs on a slope. It adds up its own time."""

    def __init__(self, folder):
        self.folder, self.seconds = folder, 0.0

    def __call__(self, crops):
        if not self.folder:
            blobs = F.interpolate(F.avg_pool2d(crops.mean(1, keepdim=True), 24), crops.shape[2:], mode="bicubic")
            return (20 * (blobs - 0.4)).sigmoid() + torch.linspace(0, 2, crops.shape[2], device=crops.device)[:, None]
        start = time.perf_counter()
        content = (crops * 255).round().byte().contiguous().cpu().numpy().tobytes() + str(crops.shape).encode()
        path = self.folder / "dpt-large" / f"{hashlib.md5(content).hexdigest()}.npy"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, dpt_large().predict(crops.to(dpt_large().device)).cpu().numpy())
        maps = torch.from_numpy(np.load(path))
        self.seconds += time.perf_counter() - start
        return maps


@cache
def dpt_large():
    from depth_boost import load_backend

    return load_backend("dpt-large")


def cases(options, network):
    """Each as a function, and the number of pictures that it does."""
    import depth_boost as db

    device = torch.device(options.device)
    spec = db.BackendSpec(384, 32, attention_share=0.064)
    backend = db.Backend(network, spec, device, lambda: 1 if options.cache else 8)
    photo = cv2.imread(str(options.photo))[..., ::-1]
    medium, large = (cv2.resize(photo, size, interpolation=cv2.INTER_CUBIC) for size in ((4000, 3000), (6000, 4000)))
    video = cv2.VideoCapture(str(options.video))
    frames = np.stack([cv2.resize(video.read()[1], (1280, 720))[..., ::-1] for _ in range(FRAMES)])
    depth = db.boost_maps(large, backend, "single")[0]
    stroke, on_device = depth.normalised() > 0.5, torch.from_numpy(large).to(device)
    return {
        "balanced, 12 MP": (partial(db.boost, medium, backend), 1),
        "single, a 720p frame": (partial(db.boost_maps, frames, backend, "single", clip=True), FRAMES),
        "fast, a 720p frame": (partial(db.boost_maps, frames, backend, "fast", clip=True), FRAMES),
        "snapped edit, 24 MP": (partial(db.edit_depth, depth, stroke, image=on_device), 1),
        "own base, 24 MP": (partial(db.boost, large, backend, base=depth), 1),
        "soft range mask, 24 MP": (partial(db.to_mask, depth, 0.4, 0.8, image=on_device), 1),
        "normals, 24 MP": (partial(db.to_normals, depth), 1),
        "depth of field, 24 MP": (lambda: db.depth_of_field(on_device, depth).image.cpu(), 1),
    }


def measure(options):
    network, times = Network(options.cache), {}
    for name, (function, count) in cases(options, network).items():
        for _ in range(options.repeats if any(word in name for word in options.only) else 0):
            network.seconds, start = 0.0, time.perf_counter()
            function()
            times.setdefault(name, []).append((time.perf_counter() - start - network.seconds) / count)
    return {name: min(each) for name, each in times.items()}


def starting(python, options):
    def seconds(*arguments):
        start = time.perf_counter()
        python(*arguments)
        return time.perf_counter() - start

    if not options.cache or not any(word in "the command's start, loading" for word in options.only):
        return {}
    load = "import time, depth_boost as db; db.Backend; start = time.time(); db.load_backend('dpt-large')"
    return {
        "the command's start, as `plan`": seconds("-m", "depth_boost", "plan", options.photo),
        "loading DPT-Large": float(python("-c", f"{load}; print(time.time() - start)")),
    }


def times_of(checkout, options):
    with TemporaryDirectory() as folder:
        Path(folder, "depth_boost").symlink_to(checkout.resolve())
        paths = os.pathsep.join([folder, os.environ.get("PYTHONPATH", "")])

        def python(*arguments):
            return subprocess.check_output([sys.executable, "-P", *arguments], env=os.environ | {"PYTHONPATH": paths})

        return json.loads(python(__file__, *sys.argv[1:], "--worker").splitlines()[-1]) | starting(python, options)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("checkout", type=Path, help="of the release to compare with")
parser.add_argument("photo", type=Path, help="resized to each size that is timed")
parser.add_argument("video", type=Path)
parser.add_argument("--cache", type=Path, help="for DPT-Large's maps; without it, a stand-in makes them")
parser.add_argument("--device", default="cpu")
parser.add_argument("--only", nargs="*", default=[""], help="words of the rows to time")
parser.add_argument("--turns", type=int, default=2)
parser.add_argument("--repeats", type=int, default=2, help="within a turn; the best of all counts")
parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)

if __name__ == "__main__":
    options = parser.parse_args()
    if options.worker:
        sys.exit(print(json.dumps(measure(options))))
    turns = [[times_of(each, options) for each in (options.checkout, ROOT)] for _ in range(options.turns)]
    print("| | Theirs | Ours | Share |\n|---|---|---|---|")
    for name in turns[0][0]:
        theirs, ours = (min(turn[side][name] for turn in turns) for side in (0, 1))
        print(f"| {name} | {theirs:.3f} s | {ours:.3f} s | {ours / theirs:.2f} |")
