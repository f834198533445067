"""One package per outside tool. Built-in tools and other people's join through the same entry point."""

from importlib.metadata import entry_points

from waggle.tools.headless import HeadlessTool


def load_tools() -> list[HeadlessTool]:
    return [entry.load()() for entry in sorted(entry_points(group="waggle.tools"), key=lambda entry: entry.name)]
