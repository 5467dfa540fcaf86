"""A scripted OpenAI-compatible server on loopback."""

import json
import re
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    """`body` is sent as JSON unless it is text or bytes. A status of 0 drops the connection instead."""

    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = Response(status=0)


def completion(text, finish_reason="stop", *, prompt_tokens=10, completion_tokens=5, cost=None, **message):
    """A reply. Further keywords, such as `reasoning`, go into its message."""
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens}
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish_reason}
    return Response({"choices": [choice], "usage": usage if cost is None else {**usage, "cost": cost}})


def events(*chunks, done=True):
    """Server-sent events. A chunk with a `type` is named by it, as Anthropic's are."""
    lines = [f"event: {chunk['type']}\n" if "type" in chunk else "" for chunk in chunks]
    body = "".join(f"{name}data: {json.dumps(chunk)}\n\n" for name, chunk in zip(lines, chunks, strict=True))
    return Response(body + "data: [DONE]\n\n" * done, headers={"content-type": "text/event-stream"})


def chunks_of(response):
    """The chunks in which a server streams a `completion`: its fields in halves, the reason, then the usage."""
    (choice,), rest = response.body["choices"], {**response.body, "usage": None}
    deltas = [
        {name: half}
        for name, text in choice["message"].items()
        if text and name != "role"
        for half in (text[: len(text) // 2], text[len(text) // 2 :])
    ]
    choices = [
        *({"delta": delta} for delta in deltas),
        {"delta": {}, "finish_reason": choice["finish_reason"]},
    ]
    return [
        *({**rest, "choices": [{"index": 0, **one}]} for one in choices),
        {**response.body, "choices": []},
    ]


def error(status, message="scripted fault", *, headers=None, **fields):
    """An error in OpenAI's shape. A 400 fails one call at once, with no retries."""
    return Response({"error": {"message": message, **fields}}, status, headers or {})


def prompt(request):
    """All the text of a request's messages."""
    return "\n".join(message["content"] for message in request["messages"])


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.script.respond(self.path, request, headers)
        if not response.status:
            self.close_connection = True
            return
        body = response.body if isinstance(response.body, str | bytes) else json.dumps(response.body)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(response.status)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(body),
            **response.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class _Listener(ThreadingHTTPServer):
    request_queue_size = 1024

    def process_request(self, request, address):
        self.connections.append(request)
        super().process_request(request, address)

    def handle_error(self, *_):
        """A client that was stopped or killed leaves in mid-reply."""


class ScriptedServer:
    """`answer(request)` gives a reply's text or a `Response`. It has a thread of its own, so it may block.

    `requests` and `headers` hold what came in, and `peak` the most requests that were in hand at once. An
    exception in `answer` is raised when the block ends. Entering again serves on the same port. `path` is a
    pattern of the paths that it serves.
    """

    def __init__(self, answer, path="/v1/chat/completions"):
        self.answer, self.path = answer, path
        self.requests, self.headers, self.paths = [], [], []
        self.port = self.peak = self._inside = 0
        self._lock = threading.Lock()
        self._errors = []

    def __enter__(self):
        self._listener = _Listener(("127.0.0.1", self.port), _Handler)
        self._listener.script, self._listener.connections = self, []
        self.port = self._listener.server_port
        self.url = f"http://127.0.0.1:{self.port}/v1"
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, kind, *_):
        self.stop()
        if self._errors and kind is None:
            raise self._errors[0]

    def stop(self):
        self._listener.shutdown()
        self._listener.server_close()
        for connection in self._listener.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def model(self, name="scripted"):
        return f"server/{name}@{self.url}"

    def respond(self, path, request, headers):
        if not re.fullmatch(self.path, path):
            return error(404, "no such path")
        with self._lock:
            self.requests.append(request)
            self.headers.append(headers)
            self.paths.append(path)
            self._inside += 1
            self.peak = max(self.peak, self._inside)
        try:
            response = self.answer(request)
        except Exception as fault:
            self._errors.append(fault)
            response = error(400, f"the script raised {fault!r}")
        finally:
            with self._lock:
                self._inside -= 1
        return response if isinstance(response, Response) else completion(response)
