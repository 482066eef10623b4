"""`depth-boost defocus`: a photo through a lens."""

from argparse import Namespace
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..files.atomic import check_new, check_writable, write_atomically
from ..files.images import read_image, read_mask
from ..files.png import encode_png
from .options import Booster


def main(options: Namespace) -> None:
    output = options.output or Path(f"{options.image.stem}_defocus.png")
    check_new(output, ".png")
    photo = read_image(options.image)
    check_writable(output.parent)
    focus = options.focus_point if options.focus is None else options.focus
    if options.focus_mask:
        focus = read_mask(options.focus_mask)
    matte = read_mask(options.matte) if options.matte else None

    from ..boost_core.lens import Aperture, Lens, develop, expose
    from ..files.depth_files import load_depth
    from ..models.network import choose_device
    from ..models.outline_network import find_outlines

    aperture = Aperture(**{field.name: getattr(options, field.name) for field in fields(Aperture)})
    given: dict[str, Any] = vars(options) | {"aperture": aperture, "input_is_linear": options.linear}
    lens, device = Lens(**{field.name: given[field.name] for field in fields(Lens)}), choose_device(options.device)
    exposure = partial(
        expose, photo.pixels, focus=focus, blur=options.blur, lens=lens, matte=matte, finder=find_outlines
    )
    if options.depth:
        depth = load_depth(options.depth, options.kind, options.polarity)
    else:
        # With a blank map first, so that a bad value is refused before the network runs.
        exposure(np.zeros(photo.pixels.shape[:2], np.float32))
        depth = Booster(options).boost(photo.pixels, options.image.name)
    pixels = np.asarray(develop(exposure(depth, device=device), photo.pixels).image)
    if pixels.dtype == np.float32:
        pixels = (pixels.clip(0, 1) * 65535).round().astype(np.uint16)
    write_atomically(output, encode_png(pixels, {}, photo.profile))
    print(output)
