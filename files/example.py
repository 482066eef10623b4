"""The photo that comes with the pack: from the Budgie desktop's backgrounds, CC0."""

from pathlib import Path

# Not in a folder named `examples`, which ComfyUI would serve in place of `workflows`.
EXAMPLE_PHOTO = Path(__file__).parents[1] / "assets" / "bird.jpg"
