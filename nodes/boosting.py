"""The nodes that run the network: the two long stages, and all the stages in one."""

from typing import Any

from torch import Tensor

from ..boost_core.depth_map import DepthMap
from ..boost_core.estimating import Estimates
from ..boost_core.merging import Draft
from ..boost_core.options import Boosting, Settings, settings_of
from ..boost_core.outputs import preview_size, show_depth, show_views
from ..boost_core.planning import Plan, Resolution, cost_in_words, plan_base
from ..boost_core.tasks import Callbacks
from ..jobs.photo import boost_pictures, double_estimate, merge_patches
from . import sockets
from .host import display, io
from .host.memory import HostedBackend
from .host.text import show_cost, show_spent, show_text
from .planning import RESOLUTION_TIP
from .sockets import CATEGORY, DEPTH, PLAN, RESOLUTION, STAGE_ALIASES, STAGES, widgets


class DoubleEstimate(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "DoubleEstimate",
            "Double Estimate",
            STAGES,
            search_aliases=STAGE_ALIASES,
            description="Merges a low view, for the scene's structure, with a high one, for its detail.",
            inputs=[
                sockets.image_input(),
                sockets.backend_input(),
                RESOLUTION.Input("resolution", tooltip=RESOLUTION_TIP),
                *widgets(Settings.declared("high_view")),
                sockets.merger_input(),
                sockets.own_base_input(),
            ],
            outputs=[
                DEPTH.Output("base", tooltip="For Merge Patches, or for use as it is."),
                io.Image.Output("low", tooltip="The low view in colour."),
                io.Image.Output("high", tooltip="The high view in colour, before merging."),
                io.Image.Output("preview", tooltip="The merged base in colour."),
            ],
        )

    @classmethod
    def execute(
        cls,
        image: Tensor,
        backend: HostedBackend,
        resolution: list[Resolution],
        high_view: str,
        merger: str,
        base: list[DepthMap] | None = None,
    ) -> io.NodeOutput:
        pictures = sockets.pictures(image)
        plans = [plan_base(each, Settings(high_view=high_view).high_view) for each in resolution]
        show_text(cost_in_words(plans))
        size = preview_size(pictures.size, len(pictures))
        views = []

        def keep_views(estimates: Estimates, _: Draft) -> None:
            views.append(show_views(estimates, size))

        ready = backend.ready(pictures.size)
        callbacks = Callbacks(progress=display.progress(ready.spec.kind), base=keep_views)
        maps = double_estimate(pictures, plans, sockets.networks(ready, merger), base, callbacks)
        display.show_result(maps[0])
        previews = (*zip(*views, strict=True), (show_depth(depth, size) for depth in maps))
        return io.NodeOutput(maps, *(sockets.batch(each, len(maps)) for each in previews))


class MergePatches(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "MergePatches",
            "Merge Patches",
            STAGES,
            search_aliases=STAGE_ALIASES,
            description="Estimates each patch and merges it into the base, from coarse to fine.",
            inputs=[
                sockets.image_input(),
                DEPTH.Input("base", tooltip="From Double Estimate, or your own map."),
                PLAN.Input("plan", tooltip="The patches, from Select Patches."),
                sockets.backend_input(),
                sockets.merger_input(),
                *widgets(Settings.declared("snap_edges")),
            ],
            outputs=sockets.depth_outputs(),
        )

    @classmethod
    def execute(
        cls,
        image: Tensor,
        base: list[DepthMap],
        plan: list[Plan],
        backend: HostedBackend,
        merger: str,
        snap_edges: bool,
    ) -> io.NodeOutput:
        pictures = sockets.pictures(image)
        ready = backend.ready(pictures.size)
        callbacks = Callbacks(progress=display.progress(ready.spec.kind), spent=show_spent)
        settings = Settings(snap_edges=snap_edges)
        maps = merge_patches(pictures, plan, sockets.networks(ready, merger), base, settings, callbacks)
        display.show_result(maps[0])
        return sockets.with_image(maps)


class DepthBoost(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "DepthBoost",
            "Depth Boost",
            CATEGORY,
            description="A sharp, full-resolution depth map in one node.",
            search_aliases=["depth map", "depth estimation", "depth anything", "midas", "controlnet preprocessor"],
            inputs=[
                sockets.image_input(),
                sockets.backend_input(),
                *widgets(Boosting.declared("preset", "clip")),
                sockets.merger_input(),
                sockets.own_base_input(),
                io.Mask.Input(
                    "mask", optional=True, tooltip="Patches go, and detail is added, only where this is white."
                ),
                *sockets.framing_inputs(),
            ],
            outputs=sockets.depth_outputs(),
        )

    @classmethod
    def execute(
        cls,
        image: Tensor,
        backend: HostedBackend,
        preset: str,
        clip: bool,
        merger: str,
        base: list[DepthMap] | None = None,
        mask: Tensor | None = None,
        transparency: Tensor | None = None,
        **framing: Any,
    ) -> io.NodeOutput:
        pictures = sockets.pictures(image, transparency)
        settings = settings_of(preset, **framing)
        masks = sockets.masks(mask, pictures.size)
        ready = backend.ready(pictures.size)
        networks = sockets.networks(ready, merger)
        callbacks = Callbacks(show_cost, display.progress(ready.spec.kind), spent=show_spent)
        maps = boost_pictures(pictures, networks, settings, clip=clip, own=base, masks=masks, callbacks=callbacks)
        display.show_result(maps[0])
        return sockets.with_image(maps)
