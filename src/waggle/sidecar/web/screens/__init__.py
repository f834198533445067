"""One module of views per screen. A view reads what its template shows, and changes nothing."""

from collections.abc import Callable

from waggle.sidecar.web.screens import activity, ask, home, memory, privacy, room, run, stats, team, tools
from waggle.sidecar.web.visit import Context, Visit

SCREENS: dict[str, Callable[[Visit], Context]] = {
    "home": home.home,
    "ask": ask.ask,
    "run": run.run,
    "room": room.room,
    "activity": activity.activity,
    "tools": tools.tools,
    "memory": memory.memory,
    "stats": stats.stats,
    "team": team.team,
    "privacy": privacy.privacy,
}
PARTS: dict[str, Callable[[Visit], Context]] = {
    "_inventory": tools.detected,
    "_executors": home.executors,
    "_history": home.history,
    "_diff": run.diff,
    "_hand_over": run.hand_over,
    "_launcher": tools.detected,
    "_tool_change": tools.change,
}
"""What has to start a program or search the disk. A screen leaves a place for it, and never waits."""
