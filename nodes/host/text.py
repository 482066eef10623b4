"""Text on the node that is running: how it is doing, and every notice that it has raised."""

import logging
from collections.abc import Sequence

from comfy_execution.utils import get_executing_context
from server import PromptServer

from ...boost_core.notices import LOG
from ...boost_core.planning import ImagePlan, cost_in_words, spent_in_words

# web/text.js listens for this.
EVENT = "depth-boost-text"


class _NodeText(logging.Handler):
    """A node has one text, which each message replaces. So it is always sent whole."""

    def __init__(self) -> None:
        super().__init__()
        self._run: tuple[str, str] | None = None
        self._notices: list[str] = []
        self._status = ""

    def emit(self, record: logging.LogRecord) -> None:
        self.show(notice=record.getMessage())

    def show(self, status: str = "", notice: str = "") -> None:
        if not (running := get_executing_context()):
            return
        if self._run != (running.prompt_id, running.node_id):
            self._run = running.prompt_id, running.node_id
            self._notices = []
            self._status = ""
        self._status = status or self._status
        if notice and notice not in self._notices:
            self._notices.append(notice)
        text = "\n".join([*self._notices, self._status]).strip()
        server = PromptServer.instance
        server.send_sync(EVENT, {"node": running.node_id, "text": text}, server.client_id)


_TEXT = _NodeText()
LOG.addHandler(_TEXT)


def show_text(text: str) -> None:
    _TEXT.show(status=text)


def show_cost(plans: Sequence[ImagePlan]) -> None:
    show_text(f"At most {cost_in_words([plan.whole for plan in plans])}")


def show_spent(passes: int, cost: float) -> None:
    show_text(f"Made {spent_in_words(passes, cost)}")
