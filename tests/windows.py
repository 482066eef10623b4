"""Windows' rules for names, from Microsoft's "Naming Files, Paths, and Namespaces", to check on any system."""

from collections import Counter

DEVICES = {"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}
DEVICES |= {port + digit for port in ("COM", "LPT") for digit in "123456789¹²³"}


def is_legal(name):
    return (
        not any(letter in '<>:"/\\|?*' or letter < " " for letter in name)
        and not name.endswith((" ", "."))
        and name.partition(".")[0].rstrip(" ").upper() not in DEVICES
        and len(name.encode("utf-16-le")) <= 2 * 255
    )


def faults(paths):
    """Of these relative paths, those that Windows would refuse, or take for one another."""
    spellings = Counter(str(path).upper() for path in set(paths))
    return sorted(str(path) for path in paths if not all(map(is_legal, path.parts)) or spellings[str(path).upper()] > 1)
