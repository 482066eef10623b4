"""Keeping a shot on disk between two passes."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO

import numpy as np
import torch
from torch import Tensor

from ...boost_core.errors import DepthBoostError
from ...boost_core.merging import Boosted, Origin
from ...boost_core.ops import TINY, Array, as_tensor
from ..atomic import cannot_write

# Each map is kept in this many steps of its own range, which halves the file and is as fine as a 16-bit PNG.
LEVELS = 65535
BYTES_PER_PIXEL = 2


class ArraySpool:
    """Arrays in a file that has no name, so that the system removes it even if we are killed."""

    def __init__(self, file: IO[bytes], folder: Path) -> None:
        self._file, self._folder, self._end = file, folder, 0

    def extend(self, arrays: Iterable[Array]) -> None:
        for array in arrays:
            try:
                self._file.seek(self._end)
                np.save(self._file, as_tensor(array).cpu().numpy())
                self._end = self._file.tell()
            except OSError as error:
                raise cannot_write(self._folder, error) from error

    def clear(self) -> None:
        self._end = 0

    def __iter__(self) -> Iterator[np.ndarray]:
        place = 0
        while place < self._end:
            self._file.seek(place)
            array, place = np.load(self._file), self._file.tell()
            yield array


class DepthSpool:
    """Maps of a video's frames, which have no draft and no base of the user's."""

    def __init__(self, arrays: ArraySpool) -> None:
        self._arrays, self.clear = arrays, arrays.clear

    def append(self, depth: Boosted, /) -> None:
        self._arrays.extend([depth.quantiles, *_packed(depth.values), *_packed(depth.origin.values)])

    def __iter__(self) -> Iterator[Boosted]:
        arrays = iter(self._arrays)
        for quantiles in arrays:
            values, origin = (_unpacked(next(arrays), next(arrays)) for _ in range(2))
            yield Boosted(values, torch.from_numpy(quantiles), Origin(origin))


def _packed(values: Tensor) -> tuple[np.ndarray, np.ndarray]:
    least, most = torch.stack(values.aminmax()).tolist()
    step = max(most - least, TINY) / LEVELS
    return np.array([least, step]), (values - least).div_(step).round_().numpy().astype(np.uint16)


def _unpacked(line: np.ndarray, levels: np.ndarray) -> Tensor:
    least, step = line.tolist()
    return torch.from_numpy(levels.astype(np.float32)).mul_(step).add_(least)


@contextmanager
def array_spool(folder: Path | None) -> Iterator[ArraySpool]:
    """Without a folder, in the system's temporary one."""
    with TemporaryFile(dir=folder, prefix=".depth-boost-", buffering=0) as file:
        yield ArraySpool(file, folder or Path(gettempdir()))


@contextmanager
def depth_spool(folder: Path | None, pixels: int) -> Iterator[DepthSpool]:
    """Refuses at once if the maps of this many pixels cannot fit."""
    needed, free = BYTES_PER_PIXEL * pixels, shutil.disk_usage(folder or gettempdir()).free
    if needed > free:
        raise DepthBoostError(
            f"The longest shot needs at least {needed / 1e9:.1f} GB of working space in {folder or gettempdir()}, "
            f"which has {free / 1e9:.1f} GB. Free some, work on another disk, or trim the video."
        )
    with array_spool(folder) as arrays:
        yield DepthSpool(arrays)
