"""The examples, where the browser can show them: in the host's temporary folder, which is not the user's."""

import shutil
from pathlib import Path

import folder_paths

from ...files.example import EXAMPLE_PHOTO

FILES = {"example_bird.jpg": EXAMPLE_PHOTO, "example_rough_map.png": EXAMPLE_PHOTO.with_name("rough_map.png")}
# As the host's file lists write them. Saved workflows hold these.
EXAMPLE, EXAMPLE_MAP = (f"{name} [temp]" for name in FILES)


def place_examples() -> None:
    for name, source in FILES.items():
        path = Path(folder_paths.get_temp_directory(), name)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, path)
