"""The nodes that ComfyUI registers: every one in these modules."""

from . import any_node, backend, boosting, conversion, lens, paint, photo, planning, storage, tools, video, views
from .host import ComfyExtension, io

MODULES = backend, boosting, video, planning, any_node, conversion, paint, tools, lens, views, storage, photo


class DepthBoostExtension(ComfyExtension):
    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        classes = (each for module in MODULES for each in vars(module).values() if isinstance(each, type))
        return [each for each in classes if issubclass(each, io.ComfyNode)]
