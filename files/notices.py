"""Telling the user something that is not a failure, in the command, in ComfyUI's log and in Python alike."""

import logging

LOG = logging.getLogger("depth_boost")


def notify(message: str) -> None:
    LOG.warning(message)
