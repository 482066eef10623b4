"""The oldest torch that works. The requirements do not state it, since pip would then replace a host's own build."""

import sys

import torch

from ..errors import DepthBoostError

# A Mac's GPU lacks operators that we need until the later one.
OLDEST_TORCH = "2.8" if sys.platform == "darwin" else "2.6"


def check_torch() -> None:
    # The suffix admits the release's own nightly and vendor builds.
    if torch.__version__ < f"{OLDEST_TORCH}.0.dev0":
        raise DepthBoostError(
            f"Depth Boost needs torch {OLDEST_TORCH} or later, and this is {torch.__version__}. "
            "Update ComfyUI with its dependencies, or install a newer torch as pytorch.org describes."
        )
