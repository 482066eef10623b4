"""Sets everything up and boosts the bundled photo. Arguments go to `depth-boost run`."""

import os
import sys

from environment import ROOT, cuda_index, install_cuda_torch, install_pinned, run

if os.name == "nt" and (index := cuda_index()):
    install_cuda_torch(index)
install_pinned("--editable", f"{ROOT}[command]")
run("-m", "depth_boost", "run", "--example", "--preview", "--output", "demo", *sys.argv[1:])
