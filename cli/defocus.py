"""`depth-boost defocus`: a photo through a lens."""

from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np

from ..files.atomic import check_new, check_writable, write_atomically
from ..files.images import read_image
from ..files.png import encode_png
from .options import Booster


def main(options: Namespace) -> None:
    output = options.output or Path(f"{options.image.stem}_defocus.png")
    check_new(output, ".png")
    photo = read_image(options.image)
    check_writable(output.parent)
    focus = options.focus_point if options.focus is None else options.focus
    if options.focus_mask:
        focus = read_image(options.focus_mask).pixels[..., 0]

    from ..boost_core.lens import Aperture, depth_of_field
    from ..boost_core.ops import as_tensor
    from ..files.depth_files import load_depth
    from ..models.network import choose_device

    lens = partial(
        depth_of_field,
        focus=focus,
        blur=options.blur,
        sharp_zone=options.sharp_zone,
        aperture=Aperture(options.blades, options.rotation, options.anamorphic),
        highlight_gain=options.highlight_gain,
        input_is_linear=options.linear,
    )
    # One pixel first, so that a bad value is refused before the network runs.
    lens(photo.pixels[:1, :1], np.zeros((1, 1)))
    if options.depth:
        depth = load_depth(options.depth, options.kind, options.polarity)
    else:
        depth = Booster(options).boost(photo.pixels, options.image.name)
    blurred = lens(as_tensor(photo.pixels).to(choose_device(options.device)), depth)
    pixels = as_tensor(blurred.image).cpu().numpy()
    if pixels.dtype == np.float32:
        pixels = (pixels.clip(0, 1) * 65535).round().astype(np.uint16)
    write_atomically(output, encode_png(pixels, {}, photo.profile))
    print(output)
