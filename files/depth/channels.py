"""Which of an EXR's channels is its depth."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...boost_core.errors import DepthBoostError
from ..photos.exr import BEAUTY, Channel

# The depth pass's own names, in letters alone. Others, such as Denoising Depth, only mention it.
DEPTH_NAME = re.compile(r"(vray|rs|camera|scene|world)?(z|z?depth|depthz)(aov|pass)?")
EYES = ("left", "right")


class Pass(NamedTuple):
    """One channel, or a layer's R, G and B. rank: 2 if it is named as depth, 1 if its name mentions depth."""

    name: str
    channels: list[Channel]
    rank: int

    @property
    def is_mist(self) -> bool:
        return "mist" in self.name.lower()


def choose_depth(layers: Mapping[str, Mapping[str, Channel]], wanted: str | None) -> Pass:
    passes = [each for name, layer in layers.items() for each in _passes(name, layer)]
    if wanted:
        singles = [Pass(each.name, [each], _rank(each)) for layer in layers.values() for each in layer.values()]
        found = _named(wanted, passes) or _named(wanted, singles)
        problem = f"It has {'more than one' if found else 'no'} channel {wanted!r}"
    else:
        best = max((each.rank for each in passes), default=0)
        found = [each for each in passes if each.rank == best]
        problem = "More than one of its channels may be the depth" if best else "None of its channels is named as depth"
    if len(found) != 1:
        names = ", ".join(each.name for each in found or passes) or "A"
        raise DepthBoostError(f"{problem}. Set `channel` (in the command, --channel) to one of: {names}.")
    return found[0]


def _passes(name: str, layer: Mapping[str, Channel]) -> Iterator[Pass]:
    rest = {ending: channel for ending, channel in layer.items() if ending != "A"}
    for triple in ("RGB", "XYZ"):
        if set(triple) <= rest.keys():
            channels = [rest.pop(ending) for ending in triple]
            yield Pass(name or triple, channels, _name_rank(name))
    yield from (Pass(channel.name, [channel], _rank(channel)) for channel in rest.values())


def _rank(channel: Channel) -> int:
    """A Z is depth on its own or beside the picture's colours. In a layer such as Mist or Normal, it is not."""
    is_alone = "." not in channel.stored and "mist" not in channel.layer.lower()
    speaks = is_alone or BEAUTY.fullmatch(channel.layer) or channel.layer.lower() in EYES or len(channel.ending) > 1
    return max(_name_rank(channel.layer), _name_rank(channel.ending) if speaks else 0)


def _name_rank(name: str) -> int:
    words = re.sub("[^a-z.]", "", name.lower()).split(".")
    last = next((word for word in reversed(words) if word not in EYES), "")
    return 2 if DEPTH_NAME.fullmatch(last) else int("depth" in last)


def _named(wanted: str, passes: list[Pass]) -> list[Pass]:
    """By the whole name, or else by whole parts of it: Depth serves for ViewLayer.Depth.Z."""
    exact = [each for each in passes if each.name.casefold() == wanted.casefold()]
    return exact or [each for each in passes if f".{wanted}.".casefold() in f".{each.name}.".casefold()]
