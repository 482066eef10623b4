"""A lens with no setting at its default, to send through each interface."""

from depth_boost import Aperture

UNUSUAL_LENS = {
    "blur": 5,
    "sharp_zone": 0.1,
    "highlight_gain": 2,
    "blades": 5,
    "rotation": 20,
    "anamorphic": 1.5,
    "input_is_linear": True,
    "keep_matte_sharp": True,
    "highlight_recovery": 0.5,
    "near_blur": 1.5,
    "far_blur": 2,
    "cats_eye": 1,
    "rim": -1,
    "grain": 0.3,
    "seed": 7,
    "wrap": "x",
}


def as_keywords(lens):
    """As Python takes them."""
    shape = {name: lens[name] for name in vars(Aperture()) if name in lens}
    return {name: value for name, value in lens.items() if name not in shape} | {"aperture": Aperture(**shape)}


def as_flags(settings):
    names = (name.removeprefix("input_is_").replace("_", "-") for name in settings)
    return [f"--{name}={value}".removesuffix("=True") for name, value in zip(names, settings.values(), strict=True)]
