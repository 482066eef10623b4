"""`depth-boost train`: a merge network from the user's photos."""

from argparse import Namespace

from ..boost_core.errors import check_range
from ..files.atomic import check_writable
from .sources import find_sources


def main(options: Namespace) -> None:
    for name, least, most in (("scenes", 1, 100_000), ("steps", 1, 10_000_000), ("seed", 0, 2**32 - 1)):
        check_range(f"--{name}", getattr(options, name), least, most)
    photos = [source.path for source in find_sources(options.inputs)]
    check_writable(options.output)
    from ..models.network import choose_device
    from ..training.run import prepare_and_train

    device = choose_device(options.device)
    weights = prepare_and_train(photos, options.output, options.scenes, options.steps, options.seed, device)
    print(f"Use it with --merger {weights}")
