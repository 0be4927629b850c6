"""Each provider's protocol: how it reads a request, what it refuses, and how it replies."""

import base64
import hashlib
import json
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from tests.runtime.scripts import Reply

IMAGE_TYPES = ("image/png", "image/jpeg", "image/webp", "image/gif")


class RefusedError(Exception):
    """The provider answers 400 with this message."""


def need(condition: Any, message: str) -> None:
    if not condition:
        raise RefusedError(message)


def mappings(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from mappings(inner)


def event(data: Any) -> bytes:
    return f"data: {json.dumps(data)}\n\n".encode()


@dataclass(frozen=True)
class Request:
    """What a model was sent. Each protocol has a subclass, and all read alike."""

    body: dict[str, Any]
    headers: dict[str, str]
    path: str

    stream_type = "text/event-stream"
    words = ()  # the provider's own for "stop", "tool_calls" and "length"
    too_long = ""

    @property
    def is_streamed(self) -> bool:
        return bool(self.body.get("stream")) or "stream" in self.path.lower()

    @property
    def message(self) -> str:
        return [text for role, text in self.dialogue if role == "user"][-1]

    @property
    def results(self) -> list[Any]:
        return [json.loads(text) for role, text in self.dialogue if role == "tool"]

    def check(self, window: int | None) -> None:
        """Raises `RefusedError`. The window is in characters."""
        text = json.dumps(self.body, ensure_ascii=False)
        need(not re.search("[\ud800-\udfff]", text), "The body is not valid JSON: no low surrogate")
        size = len(self.system) + sum(len(text) for _, text in self.dialogue)
        need(window is None or size <= window, self.too_long)
        for name in self.tools:
            need(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII), f"Invalid tool name {name}")
        self.check_rules()

    def reason(self, reply: Reply) -> str | None:
        own = dict(zip(("stop", "tool_calls", "length"), self.words, strict=False))
        return own.get(reply.finish, reply.finish)

    def error(self, status: int, message: str) -> dict[str, Any]:
        return {"error": {"code": status, "message": message}}


def check_pairs(steps: list[tuple[list[str], list[str]]]) -> None:
    """Each step is (calls made, calls answered). The step after a call must answer exactly it."""
    waiting: list[str] = []
    for made, answered in [*steps, ([], [])]:
        need(set(answered) <= set(waiting), "A tool result has no call before it")
        need(sorted(answered) == sorted(waiting), "A tool call has no result after it")
        waiting = made


def _text(content: Any) -> str:
    return (
        content if isinstance(content, str) else "".join(p.get("text", "") for p in content or ())
    )


class OpenAI(Request):
    too_long = "This model's maximum context length is 1000 tokens."

    @property
    def system(self) -> str:
        messages = self.body["messages"]
        return "".join(_text(m["content"]) for m in messages if m["role"] == "system")

    @property
    def dialogue(self) -> list[tuple[str, str]]:
        messages = self.body["messages"]
        return [(m["role"], _text(m.get("content"))) for m in messages if m["role"] != "system"]

    @property
    def tools(self) -> dict[str, dict[str, Any]]:
        return {tool["function"]["name"]: tool["function"] for tool in self.body.get("tools") or ()}

    def check_rules(self) -> None:
        steps: list[tuple[list[str], list[str]]] = []
        for message in self.body["messages"]:
            if message["role"] != "tool":
                steps.append(([call["id"] for call in message.get("tool_calls") or ()], []))
            elif steps and steps[-1][1]:
                steps[-1][1].append(message["tool_call_id"])
            else:
                steps.append(([], [message["tool_call_id"]]))
        check_pairs(steps)
        for part in mappings(self.body["messages"]):
            if part.get("type") == "image_url":
                kind = re.match("data:([^;]*)", part["image_url"]["url"])
                need(not kind or kind[1] in IMAGE_TYPES, "You uploaded an unsupported image.")
        need(len(self.tools) <= 128, "Invalid 'tools': array too long.")
        for tool in self.tools.values():
            top = tool["parameters"]
            unions = top.keys() & {"anyOf", "oneOf", "allOf", "enum", "not"}
            need(top.get("type") == "object" and not unions, "Schema must have type 'object'.")
            for schema in mappings(top):
                kind = schema.get("type")
                need(kind != "object" or "properties" in schema, "Object schema missing properties")
                need(kind != "array" or "items" in schema, "Array schema missing items")

    def whole(self, reply: Reply) -> dict[str, Any]:
        message = {"role": "assistant", "content": None, "tool_calls": self._calls(reply) or None}
        message[self._text_key(reply)] = "".join(reply.texts()) or None
        choice = {"index": 0, "message": message, "finish_reason": self._finish(reply)}
        return self._envelope("chat.completion", [choice]) | self._usage()

    def stream(self, reply: Reply) -> Iterator[bytes]:
        for text in reply.texts():
            yield self._chunk({"role": "assistant", self._text_key(reply): text})
        for one in self._calls(reply):
            yield self._chunk({"role": "assistant", "tool_calls": [one]})
        if reply.finish:
            yield self._chunk({}, self._finish(reply))
            yield event(self._envelope("chat.completion.chunk", []) | self._usage())
            yield b"data: [DONE]\n\n"

    def _text_key(self, reply: Reply) -> str:
        return "refusal" if reply.finish == "refusal" else "content"

    def _finish(self, reply: Reply) -> str | None:
        return "stop" if reply.finish == "refusal" else reply.finish

    def _calls(self, reply: Reply) -> list[dict[str, Any]]:
        # Some providers number the calls of each reply from zero, so ids repeat.
        functions = ({"name": name, "arguments": arguments} for name, arguments in reply.calls)
        return [
            {"index": n, "id": f"call_{n}", "type": "function", "function": function}
            for n, function in enumerate(functions)
        ]

    def _usage(self) -> dict[str, Any]:
        return {"usage": {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}}

    def _envelope(self, kind: str, choices: list[Any]) -> dict[str, Any]:
        return {
            "id": "reply",
            "object": kind,
            "created": 1,
            "model": "scripted",
            "choices": choices,
        }

    def _chunk(self, delta: dict[str, Any], finish: str | None = None) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return event(self._envelope("chat.completion.chunk", [choice]))


class Anthropic(Request):
    """A thinking block is signed over the system prompt, the tools and the messages before it."""

    words = ("end_turn", "tool_use", "max_tokens")
    too_long = "prompt is too long: 1001 tokens > 1000 maximum"

    @property
    def system(self) -> str:
        return _text(self.body.get("system"))

    @property
    def dialogue(self) -> list[tuple[str, str]]:
        return [
            ("tool", _text(b["content"])) if b["type"] == "tool_result" else (m["role"], b["text"])
            for m in self.body["messages"]
            for b in m["content"]
            if b["type"] in ("text", "tool_result")
        ]

    @property
    def tools(self) -> dict[str, dict[str, Any]]:
        tools = self.body.get("tools") or ()
        return {tool["name"]: tool | {"parameters": tool["input_schema"]} for tool in tools}

    def check_rules(self) -> None:
        messages = self.body["messages"]
        need(self.body.get("max_tokens"), "max_tokens: Field required")
        need(not {"temperature", "top_p"} <= self.body.keys(), "Use temperature or top_p.")
        ids = [
            [[b[key] for b in m["content"] if key in b] for key in ("id", "tool_use_id")]
            for m in messages
        ]
        check_pairs(ids)
        every_id = [one for made, _ in ids for one in made]
        need(len(every_id) == len(set(every_id)), "`tool_use` ids must be unique")
        for tool in self.tools.values():
            unions = tool["parameters"].keys() & {"anyOf", "oneOf", "allOf"}
            need(not unions, "input_schema does not support oneOf, allOf, or anyOf at the top")
        for block in mappings(messages):
            need(block.get("type") != "text" or block["text"].strip(), "Text must be non-empty")
            if block.get("type") == "image" and "media_type" in block["source"]:
                need(block["source"]["media_type"] in IMAGE_TYPES, "Unsupported media_type")
        loop = max(n for n, m in enumerate(messages) if m["role"] == "user" and not ids[n][1])
        for n, message in enumerate(messages):
            blocks = [b for b in message["content"] if "thinking" in b["type"]]
            signed = self._signed([block.get("thinking") for block in blocks], messages[:n])
            need(blocks == signed, "Invalid `signature` in `thinking` block")
            if n == loop + 1 and self.body.get("thinking"):
                need(blocks, "Expected `thinking` or `redacted_thinking`, but found `tool_use`")

    def error(self, status: int, message: str) -> dict[str, Any]:
        return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}

    def whole(self, reply: Reply) -> dict[str, Any]:
        text = "".join(reply.texts())
        blocks = self._signed(reply.thoughts, self.body["messages"])
        blocks += [{"type": "text", "text": text}] if text else []
        blocks += [use | {"input": json.loads(arguments)} for use, arguments in self._uses(reply)]
        return self._message() | {"content": blocks, "stop_reason": self.reason(reply)}

    def stream(self, reply: Reply) -> Iterator[bytes]:
        yield event({"type": "message_start", "message": self._message()})
        blocks: list[tuple[dict, Any]] = []
        for block in self._signed(reply.thoughts, self.body["messages"]):
            keys = [key for key in ("thinking", "signature") if key in block]
            deltas = [{"type": f"{key}_delta", key: block[key]} for key in keys]
            blocks.append(({"type": "thinking", "thinking": ""} if deltas else block, deltas))
        if reply.pieces:
            texts = ({"type": "text_delta", "text": text} for text in reply.texts())
            blocks.append(({"type": "text", "text": ""}, texts))
        for use, arguments in self._uses(reply):
            blocks.append((use, [{"type": "input_json_delta", "partial_json": arguments}]))
        for n, (start, deltas) in enumerate(blocks):
            yield event({"type": "content_block_start", "index": n, "content_block": start})
            for delta in deltas:
                yield event({"type": "content_block_delta", "index": n, "delta": delta})
            yield event({"type": "content_block_stop", "index": n})
        if reply.finish:
            delta = {"stop_reason": self.reason(reply)}
            yield event({"type": "message_delta", "delta": delta, "usage": {"output_tokens": 7}})
            yield event({"type": "message_stop"})

    def _message(self) -> dict[str, Any]:
        usage = {"input_tokens": 11, "output_tokens": 7}
        return {"id": "reply", "role": "assistant", "model": "claude", "usage": usage}

    def _uses(self, reply: Reply) -> Iterator[tuple[dict[str, Any], str]]:
        for name, arguments in reply.calls:
            use = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": name, "input": {}}
            yield use, arguments

    def _signed(self, thoughts: Any, before: list[Any]) -> list[dict[str, Any]]:
        blocks = []
        for n, thought in enumerate(thoughts):
            bound = [self.system, self.body.get("tools"), before, list(thoughts), n]
            seal = base64.b64encode(hashlib.sha256(json.dumps(bound).encode()).digest()).decode()
            blocks.append(
                {"type": "redacted_thinking", "data": seal}
                if thought is None
                else {"type": "thinking", "thinking": thought, "signature": seal}
            )
        return blocks


class Gemini(Request):
    words = ("STOP", "STOP", "MAX_TOKENS")
    too_long = "The input token count (1001) exceeds the maximum number of tokens allowed (1000)."
    signature = base64.b64encode(b"Gemini's own signature").decode()

    @property
    def system(self) -> str:
        return _text(self.body.get("system_instruction", {}).get("parts"))

    @property
    def dialogue(self) -> list[tuple[str, str]]:
        return [
            (content["role"].replace("model", "assistant"), part["text"])
            if "text" in part
            else ("tool", json.dumps(part["function_response"]["response"]))
            for content in self.body["contents"]
            for part in content["parts"]
            if part.keys() & {"text", "function_response"}
        ]

    @property
    def tools(self) -> dict[str, dict[str, Any]]:
        groups = self.body.get("tools") or ()
        return {tool["name"]: tool for group in groups for tool in group["function_declarations"]}

    def check_rules(self) -> None:
        contents = self.body["contents"]
        keys = ("function_call", "function_response")
        names = [[[p[k]["name"] for p in c["parts"] if k in p] for k in keys] for c in contents]
        check_pairs(names)
        loop = max(n for n, c in enumerate(contents) if c["role"] == "user" and not names[n][1])
        for content in contents[loop:] if "gemini-3" in self.path else ():
            for part in [part for part in content["parts"] if "function_call" in part][:1]:
                need(part.get("thoughtSignature") == self.signature, "Missing a thought_signature")
        for tool in self.tools.values():
            self._check_schema(tool.get("parameters", {"type": "object"}))

    def _check_schema(self, schema: dict[str, Any]) -> None:
        unknown = schema.keys() & {"$ref", "oneOf", "allOf", "const", "additionalProperties"}
        need(not unknown, f"Invalid JSON payload received. Unknown name {unknown}")
        need("anyOf" not in schema or len(schema) == 1, "any_of must be the only field set")
        need("anyOf" in schema or isinstance(schema.get("type"), str), "Schema has no type")
        need(schema.get("type") != "array" or "items" in schema, "items: missing field")
        properties = schema.get("properties", {})
        need(set(schema.get("required", ())) <= properties.keys(), "Property is not defined")
        items = [schema["items"]] if "items" in schema else []
        for inner in (*properties.values(), *schema.get("anyOf", ()), *items):
            self._check_schema(inner)

    def whole(self, reply: Reply) -> dict[str, Any]:
        text = "".join(reply.texts())
        return self._response(([{"text": text}] if text else []) + self._calls(reply), reply)

    def stream(self, reply: Reply) -> Iterator[bytes]:
        for text in reply.texts():
            yield event(self._response([{"text": text}]))
        if reply.calls or reply.finish:
            yield event(self._response(self._calls(reply), reply))

    def _calls(self, reply: Reply) -> list[dict[str, Any]]:
        calls = [{"functionCall": {"name": n, "args": json.loads(a)}} for n, a in reply.calls]
        return [calls[0] | {"thoughtSignature": self.signature}, *calls[1:]] if calls else []

    def _response(self, parts: list[Any], ended: Reply | None = None) -> dict[str, Any]:
        candidate = {"content": {"role": "model", "parts": parts}} if parts else {}
        if ended and ended.finish:
            candidate["finishReason"] = self.reason(ended)
        usage = {"promptTokenCount": 11, "candidatesTokenCount": 7, "totalTokenCount": 18}
        return {"candidates": [candidate], "usageMetadata": usage}


class Bedrock(Request):
    """The Converse API, as far as the tests of stop reasons and retries need it."""

    stream_type = "application/vnd.amazon.eventstream"
    words = Anthropic.words
    too_long = "Input is too long for requested model."
    system = Anthropic.system

    @property
    def dialogue(self) -> list[tuple[str, str]]:
        return [
            (m["role"], b["text"]) if "text" in b else ("tool", _text(b["toolResult"]["content"]))
            for m in self.body["messages"]
            for b in m["content"]
            if b.keys() & {"text", "toolResult"}
        ]

    @property
    def tools(self) -> dict[str, dict[str, Any]]:
        tools = self.body.get("toolConfig", {}).get("tools", ())
        return {tool["toolSpec"]["name"]: tool["toolSpec"] for tool in tools}

    def check_rules(self) -> None:
        keys, messages = ("toolUse", "toolResult"), self.body["messages"]
        check_pairs(
            [[[b[k]["toolUseId"] for b in m["content"] if k in b] for k in keys] for m in messages]
        )

    def error(self, status: int, message: str) -> dict[str, Any]:
        return {"message": message}

    def whole(self, reply: Reply) -> dict[str, Any]:
        blocks = [{"text": text} for text in reply.texts()]
        blocks += [{"toolUse": self._use(n) | {"input": json.loads(a)}} for n, a in reply.calls]
        output = {"message": {"role": "assistant", "content": blocks}}
        return {"output": output, "stopReason": self.reason(reply)} | self._usage()

    def stream(self, reply: Reply) -> Iterator[bytes]:
        for text in reply.texts():
            yield self._frame("contentBlockDelta", contentBlockIndex=0, delta={"text": text})
        for n, (name, arguments) in enumerate(reply.calls, 1):
            start, delta = {"toolUse": self._use(name)}, {"toolUse": {"input": arguments}}
            yield self._frame("contentBlockStart", contentBlockIndex=n, start=start)
            yield self._frame("contentBlockDelta", contentBlockIndex=n, delta=delta)
            yield self._frame("contentBlockStop", contentBlockIndex=n)
        if reply.finish:
            yield self._frame("messageStop", stopReason=self.reason(reply))
            yield self._frame("metadata", **self._usage())

    def _use(self, name: str) -> dict[str, str]:
        return {"toolUseId": f"tooluse_{uuid4().hex}", "name": name}

    def _usage(self) -> dict[str, Any]:
        return {"usage": {"inputTokens": 11, "outputTokens": 7, "totalTokens": 18}}

    def _frame(self, kind: str, **payload: Any) -> bytes:
        headers = b"".join(
            bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value
            for name, value in ((b":event-type", kind.encode()), (b":message-type", b"event"))
        )
        body = json.dumps(payload).encode()
        prelude = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
        frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
        return frame + struct.pack(">I", zlib.crc32(frame))


def protocol_of(path: str) -> type[Request]:
    marks = {"/messages": Anthropic, "enerateContent": Gemini, "/converse": Bedrock}
    return next((protocol for mark, protocol in marks.items() if mark in path), OpenAI)
