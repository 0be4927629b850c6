"""Two ways to await the parts of a turn."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, TypeVar

from reconciler.runtime.agents.steps import Call

_T = TypeVar("_T")


class Paused(Exception):
    """This part of the turn cannot go on until these calls are approved or declined."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self.calls = calls


async def together(works: Sequence[Callable[[], Coroutine[Any, Any, _T]]]) -> list[_T]:
    """Run all at once. A failure cancels the others, but a pause lets them go on."""
    if len(works) == 1:
        return [await works[0]()]

    async def settled(work: Callable[[], Coroutine[Any, Any, _T]]) -> _T | Paused:
        try:
            return await work()
        except Paused as pause:
            return pause

    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(settled(work)) for work in works]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    results = [task.result() for task in tasks]
    if waiting := [call for r in results if isinstance(r, Paused) for call in r.calls]:
        raise Paused(waiting)
    return [result for result in results if not isinstance(result, Paused)]


async def uninterrupted(task: asyncio.Task[_T]) -> _T:
    """Await a task. If the caller is cancelled, that takes effect once the task has ended."""
    cancelled = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        if not task.cancelled():
            task.exception()  # or asyncio logs that nobody looked at it
        raise cancelled
    return task.result()
