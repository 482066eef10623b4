"""`depth-boost plan`: what a run would cost."""

from argparse import Namespace

from ..files.photos.images import read_srgb
from .options import note_overspending, settings_from


def main(options: Namespace) -> None:
    settings = settings_from(options)
    pixels = read_srgb(options.image)
    from ..boost_core.ops import Pictures
    from ..boost_core.planning import cost_in_words
    from ..jobs.planning import plan_pictures
    from ..models.describe import describe

    plans = plan_pictures(Pictures(pixels), describe(options.model).spec, settings)
    note_overspending(options, plans)
    planned = plans[0].whole
    print(f"{planned.image} image, {options.model} (native size {planned.spec.native_size}), {options.preset}")
    print(f"{'level':>5}  {'canvas':>11}  {'passes':>6}  {'cost':>7}  inputs")
    for number, level in enumerate(planned.levels):
        sizes = ", ".join(map(str, dict.fromkeys(level.inputs)))
        print(f"{number:5}  {level.canvas!s:>11}  {len(level.inputs):6}  {level.cost(planned.spec):7.1f}  {sizes}")
    print(f"At most {cost_in_words([planned])}")
