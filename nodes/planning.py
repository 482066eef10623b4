"""The three stages that only look at the image: context, resolution and patches."""

from typing import Any

from torch import Tensor

from ..boost_core.depth_map import DepthMap
from ..boost_core.errors import MAX_PASSES
from ..boost_core.ops import one_each
from ..boost_core.outputs import preview_size, show_context, show_plan, show_starved
from ..boost_core.pipeline import contexts_of, draft_of
from ..boost_core.planning import (
    Context,
    Plan,
    Resolution,
    cost_in_words,
    masks_for,
    overspending_in_words,
    plan_base,
    plan_patches,
    search_resolution,
)
from ..boost_core.settings import SELECTIONS, Settings
from . import sockets
from .host import io, memory
from .host.memory import HostedBackend
from .host.text import show_text
from .sockets import (
    CONTEXT,
    DEPTH,
    PLAN,
    RESOLUTION,
    STAGE_ALIASES,
    STAGES,
    backend_input,
    batch,
    choice,
    clip_input,
    image_input,
    masks,
    number,
)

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
                image_input(),
                number(
                    "threshold",
                    Settings.threshold,
                    0.01,
                    1,
                    0.01,
                    "Lower counts fainter edges as context, which allows finer patches.",
                ),
                clip_input(),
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
        tooltip = (
            "The paper's x: the percentage of pixels that may have no edge in reach. "
            "Higher allows finer patches, if the budget covers them."
        )
        return io.Schema(
            "ResolutionSearch",
            "Resolution Search",
            STAGES,
            search_aliases=STAGE_ALIASES,
            description="Finds how far the image can be enlarged before the network runs out of context.",
            inputs=[
                CONTEXT.Input("context", tooltip=CONTEXT_TIP),
                backend_input(),
                number("starved_percent", Settings.starved_percent, 0, 100, 1, tooltip),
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
                number(
                    "budget",
                    Settings.budget,
                    0,
                    MAX_PASSES,
                    1,
                    "What an image may cost, in passes. Double Estimate is paid for first, even if it costs more, "
                    "and the rest buys patches. Time grows with it.",
                ),
                choice(
                    "selection",
                    SELECTIONS,
                    "budget: native-size crops where edges are. "
                    "paper: tile, discard and grow, at about six times the cost a patch.",
                    advanced=True,
                ),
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
        count, settings = len(context), Settings(selection=selection, budget=budget)
        resolutions = one_each(resolution, count, "resolutions")
        done = [_done(*pair) for pair in zip(resolutions, one_each(base or [None], count, "bases"), strict=True)]
        parts = zip(context, resolutions, done, masks_for(context, masks(mask, context[0].framing.image)), strict=True)
        plans = [plan_patches(each, found, earlier, settings, limit) for each, found, earlier, limit in parts]
        cost = f"{cost_in_words(plans)}; {sum(plan.cost for plan in plans + done):.1f} with the base"
        if overspending := overspending_in_words(done, budget):
            cost += f". {overspending}"
        show_text(cost)
        size = preview_size(context[0].framing.image, count)
        previews = (show_plan(plan, show_context(each, size)) for plan, each in zip(plans, context, strict=True))
        return io.NodeOutput(plans, batch(previews, count), cost)


def _done(resolution: Resolution, base: DepthMap | None) -> Plan:
    if base is None:
        return plan_base(resolution)
    draft = draft_of(base)
    return draft.plan if draft else plan_base(resolution, "none")
