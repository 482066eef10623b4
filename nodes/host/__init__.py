"""Every call into ComfyUI, so that a new version of its API changes one folder."""

from comfy_api.latest import ComfyExtension, io, ui

__all__ = ["ComfyExtension", "io", "ui"]
