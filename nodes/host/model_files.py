"""Where the host and other packs keep networks."""

import os
from pathlib import Path

import folder_paths

FOLDER = "depth_boost"

folder_paths.add_model_folder_path(FOLDER, os.path.join(folder_paths.models_dir, FOLDER), is_default=True)


def own_folders() -> list[Path]:
    """`models/depth_boost`, and its namesakes from extra_model_paths.yaml."""
    return [Path(folder) for folder in folder_paths.get_folder_paths(FOLDER)]


def model_folders() -> list[Path]:
    """Ours, then those where other packs keep the same files."""
    kijai = [Path(folder_paths.models_dir) / "depthanything"]
    kijai += map(Path, folder_paths.folder_names_and_paths.get("depthanything", [[]])[0])
    aux = [
        Path(folder) / "comfyui_controlnet_aux" / "ckpts" for folder in folder_paths.get_folder_paths("custom_nodes")
    ]
    return own_folders() + kijai + aux
