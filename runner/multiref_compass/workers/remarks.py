"""Puts the workers' notices on the terminal, without repeating them."""

import time

from metric_tools.contract import Notice
from multiref_compass.console import say, warn

MAX_WARNINGS = 20  # the rest are in the workers' logs


class Remarks:
    def __init__(self) -> None:
        self._warnings: set[str] = set()
        self._pause, self._paused_until = "", 0.0
        self._awaited = ""

    @property
    def pause(self) -> str:
        """The cause of a pause that is under way, or nothing."""
        return self._pause if time.monotonic() < self._paused_until else self._awaited

    def hear(self, notice: Notice) -> None:
        text = " ".join(notice.text.split())
        if notice.notice == "warning" and text not in self._warnings:
            if len(self._warnings) < MAX_WARNINGS:
                self._warnings.add(text)
                warn(text)
        elif notice.notice == "wait":
            if text and not self._awaited:
                say(f"waiting on {text}; after a stop, the same command collects them")
            self._awaited = text
        elif notice.notice == "pause":
            if not self._paused_until:
                say(f"waiting {notice.seconds:.1f} s, then trying again: {text}")
            self._pause = text
            self._paused_until = max(self._paused_until, time.monotonic() + notice.seconds)
