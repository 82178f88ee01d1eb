"""A model on loopback that Codex, Gemini CLI and Hermes can talk to. It records what they send.

with FakeModel() as model:
    ...  # point the host at model.url, and run it
    assert "the hint" in model.text
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPLY = "the fake model has answered"


class FakeModel(ThreadingHTTPServer):
    """Answers every turn with REPLY, after making the tool calls in `calls`.

    `requests` holds the body of each request for a completion. A call is an item of OpenAI's
    Responses API, so only Codex is sent them, one a request.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.calls = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    @property
    def text(self):
        """Every text in every request, as the model would read it."""
        return "\n".join(_texts(self.requests))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/responses"):
            events = _responses(self.server.calls)
        elif ":streamGenerateContent" in self.path:
            events = _gemini()
        elif self.path.endswith("/chat/completions"):
            events = _chat()
        else:
            self.send_error(404)
            return
        self.server.requests.append(body)
        streamed = body.get("stream") or ":stream" in self.path
        stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.end_headers()
        self.wfile.write((stream if streamed else json.dumps(events[-1])).encode())

    def log_message(self, *arguments):
        pass


def _responses(calls):
    content = [{"type": "output_text", "text": REPLY}]
    item = calls.pop(0) if calls else {"type": "message", "role": "assistant", "content": content}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r"}},
    ]


def _gemini():
    content = {"role": "model", "parts": [{"text": REPLY}]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


def _chat():
    message = {"role": "assistant", "content": REPLY}
    choice = {"index": 0, "delta": message, "message": message, "finish_reason": "stop"}
    return [{"id": "r", "object": "chat.completion", "model": "fake", "choices": [choice]}]


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
