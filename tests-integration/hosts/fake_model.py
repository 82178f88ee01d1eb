"""A model on loopback that every agent can talk to. It records what they send.

with FakeModel() as model:
    ...  # point the agent at model.url, and run it
    assert "the hint" in model.text
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPLY = "the fake model has answered"


class FakeModel(ThreadingHTTPServer):
    """Answers every turn with `reply(text)`, after making the tool calls in `calls`.

    `requests` holds the body of each request for a completion, and `text` is all the text of one.
    A call is `{"name": ..., "arguments": {...}}`; each request that offers tools is sent one.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.calls = []
        self.reply = lambda text: REPLY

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
        data = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        events_of = next((api for end, api in _APIS.items() if path.endswith(end)), None)
        if events_of is None:
            self.send_error(404)
            return
        body, model = json.loads(data), self.server
        model.requests.append(body)
        call = model.calls.pop(0) if model.calls and body.get("tools") else None
        call_id = f"call_{len(model.requests)}"
        streamed = body.get("stream") or ":stream" in path
        text = model.reply("\n".join(_texts(body)))
        events = events_of(text, call and {"id": call_id} | call, streamed)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.end_headers()
        self.wfile.write(
            ("".join(map(_sent, events)) if streamed else json.dumps(events[-1])).encode()
        )

    def log_message(self, *arguments):
        pass


def _sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _messages(text, call, streamed):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    if call:
        block = {"type": "tool_use", "id": call["id"], "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["arguments"])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{id(block)}", "role": "assistant", "model": "fake", "content": []}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": {"type": "message", "usage": usage, **message}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(text, call, streamed):
    content = [{"type": "output_text", "text": text}]
    item = {"type": "message", "role": "assistant", "content": content}
    if call:
        arguments = json.dumps(call["arguments"])
        item = call | {"type": "function_call", "call_id": call["id"], "arguments": arguments}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r"}},
    ]


def _gemini(text, call, streamed):
    part = {"text": text}
    if call:
        part = {"functionCall": {"name": call["name"], "args": call["arguments"]}}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


def _chat(text, call, streamed):
    message = {"role": "assistant", "content": text}
    if call:
        function = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
        calls = [{"index": 0, "id": call["id"], "type": "function", "function": function}]
        message = {"role": "assistant", "content": None, "tool_calls": calls}
    stop = "tool_calls" if call else "stop"
    choice = {"index": 0, "delta" if streamed else "message": message, "finish_reason": stop}
    return [{"id": "r", "object": "chat.completion", "model": "fake", "choices": [choice]}]


_APIS = {
    "/messages": _messages,
    "/responses": _responses,
    ":streamGenerateContent": _gemini,
    ":generateContent": _gemini,
    "/chat/completions": _chat,
}


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
