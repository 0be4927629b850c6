"""Keeping a long conversation out of the OpenAI SDK's slow walk over a request's types.

The walk turns models and iterators into JSON data, and leaves messages that are JSON data as they
are. For a conversation of 500 turns it takes several times as long as all the rest of a message.
Check this module when upgrading `openai`; a test does so too.
"""

import json
from typing import Any

from openai.resources.chat.completions import completions

walk_all = completions.async_maybe_transform  # type: ignore[attr-defined]


async def _walk_all_but_plain_messages(body: Any, expected_type: object) -> Any:
    try:
        json.dumps(body["messages"])
    except (KeyError, TypeError):
        return await walk_all(body, expected_type)
    walked: Any = await walk_all({**body, "messages": []}, expected_type)
    return {**walked, "messages": body["messages"]}


def skip_plain_messages() -> None:
    completions.async_maybe_transform = _walk_all_but_plain_messages  # type: ignore[attr-defined, assignment]
