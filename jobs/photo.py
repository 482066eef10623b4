"""Boosting photos, or a clip that is held whole.

`boost_pictures` does everything. `double_estimate` and `merge_patches` are its two halves, and give the same result.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from ..boost_core.depth_map import DepthMap
from ..boost_core.merging import Boosted, draft_of, reframed, with_strength
from ..boost_core.ops import Pictures, one_each
from ..boost_core.options import Boosting, Settings
from ..boost_core.pipeline import Pipeline
from ..boost_core.planning import ImagePlan, Plan
from ..boost_core.tasks import SILENT, Callbacks, Networks, Task
from .networks import backend_of
from .planning import plan_pictures


def boost_pictures(
    pictures: Pictures,
    networks: Networks,
    settings: Settings,
    *,
    clip: bool = Boosting.clip,
    own: Sequence[DepthMap] | None = None,
    masks: Sequence[Tensor] = (),
    strength: float = Boosting.strength,
    callbacks: Callbacks = SILENT,
) -> list[Boosted]:
    Boosting.check(strength=strength)
    backend = backend_of(networks)
    pictures = pictures.on(backend.device)
    plans = plan_pictures(pictures, backend.spec, settings, clip, masks, backend.device)
    callbacks.plans(plans)
    maps = run_plans(pictures, plans, Pipeline(networks, settings.snap_edges, callbacks), own)
    return with_strength(maps, strength, masks, backend.device)


def double_estimate(
    pictures: Pictures,
    plans: Sequence[Plan],
    networks: Networks,
    own: Sequence[DepthMap] | None = None,
    callbacks: Callbacks = SILENT,
) -> list[Boosted]:
    """The first half. Its maps can be used as they are, and keep the drafts that the second half carries on from."""
    check_photos(pictures, plans, "the resolution")
    halves = [ImagePlan(plan, replace(plan, levels=())) for plan in plans]
    return run_plans(pictures, halves, Pipeline(networks, False, callbacks, keep_drafts=True), own)


def merge_patches(
    pictures: Pictures,
    plans: Sequence[Plan],
    networks: Networks,
    bases: Sequence[DepthMap],
    settings: Settings,
    callbacks: Callbacks = SILENT,
) -> list[Boosted]:
    """The second half. A base that is not a double estimate is the user's own map."""
    check_photos(pictures, plans)
    if drafts := list(filter(None, map(draft_of, bases))):
        check_photos(pictures, [draft.plan for draft in drafts], "the base")
    halves = [ImagePlan(replace(plan, levels=()), plan) for plan in plans]
    return run_plans(pictures, halves, Pipeline(networks, settings.snap_edges, callbacks), bases)


def check_photos(pictures: Pictures, plans: Sequence[Plan], name: str = "the plan") -> None:
    """Stages are run one by one, so one of them can be left on another photo."""
    for image, plan in zip(pictures.images, one_each(plans, len(pictures), "plans"), strict=True):
        plan.check_photo(image, name)


@torch.no_grad()
def run_plans(
    pictures: Pictures, plans: Sequence[ImagePlan], pipeline: Pipeline, bases: Sequence[DepthMap] | None = None
) -> list[Boosted]:
    plans = one_each(plans, len(pictures), "plans")
    starts = one_each(bases or [None], len(pictures), "bases")
    for base in bases or ():
        base.check_image(pictures.size)
    framings = [plan.base.framing for plan in plans]

    def tasks(numbers: Iterable[int]) -> Iterator[Task]:
        return (
            Task(each, framings[each].shown(pictures.resident(each)), plans[each], starts[each]) for each in numbers
        )

    results = pipeline.run(plans, tasks, [])
    return [
        reframed(depth, framings[index], pictures[index], has_backdrop)
        for index, (depth, has_backdrop) in enumerate(results)
    ]
