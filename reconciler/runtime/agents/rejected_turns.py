"""Finding the earlier turns for which a provider rejects a request, so that all others can stay."""

from collections import deque
from collections.abc import Awaitable, Callable

from reconciler.runtime.agents.fitting import Conversation

_MOST_TRIALS = 24  # enough to find one turn among a thousand
# A trial that is accepted costs a reply, so what was found is tried first for later messages.
_found_before: deque[int] = deque(maxlen=10_000)


async def without_rejected_turns(
    conversation: Conversation, model: str, is_accepted: Callable[[Conversation], Awaitable[bool]]
) -> Conversation | None:
    """The next to try, or None if the request is rejected even without any earlier turn."""
    keys = {
        n: hash((model, *(content.model_dump_json() for content in conversation.stored[n])))
        for n in conversation.kept
    }
    if known := [n for n, key in keys.items() if key in _found_before]:
        return conversation.without(known)
    trial, suspects = conversation.without_list_of_calls(), set(keys)
    if not suspects or not await is_accepted(trial.without(suspects)):
        return None
    unanswered = conversation.unanswered
    groups = deque(filter(None, (sorted(suspects.difference(unanswered)), unanswered)))
    for _ in range(_MOST_TRIALS):
        if not groups:
            break
        group = groups.popleft()
        if await is_accepted(trial.without(suspects.difference(group))):
            suspects.difference_update(group)
        elif middle := len(group) // 2:
            groups.extendleft((group[:middle], group[middle:]))  # the newer half comes first
    _found_before.extend(keys[n] for n in suspects)
    return conversation.without(suspects)
