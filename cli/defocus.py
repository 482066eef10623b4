"""`depth-boost defocus`: a photo through a lens."""

from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np

from ..files.atomic import check_new, check_writable, write_atomically
from ..files.images import read_image, read_mask
from ..files.png import encode_png
from .options import Booster, depth_from, focus_from, lens_from


def main(options: Namespace) -> None:
    output = options.output or Path(f"{options.image.stem}_defocus.png")
    check_new(output, ".png")
    photo = read_image(options.image)
    check_writable(output.parent)
    focus = focus_from(options)
    matte = read_mask(options.matte) if options.matte else None

    from ..boost_core.lens import develop, expose
    from ..models.network import choose_device
    from ..models.outline_network import find_outlines

    lens, device = lens_from(options), choose_device(options.device)
    exposure = partial(
        expose, photo.pixels, focus=focus, blur=options.blur, lens=lens, matte=matte, finder=find_outlines
    )
    if options.depth:
        depth = depth_from(options, options.depth)
    else:
        # With a blank map first, so that a bad value is refused before the network runs.
        exposure(np.zeros(photo.pixels.shape[:2], np.float32))
        depth = Booster(options).boost(photo.pixels, options.image.name)
    pixels = np.asarray(develop(exposure(depth, device=device), photo.pixels).image)
    if pixels.dtype == np.float32:
        pixels = (pixels.clip(0, 1) * 65535).round().astype(np.uint16)
    write_atomically(output, encode_png(pixels, {}, photo.profile))
    print(output)
