"""A conversation's events, as JSON, on their way to the page and back from it."""

import json
from typing import Any
from uuid import uuid4

from google.adk.events import Event, EventActions, get_active_events

from reconciler.model.event_marks import AUTHOR, SPEAKER
from reconciler.runtime.agents.approvals import REQUEST_NAME


def as_shown(event: dict[str, Any]) -> dict[str, Any] | None:
    """What a step or a skill wrote is set apart from the answer, as the page does with thoughts.

    It comes whole, since the page would join the pieces of steps that run at the same time.
    """
    marks = event.get("customMetadata") or {}
    if AUTHOR not in marks or SPEAKER in marks:
        return event
    if event.get("partial"):
        return None
    parts = event.get("content", {}).get("parts", [])
    if any(part.get("text") and not part.get("thought") for part in parts):
        parts.insert(0, {"text": f"###### Step `{event['author']}`\n\n"})
        for part in parts:
            if "text" in part:
                part["thought"] = True
    return event


def failure_event(failure: dict[str, Any]) -> dict[str, Any]:
    """An event for what ADK's server sends as `{"error": ...}`. It is not stored."""
    reason = failure.get("error_details", {}).get("error_message") or failure["error"]
    cause = {"errorCode": "not-answered", "errorMessage": str(reason)}
    return {"id": str(uuid4()), "author": "wowbits", **cause}


def importable(request: bytes) -> bytes:
    """A request to create a conversation, without the parts of an export that ADK refuses.

    The export has the state apart from the events. What other conversations share of that state is
    left as it is now. Approvals are left out, so an import never lets a tool run.
    """
    try:
        export = json.loads(request)
        events = [Event.model_validate_json(json.dumps(event)) for event in export["events"]]
        state = dict(export.get("state") or {})
    except (ValueError, KeyError, TypeError):  # it is no import, or ADK says what is wrong with it
        return request
    kept = [
        event.model_copy(update={"actions": EventActions()}).model_dump(mode="json")
        for event in get_active_events(events)
        if (event.content or event.error_code) and not _is_about_approval(event)
    ]
    own = {key: value for key, value in state.items() if not key.startswith(("app:", "user:"))}
    return json.dumps({"events": kept, "state": own}).encode()


def _is_about_approval(event: Event) -> bool:
    names = [call.name for call in event.get_function_calls()]
    return REQUEST_NAME in names + [result.name for result in event.get_function_responses()]
