"""The list of nodes that ComfyUI registers."""

from .any_node import DepthBoostMergeCrops, DepthBoostSplitCrops
from .backend import DepthBoostHostBackend, LoadDepthBackend
from .boosting import DepthBoost, DoubleEstimate, MergePatches
from .conversion import DepthBoostFromImage, DepthBoostRangeMask, DepthBoostStrength, DepthBoostToImage
from .host import ComfyExtension, io
from .lens import DepthBoostDepthOfField, DepthBoostVideoDepthOfField
from .paint import DepthBoostPaintMask
from .photo import DepthBoostPhoto
from .planning import ContextEdges, ResolutionSearch, SelectPatches
from .storage import DepthBoostExampleImage, DepthBoostLoadDepth, DepthBoostSaveDepth
from .tools import DepthBoostEdit, DepthBoostToNormals
from .video import DepthBoostVideo


class DepthBoostExtension(ComfyExtension):
    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return [
            LoadDepthBackend,
            DepthBoostHostBackend,
            DepthBoost,
            DepthBoostVideo,
            ContextEdges,
            ResolutionSearch,
            DoubleEstimate,
            SelectPatches,
            MergePatches,
            DepthBoostSplitCrops,
            DepthBoostMergeCrops,
            DepthBoostToImage,
            DepthBoostRangeMask,
            DepthBoostStrength,
            DepthBoostFromImage,
            DepthBoostPaintMask,
            DepthBoostEdit,
            DepthBoostToNormals,
            DepthBoostDepthOfField,
            DepthBoostVideoDepthOfField,
            DepthBoostSaveDepth,
            DepthBoostLoadDepth,
            DepthBoostPhoto,
            DepthBoostExampleImage,
        ]
