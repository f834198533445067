"""Waiting that a cancel cuts short."""

import asyncio
from collections.abc import Coroutine
from threading import Event as Flag
from typing import Any

from waggle.agents.failures import Stopped

POLL_S = 0.05


async def unless_stopped[Result](work: Coroutine[Any, Any, Result], stop: Flag) -> Result:
    task = asyncio.create_task(work)
    while not task.done():
        if stop.is_set():
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            raise Stopped
        await asyncio.wait([task], timeout=POLL_S)
    return task.result()


def wait_for(flag: Flag, stop: Flag) -> None:
    while not flag.wait(POLL_S):
        if stop.is_set():
            raise Stopped
