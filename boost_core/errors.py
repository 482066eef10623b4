"""The one exception that users are meant to read, and the limits that raise it."""

from collections.abc import Collection

# A float32 copy of the largest image is 3 GB, which a 16 GB machine can still work on.
MAX_PIXELS = 256_000_000
# About half an hour an image on a small CPU.
MAX_PASSES = 2000


class DepthBoostError(ValueError):
    """Something that the user can fix. The message says how."""


def check_pixels(height: int, width: int) -> None:
    if height < 1 or width < 1:
        raise DepthBoostError(f"The image is {width}x{height}: it needs at least one pixel.")
    if height * width > MAX_PIXELS:
        raise too_large(f"The image is {width}x{height},")


def too_large(subject: str) -> DepthBoostError:
    return DepthBoostError(f"{subject} past the limit of {MAX_PIXELS // 10**6} megapixels. Make it smaller.")


def check_range(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise DepthBoostError(f"Set {name} between {least:g} and {most:g}; it is {value:g}.")


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise DepthBoostError(f"Unknown {name} {value!r}. Choose one of: {', '.join(choices)}.")


def is_out_of_memory(error: Exception) -> bool:
    """CUDA has an exception class for this; MPS and the CPU have only words."""
    said = any(words in str(error) for words in ("out of memory", "allocate memory"))
    return said or type(error).__name__ in ("MemoryError", "OutOfMemoryError")
