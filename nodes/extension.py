"""The list of nodes that ComfyUI registers."""

from .any_node import DepthBoostMergeCrops, DepthBoostSplitCrops
from .backend import LoadDepthBackend
from .boosting import DepthBoost, DoubleEstimate, MergePatches
from .conversion import DepthBoostFromImage, DepthBoostRangeMask, DepthBoostStrength, DepthBoostToImage
from .host import ComfyExtension, io
from .lens import DepthBoostDepthOfField
from .planning import ContextEdges, ResolutionSearch, SelectPatches
from .storage import DepthBoostExampleImage, DepthBoostLoadDepth, DepthBoostSaveDepth


class DepthBoostExtension(ComfyExtension):
    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return [
            LoadDepthBackend,
            DepthBoost,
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
            DepthBoostDepthOfField,
            DepthBoostSaveDepth,
            DepthBoostLoadDepth,
            DepthBoostExampleImage,
        ]
