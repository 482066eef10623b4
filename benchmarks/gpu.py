"""4K on CUDA, from a CPU tensor to a CPU tensor, on random weights of the real architectures."""

import tempfile
from functools import partial

import torch
from common import photo, seconds
from networks import random_depth_anything
from scale import lens_depth

from depth_boost import boost, defocus, load_backend


def run(options):
    if not torch.cuda.is_available():
        return print("Not measured: there is no CUDA device.")
    image = torch.from_numpy(photo(2160, 3840, options.photo)) / 255
    depth = torch.from_numpy(lens_depth(2160, 3840))
    report("Depth of field, 40 px", lambda: defocus(image.cuda(), depth, 0, 40).cpu())
    for name, width in (("Small", 384), ("Large", 1024)):
        with tempfile.TemporaryDirectory() as folder:
            backend = load_backend(random_depth_anything(width, folder), device="cuda")
        report(f"balanced, Depth Anything V2 {name}", partial(boost, image, backend))
        del backend


def report(label, function):
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    print(f"{label}: {seconds(function, 5, warm=True):.3f} s, {torch.cuda.max_memory_reserved() / 1e9:.1f} GB")
