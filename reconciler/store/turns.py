"""A run's conversation, read from the JSON of ADK's events, so that it takes no ADK."""

import json
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from reconciler.model.event_marks import ASKS, AUTHOR, OUTCOME, SKILL_CALLS, SPEAKER
from reconciler.model.runs import TOOL_OUTCOMES, Run, StoredCall, StoredTurn
from reconciler.store.tables import conversation_events
from reconciler.store.transaction import Transaction

_Event = dict[str, Any]


def read_turns(transaction: Transaction, run: Run) -> list[StoredTurn]:
    """The conversation up to the run's own turn, which is last. Empty if that is not stored.

    A turn that waited for an approval is the turn of both its runs.
    """
    table = conversation_events
    query = sa.select(table.c.event).where(
        table.c.agent_id == run.agent_id,
        table.c.user_id == run.user,
        table.c.conversation_id == run.conversation,
    )
    invocations: dict[str | None, list[_Event]] = {}
    for (text,) in transaction.rows(table, query.order_by(table.c.number)):
        event = json.loads(text)
        undone = event.get("actions", {}).get("rewind_before_invocation_id")
        if undone is None:
            invocations.setdefault(event.get("invocation_id"), []).append(event)
        elif undone in invocations and run.invocation not in invocations:
            while invocations.popitem()[0] != undone:
                pass
    events: list[_Event] = []
    for invocation, own in invocations.items():
        events += own
        if invocation and invocation == run.invocation:
            return _turns(events)
    return []


def _turns(events: Iterable[_Event]) -> list[StoredTurn]:
    turns: list[StoredTurn] = []
    open_calls: dict[tuple[str | None, str | None], StoredCall] = {}
    for event in events:
        marks, parts = event.get("custom_metadata", {}), event.get("content", {}).get("parts", ())
        text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
        calls = [part["function_call"] for part in parts if "function_call" in part]
        results = [part["function_response"] for part in parts if "function_response" in part]
        if event.get("author") == "user":
            if parts and not results:  # a user's results are answers to requests for approval
                turns.append(StoredTurn(text))
            continue
        if not turns or marks.get(ASKS):
            continue
        turn, branch = turns[-1], event.get("branch")
        turn.error = event.get("error_message", turn.error)
        # Events that a client supplied with the conversation have no author's mark.
        if text and not calls and (SPEAKER in marks or AUTHOR not in marks):
            turn.reply = text
        for call in calls:
            is_skill = call.get("id") in marks.get(SKILL_CALLS, ())
            turn.calls.append(StoredCall(call.get("name", ""), call.get("args", {}), is_skill))
            open_calls[branch, call.get("id")] = turn.calls[-1]
        for result in results:
            if made := open_calls.pop((branch, result.get("id")), None):
                made.result = result.get("response", {})
                made.outcome = TOOL_OUTCOMES.get(marks.get(OUTCOME))
    return turns
