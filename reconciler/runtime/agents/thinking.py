"""Claude's thinking blocks, which must go back unchanged for as long as a tool loop lasts.

ADK drops a redacted block, and every block of a model that is named without its provider. So each
block is kept here as a thought part, whose signature holds the rest of the block as JSON.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from google.genai import types

Block = dict[str, Any]

_MARK = b"thinking-block:"


def parts_from(pieces: Iterable[Block]) -> list[types.Part]:
    """One part for each signed or redacted block. In a stream, the text precedes its signature."""
    parts, text = [], ""
    for piece in pieces:
        text += piece.get("thinking") or ""
        if seal := {key: piece[key] for key in ("signature", "data") if piece.get(key)}:
            rest = json.dumps({"type": piece["type"], **seal}).encode()
            parts.append(types.Part(text=text, thought=True, thought_signature=_MARK + rest))
            text = ""
    return parts


def is_block(part: types.Part) -> bool:
    return bool(part.thought_signature and part.thought_signature.startswith(_MARK))


def blocks_in(content: types.Content) -> Iterator[Block]:
    for part in filter(is_block, content.parts or ()):
        block = json.loads((part.thought_signature or b"").removeprefix(_MARK))
        yield block | {"thinking": part.text or ""} if block["type"] == "thinking" else block


def without_thinking(content: types.Content) -> types.Content:
    """A block is bound to the prompt and tools before it, which may differ in a later turn."""
    parts = content.parts or ()
    if not any(part.thought or part.thought_signature for part in parts):
        return content
    kept = [p.model_copy(update={"thought_signature": None}) for p in parts if not p.thought]
    return types.Content(role=content.role, parts=kept)
