"""The plan of a double estimate: a low view for the scene's structure, and a high one for its detail."""

from ..options import Settings
from .plan import Level, Plan
from .resolution import Resolution
from .tiling import cover, max_zoom, whole_view, zoom_of

# Below the first, crops add too little to be worth their passes; above the second, they are patches.
HIGH_ZOOMS = (1.4, 2.0)
# The largest input that the paper's program gives a network.
MAX_INPUT_SIDE = 1568


def plan_base(resolution: Resolution, high_view: str = Settings.high_view) -> Plan:
    """`auto` is crops for a transformer, whose cost grows with the area squared, and else the paper's one pass."""
    image = resolution.context.image
    spec = resolution.spec
    if high_view == "auto":
        high_view = "one pass" if spec.convolutional else "crops"
    levels = [whole_view(image, spec)]
    if high_view == "crops":
        least, most = HIGH_ZOOMS
        zoom = min(max(least, zoom_of(resolution.r0, image, spec)), most, max_zoom(image, spec))
        if zoom > 1:
            levels.append(cover(image, spec, zoom))
    elif high_view == "one pass":
        size = image.scaled(min(resolution.rx, MAX_INPUT_SIDE) / max(image), spec.multiple)
        if size.area > levels[0].canvas.area:
            levels.append(Level.whole(size))
    context = resolution.context
    return Plan(context.framing, spec, tuple(levels), context.shot, context.thumbnail)
