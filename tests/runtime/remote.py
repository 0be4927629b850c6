"""The two remote services, on loopback: a scripted model and an OTLP collector."""

import json
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

API_KEY = "sk-scripted-0123456789"
PATIENCE = 90  # seconds; only a failing test waits this long


class LoopbackServer:
    def __init__(self) -> None:
        handle = self.handle

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                handle(self, self.rfile.read(int(self.headers["Content-Length"])))

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # a client may hang up
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def handle(self, http: BaseHTTPRequestHandler, body: bytes) -> None:
        raise NotImplementedError


def respond(http: BaseHTTPRequestHandler, status: int, kind: str, body: bytes = b"") -> None:
    http.send_response(status)
    http.send_header("Content-Type", kind)
    http.end_headers()
    http.wfile.write(body)


@dataclass(frozen=True)
class Request:
    """What the model was sent."""

    body: dict[str, Any]
    headers: dict[str, str]

    @property
    def system(self) -> str:
        return "".join(_text(m) for m in self.body.get("messages", ()) if m["role"] == "system")

    @property
    def dialogue(self) -> list[tuple[str, str]]:
        return [(m["role"], _text(m)) for m in self.body["messages"] if m["role"] != "system"]

    @property
    def message(self) -> str:
        return [text for role, text in self.dialogue if role == "user"][-1]

    @property
    def tools(self) -> dict[str, dict[str, Any]]:
        return {tool["function"]["name"]: tool["function"] for tool in self.body.get("tools") or ()}

    @property
    def results(self) -> list[Any]:
        return [json.loads(text) for role, text in self.dialogue if role == "tool"]


def _text(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


@dataclass(frozen=True)
class Reply:
    pieces: tuple[str | Callable[[], Any], ...] = ()  # a callable runs between two pieces
    calls: tuple[tuple[str, str], ...] = ()  # a name, and its arguments as JSON
    finish: str | None = "stop"  # with none, a stream just ends
    status: int = 200

    def __add__(self, other: "Reply") -> "Reply":
        return Reply(self.pieces + other.pieces, self.calls + other.calls, other.finish)

    def texts(self) -> Iterator[str]:
        for piece in self.pieces:
            if callable(piece):
                piece()
            else:
                yield piece


def say(*pieces: str | Callable[[], Any], finish: str | None = "stop") -> Reply:
    return Reply(pieces, finish=finish)


def call(tool: str, /, **arguments: Any) -> Reply:
    """Add several together for one reply with several calls."""
    return Reply(calls=((tool, json.dumps(arguments)),), finish="tool_calls")


def refuse(status: int, message: str) -> Reply:
    return Reply((message,), status=status)


class ScriptedModel(LoopbackServer):
    """Speaks OpenAI's chat protocol. Each node has a script, found by words of its prompt."""

    def __init__(self) -> None:
        super().__init__()
        self.requests: list[Request] = []
        self._scripts: dict[str, list[Reply]] = {}
        self._lock = threading.Lock()

    def script(self, cue: str, *replies: str | Reply) -> None:
        """The replies for prompts that hold the cue, in order. The last one is repeated."""
        self._scripts[cue] = [say(reply) if isinstance(reply, str) else reply for reply in replies]

    def asked(self, cue: str) -> list[Request]:
        return [request for request in self.requests if cue in request.system]

    def handle(self, http: BaseHTTPRequestHandler, body: bytes) -> None:
        request = Request(json.loads(body), {k.lower(): v for k, v in http.headers.items()})
        with self._lock:
            self.requests.append(request)
            reply = self._next(request)
        # Some providers number the calls of each reply from zero, so ids repeat.
        calls = [
            {
                "index": index,
                "id": f"call_{index}",
                "type": "function",
                "function": {"name": name, "arguments": arguments},
            }
            for index, (name, arguments) in enumerate(reply.calls)
        ]
        if reply.status != 200:
            error = {"error": {"message": "".join(reply.texts())}}
            respond(http, reply.status, "application/json", json.dumps(error).encode())
        elif request.body.get("stream"):
            respond(http, 200, "text/event-stream")
            for text in reply.texts():
                _send_chunk(http, {"role": "assistant", "content": text})
            for one in calls:
                _send_chunk(http, {"role": "assistant", "tool_calls": [one]})
            if reply.finish:
                _send_chunk(http, {}, reply.finish)
                http.wfile.write(b"data: [DONE]\n\n")
        else:
            text = "".join(reply.texts()) or None
            message = {"role": "assistant", "content": text, "tool_calls": calls or None}
            whole = _envelope("chat.completion", message=message, finish_reason=reply.finish)
            whole["usage"] = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}
            respond(http, 200, "application/json", json.dumps(whole).encode())

    def _next(self, request: Request) -> Reply:
        for cue, replies in self._scripts.items():
            if cue in request.system:
                return replies.pop(0) if len(replies) > 1 else replies[0]
        return refuse(400, f"No script fits the prompt {request.system!r}.")


def _envelope(kind: str, **choice: Any) -> dict[str, Any]:
    choices = [{"index": 0, **choice}]
    return {"id": "reply", "object": kind, "created": 1, "model": "scripted", "choices": choices}


def _send_chunk(http: BaseHTTPRequestHandler, delta: dict, finish: str | None = None) -> None:
    chunk = _envelope("chat.completion.chunk", delta=delta, finish_reason=finish)
    http.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())


class Collector(LoopbackServer):
    """Takes OTLP over HTTP. While `answering` is clear, it accepts requests and then hangs."""

    def __init__(self) -> None:
        super().__init__()
        self.posts: list[tuple[str, dict[str, str], bytes]] = []
        self.contacted = threading.Event()
        self.answering = threading.Event()
        self.answering.set()

    def handle(self, http: BaseHTTPRequestHandler, body: bytes) -> None:
        self.posts.append((http.path, {k.lower(): v for k, v in http.headers.items()}, body))
        self.contacted.set()
        self.answering.wait(PATIENCE)
        respond(http, 200, "application/x-protobuf")

    @property
    def batches(self) -> list[Any]:
        requests = (ExportTraceServiceRequest.FromString(body) for _, _, body in self.posts)
        return [batch for request in requests for batch in request.resource_spans]

    @property
    def spans(self) -> list[Any]:
        return [s for batch in self.batches for scope in batch.scope_spans for s in scope.spans]


def attributes(owner: Any) -> dict[str, Any]:
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in owner.attributes}
