"""The page's one stream. It says only that something has changed, so there is nothing in it to miss."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack

from waggle.bell import Bell
from waggle.sidecar.sse import event

TICK_S = 3
"""For what rings no bell: a launched tool's exit, the passing of time."""
PAUSE_S = 0.02


async def changes(bells: Sequence[Bell]) -> AsyncIterator[str]:
    with ExitStack() as stack:
        listeners = [stack.enter_context(bell.listen()) for bell in bells]
        name = "connected"
        while not any(bell.is_last for bell in bells):
            for listener in listeners:
                listener.clear()
            yield event(name, "{}")
            await asyncio.sleep(PAUSE_S)
            name = "changed" if await _any_set(listeners) else "tick"


async def _any_set(listeners: Sequence[asyncio.Event]) -> bool:
    waits = [asyncio.create_task(listener.wait()) for listener in listeners]
    try:
        done, _ = await asyncio.wait(waits, timeout=TICK_S, return_when=asyncio.FIRST_COMPLETED)
        return bool(done)
    finally:
        for wait in waits:
            wait.cancel()
