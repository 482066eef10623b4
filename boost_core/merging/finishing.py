"""From the last level's draft to inverse depth at exactly the image's size."""

import torch
from torch import Tensor

from ..depth_map import quantiles_of, to_inverse_depth
from ..errors import DepthBoostError
from ..ops import Size, resize_depth
from ..outlines import snap
from .calming import calm
from .draft import Boosted, Draft
from .own_base import onto_own


def finish(draft: Draft, picture: Tensor, snap_edges: bool) -> Boosted:
    values, origin = draft.values, draft.origin.to(draft.values.device)
    if draft.has_patches:
        values = calm(values, origin)
    values = to_inverse_depth(values, draft.kind, origin)
    full = snap(values, picture) if snap_edges else resize_depth(values, Size.of(picture.shape))
    if draft.own:
        full = onto_own(draft, full)
    if not torch.stack(full.aminmax()).isfinite().all():
        raise DepthBoostError("The network returned NaN or infinite depth. Set its precision to float32.")
    result = full[0, 0].cpu()
    return Boosted(result, quantiles_of(result), to_inverse_depth(origin, draft.kind, origin).cpu())
