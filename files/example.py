"""The photo that comes with the pack: from the Budgie desktop's backgrounds, CC0."""

from pathlib import Path

EXAMPLE_PHOTO = Path(__file__).parents[1] / "examples" / "bird.jpg"
