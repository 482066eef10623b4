"""The three stages that only look at the image: context, resolution and patches."""

from typing import Any

from torch import Tensor

from ..boost_core.depth_map import DepthMap
from ..boost_core.options import Boosting, Settings
from ..boost_core.outputs import preview_size, show_context, show_plan, show_starved
from ..boost_core.planning import Context, Resolution, cost_in_words, overspending_in_words, search_resolution
from ..jobs.planning import contexts_of, plan_patches_after
from . import sockets
from .host import io, memory
from .host.memory import HostedBackend
from .host.text import show_text
from .sockets import CONTEXT, DEPTH, PLAN, RESOLUTION, STAGE_ALIASES, STAGES, batch, widgets

CONTEXT_TIP = "The edge map, from Context Edges."
RESOLUTION_TIP = "R_0 and R_x, from Resolution Search."


class ContextEdges(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "ContextEdges",
            "Context Edges",
            STAGES,
            search_aliases=STAGE_ALIASES,
            description="Finds the image's edges, which stand in for the cues that a depth network needs.",
            inputs=[
                sockets.image_input(),
                *widgets(Settings.declared("threshold") + Boosting.declared("clip")),
                *sockets.framing_inputs(),
            ],
            outputs=[
                CONTEXT.Output("context", tooltip="For Resolution Search and Select Patches."),
                io.Image.Output("preview", tooltip="Strong edges in white, edge density in blue."),
            ],
        )

    @classmethod
    def execute(
        cls, image: Tensor, threshold: float, clip: bool, transparency: Tensor | None = None, **framing: Any
    ) -> io.NodeOutput:
        pictures = sockets.pictures(image, transparency)
        contexts = contexts_of(pictures, Settings(threshold=threshold, **framing), clip, memory.device())
        size = preview_size(pictures.size, len(pictures))
        return io.NodeOutput(contexts, batch((show_context(context, size) for context in contexts), len(contexts)))


class ResolutionSearch(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "ResolutionSearch",
            "Resolution Search",
            STAGES,
            search_aliases=STAGE_ALIASES,
            description="Finds how far the image can be enlarged before the network runs out of context.",
            inputs=[
                CONTEXT.Input("context", tooltip=CONTEXT_TIP),
                sockets.backend_input(),
                *widgets(Settings.declared("starved_percent")),
            ],
            outputs=[
                RESOLUTION.Output("resolution", tooltip="For Double Estimate and Select Patches."),
                io.Int.Output("r0", tooltip="The first image's long side at which every pixel has an edge in reach."),
                io.Int.Output(
                    "rx", tooltip="The first image's long side at which starved_percent of pixels have none."
                ),
                io.Image.Output("preview", tooltip="The starved pixels at R_x, in red."),
            ],
        )

    @classmethod
    def execute(cls, context: list[Context], backend: HostedBackend, starved_percent: float) -> io.NodeOutput:
        percent = Settings(starved_percent=starved_percent).starved_percent
        found = [search_resolution(each, backend.network.spec, percent) for each in context]
        size = preview_size(context[0].framing.image, len(context))
        previews = (show_starved(each, size) for each in found)
        return io.NodeOutput(found, found[0].r0, found[0].rx, batch(previews, len(found)))


class SelectPatches(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "SelectPatches",
            "Select Patches",
            STAGES,
            search_aliases=STAGE_ALIASES,
            description="Chooses the patches to refine, and shows their cost before they run.",
            inputs=[
                CONTEXT.Input("context", tooltip=CONTEXT_TIP),
                RESOLUTION.Input("resolution", tooltip=RESOLUTION_TIP),
                *widgets(Settings.declared("budget", "selection")),
                DEPTH.Input(
                    "base",
                    optional=True,
                    tooltip="From Double Estimate, to count what it really cost. Without it, its default is assumed.",
                ),
                io.Mask.Input("mask", optional=True, tooltip="Patches go only where this is white."),
            ],
            outputs=[
                PLAN.Output("plan", tooltip="For Merge Patches."),
                io.Image.Output("preview", tooltip="The patches' boxes, one colour for each level."),
                io.String.Output("cost", tooltip="The cost in words."),
            ],
        )

    @classmethod
    def execute(
        cls,
        context: list[Context],
        resolution: list[Resolution],
        budget: float,
        selection: str,
        base: list[DepthMap] | None = None,
        mask: Tensor | None = None,
    ) -> io.NodeOutput:
        image = context[0].framing.image
        settings = Settings(selection=selection, budget=budget)
        planned = plan_patches_after(base, context, resolution, settings, sockets.masks(mask, image))
        plans = [each.patches for each in planned]
        cost = f"At most {cost_in_words(plans)}; {sum(each.whole.cost for each in planned):.1f} with the base"
        if overspending := overspending_in_words([each.base for each in planned], budget):
            cost += f". {overspending}"
        show_text(cost)
        size = preview_size(image, len(plans))
        previews = (show_plan(plan, show_context(each, size)) for plan, each in zip(plans, context, strict=True))
        return io.NodeOutput(plans, batch(previews, len(plans)), cost)
