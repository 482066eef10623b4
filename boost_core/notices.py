"""Telling the user something that is not a failure, in the command, on a node and in Python alike."""

import logging

LOG = logging.getLogger("depth_boost")


def notify(message: str) -> None:
    """The point comes first and any path last, since a node has room for few words."""
    LOG.warning(message)
