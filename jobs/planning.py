"""Planning photos and clips. It needs no weights."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from ..boost_core.clips import Footage, Shot, find_shots
from ..boost_core.depth_map import DepthMap
from ..boost_core.estimating import Backend
from ..boost_core.framing import on_grey
from ..boost_core.merging import draft_of
from ..boost_core.ops import Pictures, one_each
from ..boost_core.options import Settings
from ..boost_core.planning import (
    Context,
    ImagePlan,
    Resolution,
    find_context,
    masks_for,
    plan_base,
    plan_contexts,
    plan_patches,
    thumbnail_of,
)
from ..boost_core.spec import BackendSpec


def contexts_of(
    pictures: Pictures, settings: Settings, clip: bool, device: torch.device | None = None
) -> list[Context]:
    if not clip:
        return [find_context(pictures, [index], settings) for index in range(len(pictures))]
    shots = find_shots((on_grey(picture, pictures.alpha(index)) for index, picture in enumerate(pictures)), device)
    contexts = []
    for number, shot in enumerate(shots):
        shared = find_context(pictures, shot.samples, settings, number)
        for index in shot.frames:
            framing = replace(shared.framing, alpha=pictures.alpha(index))
            contexts.append(replace(shared, framing=framing, thumbnail=thumbnail_of(pictures.images[index])))
    return contexts


def plan_pictures(
    pictures: Pictures,
    spec: BackendSpec,
    settings: Settings,
    clip: bool = False,
    masks: Sequence[Tensor] = (),
    device: torch.device | None = None,
) -> list[ImagePlan]:
    return plan_contexts(contexts_of(pictures, settings, clip, device), spec, settings, masks)


def plan_footage(footage: Footage[Any], backend: Backend, settings: Settings) -> Iterable[tuple[Shot, ImagePlan]]:
    """A plan for each shot. It holds no frame's alpha."""
    shots = find_shots((on_grey(each[0], each.alpha(0)) for each in footage.pictures()), backend.device)
    for number, samples in enumerate(footage.samples(shots)):
        context = find_context(samples, range(len(samples)), settings, number)
        context = replace(context, framing=replace(context.framing, alpha=None))
        # Without its resolution, which would hold a map of edges for every shot of a film.
        yield shots[number], plan_contexts([context], backend.spec, settings)[0]._replace(resolution=None)


def plan_patches_after(
    bases: Sequence[DepthMap] | None,
    contexts: Sequence[Context],
    resolutions: Sequence[Resolution],
    settings: Settings,
    masks: Sequence[Tensor] = (),
) -> list[ImagePlan]:
    """The patches that the budget leaves room for after these bases, or without any after the default one."""
    plans = []
    resolutions = one_each(resolutions, len(contexts), "resolutions")
    starts = one_each(bases or [None], len(contexts), "bases")
    for context, resolution, start, mask in zip(contexts, resolutions, starts, masks_for(contexts, masks), strict=True):
        draft = draft_of(start)
        base = draft.plan if draft else plan_base(resolution, "none" if start else Settings.high_view)
        plans.append(ImagePlan(base, plan_patches(context, resolution, base, settings, mask)))
    return plans
