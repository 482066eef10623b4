"""The Middlebury 2014, iBims-1 and DIODE folder layouts."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..boost_core.errors import DepthBoostError
from ..files.images import read_image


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
    return scenes


def known(values: np.ndarray) -> np.ndarray:
    values = values.astype(np.float64).squeeze()
    return np.where(np.isfinite(values) & (values > 0), values, np.nan)


def _middlebury(folder: Path) -> Iterator[Scene]:
    for image in sorted(folder.rglob("im0.png")):
        truths = [path for name in ("disp0GT.pfm", "disp0.pfm") if (path := image.with_name(name)).is_file()]
        if truths:
            yield Scene(image.resolve().parent.name, image, partial(_read_pfm, truths[0]))


def _read_pfm(path: Path) -> np.ndarray:
    import cv2

    values = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED) if path.stat().st_size else None
    if values is None:
        raise DepthBoostError(f"{path} is damaged. Download the dataset again.")
    return known(values)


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
