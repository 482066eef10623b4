"""Depth Boost: sharp, full-resolution depth from any monocular depth network.

Names are imported when first used, so that ComfyUI and `depth-boost --help` start without loading any of this.
"""

from importlib import import_module
from typing import Any

__version__ = "1.0.0"
WEB_DIRECTORY = "web"

_HOMES = {
    "boost": "api",
    "boost_maps": "api",
    "plan": "api",
    "Backend": "boost_core.backend",
    "BackendSpec": "boost_core.spec",
    "DepthBoostError": "boost_core.errors",
    "DepthMap": "boost_core.depth_map",
    "depth_from_image": "boost_core.depth_map",
    "Settings": "boost_core.settings",
    "Aperture": "boost_core.lens.aperture",
    "defocus": "boost_core.lens.camera",
    "depth_of_field": "boost_core.lens.camera",
    "to_grey": "boost_core.render",
    "to_mask": "boost_core.render",
    "load_backend": "models.load",
    "load_merger": "models.mergers",
    "load_depth": "files.depth_files",
    "save_depth": "files.depth_files",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__


def comfy_entrypoint() -> Any:
    from .nodes.extension import DepthBoostExtension

    return DepthBoostExtension()
