"""Sets everything up and boosts the bundled photo. Arguments go to `depth-boost run`."""

import sys

from environment import ROOT, install, run

install("--editable", ROOT)
run("-m", "depth_boost", "run", "--example", "--preview", "--output", "demo", *sys.argv[1:])
