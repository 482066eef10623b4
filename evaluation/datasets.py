"""The Middlebury 2014, iBims-1 and DIODE folder layouts."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..boost_core.errors import DepthBoostError
from ..files.photos.images import opened, read_image


class Scene(NamedTuple):
    """`disparity` reads the true inverse depth, at any scale, with NaN where it is unknown."""

    name: str
    image: Path
    disparity: Callable[[], np.ndarray]


def find_scenes(folder: Path) -> list[Scene]:
    scenes = [scene for layout in (_middlebury, _ibims, _diode) for scene in layout(folder) if scene.image.is_file()]
    if not scenes:
        raise DepthBoostError(
            f"{folder} holds no scenes. Expected SCENE/im0.png with disp0GT.pfm or disp0.pfm (Middlebury), "
            "rgb/NAME.png with depth/NAME.png (iBims-1), "
            "or NAME.png with NAME_depth.npy and NAME_depth_mask.npy (DIODE)."
        )
    return _named_apart(scenes, folder)


def _named_apart(scenes: list[Scene], folder: Path) -> list[Scene]:
    """Scenes of one name, as in a dataset's training and test folders, are named by their paths instead."""
    counts, named = Counter(scene.name for scene in scenes), dict[str, Scene]()
    for scene in scenes:
        name, place = scene.name, scene.image.relative_to(folder)
        if counts[name] > 1 and place.parent.name:
            name = (place.parent if place.name == "im0.png" else place.with_suffix("")).as_posix()
        while name in named:
            name += "+"
        named[name] = scene._replace(name=name)
    return list(named.values())


def known(values: np.ndarray) -> np.ndarray:
    values = values.astype(np.float64).squeeze()
    return np.where(np.isfinite(values) & (values > 0), values, np.nan)


def _middlebury(folder: Path) -> Iterator[Scene]:
    for image in sorted(folder.rglob("im0.png")):
        truths = [path for name in ("disp0GT.pfm", "disp0.pfm") if (path := image.with_name(name)).is_file()]
        if truths:
            yield Scene(image.resolve().parent.name, image, partial(_read_pfm, truths[0]))


def _read_pfm(path: Path) -> np.ndarray:
    with opened(path) as (file, _):
        return known(file.decode().pixels)


def _ibims(folder: Path) -> Iterator[Scene]:
    for truth in sorted(folder.glob("depth/*.png")):
        yield Scene(truth.stem, folder / "rgb" / truth.name, partial(_read_ibims, truth))


def _read_ibims(path: Path) -> np.ndarray:
    return 1 / known(read_image(path).pixels[..., 0])


def _diode(folder: Path) -> Iterator[Scene]:
    for truth in sorted(folder.rglob("*_depth.npy")):
        name = truth.stem.removesuffix("_depth")
        yield Scene(name, truth.with_name(f"{name}.png"), partial(_read_diode, truth))


def _read_diode(path: Path) -> np.ndarray:
    valid = np.load(path.with_name(f"{path.stem}_mask.npy")).squeeze() > 0
    return 1 / known(np.load(path).squeeze() * valid)
