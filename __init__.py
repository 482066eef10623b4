"""Depth Boost: sharp, full-resolution depth from any monocular depth network.

Names are imported when first used, so that ComfyUI and `depth-boost --help` start without loading any of this.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.boosting import boost, boost_maps, plan
    from .api.lens import defocus, depth_of_field, depth_of_field_video
    from .api.outputs import to_grey, to_mask
    from .api.tools import edit_depth, to_height, to_normals
    from .api.video import boost_video, save_depth_video
    from .api.views import parallax, shift_view, stereo, stereo_video
    from .boost_core.clips import depth_from_clip
    from .boost_core.depth_map import DepthMap, depth_from_image
    from .boost_core.errors import DepthBoostError
    from .boost_core.estimating import Backend
    from .boost_core.options import Aperture, Settings
    from .boost_core.spec import BackendSpec
    from .files.depth.maps import load_depth, save_depth
    from .models.load import load_backend
    from .models.mergers import load_merger

__version__ = "1.2.0"
WEB_DIRECTORY = "web"

__all__ = [
    "Aperture",
    "Backend",
    "BackendSpec",
    "DepthBoostError",
    "DepthMap",
    "Settings",
    "boost",
    "boost_maps",
    "boost_video",
    "defocus",
    "depth_from_clip",
    "depth_from_image",
    "depth_of_field",
    "depth_of_field_video",
    "edit_depth",
    "load_backend",
    "load_depth",
    "load_merger",
    "parallax",
    "plan",
    "save_depth",
    "save_depth_video",
    "shift_view",
    "stereo",
    "stereo_video",
    "to_grey",
    "to_height",
    "to_mask",
    "to_normals",
]
_HOMES = {
    "api.boosting": ("boost", "boost_maps", "plan"),
    "api.lens": ("defocus", "depth_of_field", "depth_of_field_video"),
    "api.outputs": ("to_grey", "to_mask"),
    "api.tools": ("edit_depth", "to_height", "to_normals"),
    "api.video": ("boost_video", "save_depth_video"),
    "api.views": ("parallax", "shift_view", "stereo", "stereo_video"),
    "boost_core.estimating": ("Backend",),
    "boost_core.clips": ("depth_from_clip",),
    "boost_core.depth_map": ("depth_from_image", "DepthMap"),
    "boost_core.errors": ("DepthBoostError",),
    "boost_core.options": ("Aperture", "Settings"),
    "boost_core.spec": ("BackendSpec",),
    "files.depth.maps": ("load_depth", "save_depth"),
    "models.load": ("load_backend",),
    "models.mergers": ("load_merger",),
}


# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f".{home}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def comfy_entrypoint() -> Any:
    from .nodes.extension import DepthBoostExtension

    return DepthBoostExtension()
