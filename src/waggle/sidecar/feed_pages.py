"""The feed as server-sent events. Readers who are keeping up all want the same page, so it is made once."""

import msgspec

from waggle.sidecar import sse
from waggle.signals.feed import Feed

PAGE = 50


class FeedPages:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._newest = (-1, "", -1)

    def after(self, seq: int) -> tuple[str, int]:
        """The events that follow `seq`, and the number of the last of them."""
        if self._newest[0] != seq:
            entries = self._feed.after(seq, PAGE)
            if not entries:
                return "", seq
            text = "".join(
                sse.event("signal", msgspec.json.encode(entry).decode(), number) for number, entry in entries
            )
            self._newest = (seq, text, entries[-1][0])
        return self._newest[1:]
