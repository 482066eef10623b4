"""The example photo, where the browser can show it: in the host's temporary folder, which is not the user's."""

import shutil
from pathlib import Path

import folder_paths

from ...files.example import EXAMPLE_PHOTO

NAME = "example_bird.jpg"
# As the host's file lists write it. Saved workflows hold this.
EXAMPLE = f"{NAME} [temp]"


def place_example() -> None:
    path = Path(folder_paths.get_temp_directory(), NAME)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(EXAMPLE_PHOTO, path)
