import asyncio

from openai import AsyncOpenAI
from openai.types.chat import ChatCompletionMessage

from reconciler.runtime.agents import openai_sdk
from tests.runtime.remote import API_KEY

CALL = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
PLAIN = [
    {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "{}"},
]


def test_the_sdk_skips_only_messages_that_its_walk_would_leave_alone(model, monkeypatch):
    walk, walked = openai_sdk.walk_all, []

    async def watched(body, expected_type):
        walked.append(len(body["messages"]))
        assert (await walk({"messages": PLAIN}, expected_type))["messages"] == PLAIN
        return await walk(body, expected_type)

    async def ask(*conversations):
        async with AsyncOpenAI(base_url=f"{model.url}/v1", api_key=API_KEY) as client:
            for messages in conversations:
                await client.chat.completions.create(model="gpt-4.1", messages=messages)

    openai_sdk.skip_plain_messages()
    monkeypatch.setattr(openai_sdk, "walk_all", watched)
    model.script("", "Noted.")
    asyncio.run(ask(PLAIN, [*PLAIN, ChatCompletionMessage(role="assistant", content="So")]))

    assert walked == [0, 4]
    assert model.requests[0].body["messages"] == PLAIN == model.requests[1].body["messages"][:3]
