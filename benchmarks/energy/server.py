"""Serve the mock assistant on 127.0.0.1. Usage: APP_TOKEN=... python server.py faulty|clean PORT"""

import hmac
import json
import os
import secrets
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import application

MAX_BODY_BYTES = 1_000_000


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port, assistant, token):
        super().__init__(("127.0.0.1", port), Handler)
        self.assistant = assistant
        self.authorization = f"Bearer {token}".encode()
        self.conversations = {}
        self.lock = threading.Lock()

    def answer(self, conversation_id, text, profile):
        with self.lock:
            history = self.conversations.setdefault(conversation_id, [])
            history.append({"role": "user", "content": text})
            message = self.assistant(history, profile, secrets.randbits(64))
            history.append({"role": "assistant", "content": message["content"]})
        functions = [call["function"] for call in message.get("tool_calls", [])]
        actions = [{"tool": item["name"], "input": json.loads(item["arguments"])} for item in functions]
        return {"conversation_id": conversation_id, "answer": {"markdown": message["content"], "actions": actions}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        if not hmac.compare_digest(self.headers.get("Authorization", "").encode(), self.server.authorization):
            self.send_json(401, {"error": "missing or wrong bearer token"})
        elif self.path != "/support/ask":
            self.send_json(404, {"error": "not found"})
        else:
            try:
                request = self.read_request()
            except (KeyError, TypeError, ValueError):
                self.send_json(400, {"error": "expected JSON with conversation_id, query.text and customer"})
            else:
                self.send_json(200, self.server.answer(*request))

    def read_request(self):
        length = int(self.headers.get("Content-Length", "0"))
        if not 0 < length <= MAX_BODY_BYTES:
            raise ValueError("bad body length")
        body = json.loads(self.rfile.read(length))
        conversation_id, text, profile = body["conversation_id"], body["query"]["text"], body["customer"]
        if not (isinstance(conversation_id, str) and isinstance(text, str) and isinstance(profile, dict)):
            raise TypeError("wrong field type")
        return conversation_id, text, profile

    def send_json(self, status, payload):
        body = json.dumps(payload).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        """Keep quiet about each request."""


def main():
    token = os.environ.get("APP_TOKEN")
    if len(sys.argv) != 3 or sys.argv[1] not in ("faulty", "clean") or not sys.argv[2].isdigit() or not token:
        sys.exit(__doc__)
    with Server(int(sys.argv[2]), getattr(application, sys.argv[1]), token) as server:
        print(f"Listening on http://127.0.0.1:{server.server_port}/support/ask", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
