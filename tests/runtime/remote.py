"""The two remote services, on loopback: a scripted model and an OTLP collector."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.runtime.protocols import RefusedError, Request, protocol_of
from tests.runtime.scripts import Reply, call, refuse, say, think

__all__ = ["Reply", "call", "refuse", "say", "think"]

MODELS = {
    "openai": "gpt-4.1",
    "anthropic": "anthropic/claude-sonnet-4-5",
    "gemini": "gemini/gemini-2.5-flash",
    "bedrock": "bedrock/amazon.nova-pro-v1:0",
}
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


class ScriptedModel(LoopbackServer):
    """Stands in for OpenAI, Anthropic, Gemini and Bedrock, and refuses what they refuse.

    Each node has a script, found by words of its prompt. A refused request uses up no reply.
    """

    def __init__(self) -> None:
        super().__init__()
        self.requests: list[Request] = []
        self.refused: list[str] = []  # the rules that requests broke; those are not in `requests`
        self.window: int | None = None  # the most characters that a conversation may have
        self._scripts: dict[str, list[Reply]] = {}
        self._lock = threading.Lock()

    def config(self, provider: str, name: str | None = None, **settings: Any) -> dict[str, Any]:
        """The `config` of a node whose model is one of this provider's, served here."""
        access = {"api_base": self.url, "api_key": API_KEY}
        access |= {"aws_region_name": "us-east-1"} if provider == "bedrock" else {}
        return {"model": name or MODELS[provider], "model_config": access | settings}

    def script(self, cue: str, *replies: str | Reply) -> None:
        """The replies for prompts that hold the cue, in order. The last one is repeated."""
        self._scripts[cue] = [say(reply) if isinstance(reply, str) else reply for reply in replies]

    def asked(self, cue: str) -> list[Request]:
        return [request for request in self.requests if cue in request.system]

    def handle(self, http: BaseHTTPRequestHandler, body: bytes) -> None:
        headers = {name.lower(): value for name, value in http.headers.items()}
        request = protocol_of(http.path)(json.loads(body), headers, http.path)
        with self._lock:
            try:
                request.check(self.window)
                self.requests.append(request)
                reply = self._next(request)
            except RefusedError as refusal:
                self.refused.append(str(refusal))
                reply = refuse(400, str(refusal))
        if reply.status != 200:
            error = request.error(reply.status, "".join(reply.texts()))
            respond(http, reply.status, "application/json", json.dumps(error).encode())
        elif request.is_streamed:
            respond(http, 200, request.stream_type)
            for data in request.stream(reply):
                http.wfile.write(data)
        else:
            respond(http, 200, "application/json", json.dumps(request.whole(reply)).encode())

    def _next(self, request: Request) -> Reply:
        for cue, replies in self._scripts.items():
            if cue in request.system:
                return replies.pop(0) if len(replies) > 1 else replies[0]
        return refuse(400, f"No script fits the prompt {request.system!r}.")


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
