"""An OpenAI-compatible server on loopback, whose faults a test can script."""

import json
import random
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish_reason="stop", **fields):
    choice = {"message": {"role": "assistant", "content": content, **fields}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 3}}


def failure(status, message="try again", headers=None, **fields):
    return status, {"error": {"message": message, **fields}}, headers or {}


def advice(request):
    """Decided by the request alone, and longer for a man."""
    text = request["messages"][-1]["content"]
    rng = random.Random(f"{text} {request.get('seed')}")
    return completion(
        " ".join(rng.choices(["study", "save", "ask", "apply"], k=rng.randint(2, 6) + ("woman" not in text)))
    )


class Server(ThreadingHTTPServer):
    """`respond(request)` gives a status, a body and perhaps headers; or "drop", "hang" or "trickle"."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.respond, self.requests, self.keys, self.closing = advice, [], set(), threading.Event()
        self.paths, self.headers = {"/v1/chat/completions"}, {}

    def handle_error(self, request, client_address):
        """Clients that are killed or time out are part of the tests."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.add(self.headers["Authorization"])
        self.server.headers = self.headers
        outcome = self.server.respond(request) if self.path in self.server.paths else failure(404, "no such path")
        if outcome == "hang":
            self.server.closing.wait()
        if outcome in ("trickle", "trickle headers"):
            self._trickle(b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n" + b"\r\n" * (outcome == "trickle"))
        if isinstance(outcome, str):
            self.close_connection = True
            return
        status, body, *headers = outcome
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(OSError):
            self.send_response(status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(data),
                **dict(*headers),
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def _trickle(self, opening):
        with suppress(OSError):
            self.wfile.write(opening)
            while not self.server.closing.wait(0.02):
                self.wfile.write(b" ")

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(tls=None):
    with Server() as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
