"""Builds the parts of the sidecar and joins them. Each class adds a layer to the one that it extends."""

from waggle.settings import Home
from waggle.sidecar.auth import Keys
from waggle.sidecar.feed_pages import FeedPages
from waggle.sidecar.services.teaming import Teaming
from waggle.signals.feed import Feed


class Services(Teaming):
    def __init__(self, home: Home, url: str) -> None:
        super().__init__(home)
        self.url = url
        self.keys = Keys(home.token)
        self.feed = Feed(self.store)
        self.feed_pages = FeedPages(self.feed)
