"""A pair of nodes between which any IMAGE -> IMAGE depth node does the estimating."""

from itertools import batched, groupby, islice
from typing import Any

import torch
from torch import Tensor

from ..boost_core.depth_map import raw_map
from ..boost_core.errors import MAX_PASSES, DepthBoostError, check_range
from ..boost_core.estimating import Estimates, cut_crops
from ..boost_core.ops import Pictures, as_batch
from ..boost_core.options import Boosting, DepthPicture, Settings, settings_of
from ..boost_core.pipeline import Pipeline
from ..boost_core.planning import ImagePlan, Plan, cost_in_words
from ..boost_core.spec import NATIVE_SIZES, BackendSpec, Kind
from ..jobs.photo import check_photos, run_plans
from ..jobs.planning import plan_pictures
from . import sockets
from .host import display, io, memory
from .host.text import show_text
from .sockets import CATEGORY, widgets

# Each image's plan, and its preset. Not a PLAN, which holds only the patches that follow a base.
CROP_PLAN = io.Custom("DEPTH_BOOST_CROP_PLAN")
CropPlan = tuple[list[ImagePlan], Settings]
# A whole balanced plan fits. Graphs that were saved without a batch size get 1, here and in web/batch_size.js.
NEW_BATCH_SIZE = 64


class DepthBoostSplitCrops(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        least, most = NATIVE_SIZES
        tooltip = "The size that your depth node works best at: 504 for Depth Anything 3, 518 for V2, 768 for Marigold."
        return io.Schema(
            "DepthBoostSplitCrops",
            "Split Into Crops",
            CATEGORY,
            description="Emits the whole view and every planned crop, for any depth node to estimate.",
            inputs=[
                sockets.image_input(),
                *widgets(Boosting.declared("preset")),
                io.Int.Input("native_size", default=518, min=least, max=most, tooltip=tooltip),
                *widgets(Boosting.declared("clip")),
                io.Mask.Input("mask", optional=True, tooltip="Patches go only where this is white."),
                *sockets.framing_inputs(),
                io.Int.Input(
                    "batch_size",
                    default=NEW_BATCH_SIZE,
                    min=1,
                    max=MAX_PASSES,
                    optional=True,
                    tooltip="Crops sent to your depth node at once. Lower it if that node runs out of memory.",
                ),
            ],
            outputs=[
                io.Image.Output(
                    "crops", is_output_list=True, tooltip="To your depth node, which runs once for each batch."
                ),
                CROP_PLAN.Output("crop_plan", tooltip="To Merge Crops."),
            ],
        )

    @classmethod
    def execute(
        cls,
        image: Tensor,
        preset: str,
        native_size: int,
        clip: bool,
        mask: Tensor | None = None,
        transparency: Tensor | None = None,
        batch_size: int = 1,
        **framing: Any,
    ) -> io.NodeOutput:
        check_range("batch_size", batch_size, 1, MAX_PASSES)
        pictures = sockets.pictures(image, transparency)
        settings = settings_of(preset, **framing)
        plans = plan_pictures(pictures, BackendSpec(native_size), settings, clip, sockets.masks(mask, pictures.size))
        show_text(cost_in_words([plan.whole for plan in plans]))
        shown = (plan.base.framing.shown(picture) for picture, plan in zip(pictures, plans, strict=True))
        views = (
            crop.permute(0, 2, 3, 1)
            for picture, plan in zip(shown, plans, strict=True)
            for level in plan.whole.levels
            for crop in cut_crops(picture, level)
        )
        batches = []
        for _, alike in groupby(views, lambda crop: crop.shape):
            for batch in batched(alike, batch_size, strict=False):
                display.check_cancelled()
                batches.append(torch.cat(batch).contiguous())
        return io.NodeOutput(batches, (plans, settings))


class DepthBoostMergeCrops(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "DepthBoostMergeCrops",
            "Merge Crops",
            CATEGORY,
            description="Merges what your depth node made of the crops into one sharp map.",
            is_input_list=True,
            inputs=[
                sockets.image_input(),
                CROP_PLAN.Input("crop_plan", tooltip="From Split Into Crops."),
                io.Image.Input("estimates", tooltip="Your depth node's grey output, one for each crop, at any size."),
                *widgets(DepthPicture.declared("kind", "polarity")),
                sockets.merger_input(),
            ],
            outputs=sockets.depth_outputs(),
        )

    @classmethod
    def execute(
        cls,
        image: list[Tensor],
        crop_plan: list[CropPlan],
        estimates: list[Tensor],
        kind: list[Kind],
        polarity: list[str],
        merger: list[str],
    ) -> io.NodeOutput:
        if len(image) != 1 or len(crop_plan) != 1:
            raise DepthBoostError(
                "Merge Crops takes the one image or batch that Split Into Crops got, not a list of them."
            )
        plans, settings = crop_plan[0]
        received = [item for batch in estimates for item in as_batch(batch)]
        expected = sum(plan.whole.passes for plan in plans)
        if len(received) != expected:
            raise DepthBoostError(
                f"Expected {expected} estimates, one for each crop; received {len(received)}. "
                "Wire the crops through your depth node to estimates, with nothing that drops or adds images."
            )

        picture = DepthPicture(kind[0], polarity[0])

        def prepared(item: Tensor) -> Tensor:
            display.check_cancelled()
            return raw_map(item, picture).to(memory.device())

        pictures = Pictures(image[0]).on(memory.device())
        check_photos(pictures, [plan.base for plan in plans], "the crop plan")
        memory.make_room(pictures.size)
        maps = map(prepared, received)

        def estimator(_: Tensor, plan: Plan) -> Estimates:
            return Estimates(plan, islice(maps, plan.passes), kind[0])

        pipeline = Pipeline(sockets.networks(estimator, merger[0]), settings.snap_edges)
        return sockets.with_image(run_plans(pictures, plans, pipeline))
