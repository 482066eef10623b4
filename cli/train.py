"""`depth-boost train`: one of our two networks, from the user's photos."""

from argparse import Namespace

from ..boost_core.errors import DepthBoostError, check_range
from ..files.atomic import check_writable
from ..files.photos.images import SUFFIXES
from .parser import TRAININGS
from .sources import find_sources


def main(options: Namespace) -> None:
    scenes, steps = (
        usual if given is None else given
        for given, usual in zip((options.scenes, options.steps), TRAININGS[options.network], strict=True)
    )
    check_range("--scenes", scenes, 1, 100_000)
    check_range("--steps", steps, 1, 10_000_000)
    check_range("--seed", options.seed, 0, 2**32 - 1)
    photos = [source.path for source in find_sources(options.inputs, SUFFIXES - {".exr", ".pfm"})]
    check_writable(options.output)
    from ..models.devices import choose_device

    try:
        from ..training.run import prepare_and_train
    except ImportError as error:
        raise DepthBoostError("Training needs OpenCV: install Depth Boost with its `command` extra.") from error
    device = choose_device(options.device)
    weights = prepare_and_train(options.network, photos, options.output, scenes, steps, options.seed, device)
    print(f"Use it with --merger {weights}" if options.network == "merge" else weights)
