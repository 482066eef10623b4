"""Every speed figure, with the hardware. The whole run takes about twenty minutes on two cores."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import breadth
import gpu
import networks
import scale
from common import EXAMPLE_PHOTO, hardware

PARTS = {
    "passes": networks.passes,
    "pipeline": networks.pipeline,
    "outlines": networks.outlines,
    "paper": networks.against_the_paper,
    "gpu": gpu.run,
    "lens": scale.lens,
    "scale": scale.run,
    "breadth": breadth.run,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, nargs="?", help="Middlebury scenes, for the comparison with the paper")
    parser.add_argument("--photo", type=Path, default=EXAMPLE_PHOTO, help="resized to each size that is timed")
    parser.add_argument("--only", nargs="*", choices=[*PARTS, "avx2"], default=[*PARTS, "avx2"])
    options = parser.parse_args()
    print(hardware(), os.environ.get("ONEDNN_MAX_CPU_ISA", ""))
    for name in options.only:
        print(f"\n## {name}", flush=True)
        if name == "avx2":
            # oneDNN reads its limit once, at start.
            limits = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
            subprocess.check_call([sys.executable, __file__, "--only", "passes"], env=os.environ | limits)
        else:
            PARTS[name](options)
