"""A Messages-API server on loopback, which answers as a test tells it to."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEY = "dummy-key"
USAGE = {"input_tokens": 1000, "output_tokens": 200, "cache_read_input_tokens": 30, "cache_creation_input_tokens": 4}


class Raw(NamedTuple):
    """A reply that the test spells out, such as an error status, a refusal or a tool call."""

    status: int = 200
    text: str = ""
    stop_reason: str = "end_turn"
    body: bytes | None = None
    blocks: tuple = ()


class Call(NamedTuple):
    body: dict

    @property
    def kind(self):
        """Names the call after the first conclusion that a judge may reach, or else the answer's first field."""
        if "output_config" not in self.body:
            return "turn"
        fields = self.body["output_config"]["format"]["schema"]["properties"]
        return fields["conclusion"]["enum"][0] if "conclusion" in fields else next(iter(fields))

    @property
    def text(self):
        return "\n".join([self.body["system"], *(block["text"] for block in self.body["messages"][0]["content"])])

    def part(self, name):
        found = re.search(rf'<(material-\w+) name="{re.escape(name)}[^"]*">\n(.*?)\n</\1>', self.text, re.DOTALL)
        return found[2] if found else ""


def opinion(conclusion, reason="so the trace shows"):
    return {"premises": ["a premise"], "trace": "a trace", "conclusion": conclusion, "reason": reason}


class ScriptedModel(ThreadingHTTPServer):
    """`script` maps a kind of call to an answer, or to a function of the call. A judge agrees unless told otherwise."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reset()
        self.settings = {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{self.server_port}", "ANTHROPIC_API_KEY": KEY}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def reset(self):
        self.calls = []
        self.script = {"solutions": {"solutions": []}}

    def of(self, *kinds):
        return [call for call in self.calls if call.kind in kinds]

    def answer(self, call):
        self.calls.append(call)
        answer = self.script.get(call.kind, opinion(call.kind))
        answer = answer(call) if callable(answer) else answer
        return answer if isinstance(answer, Raw) else Raw(text=json.dumps(answer))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.headers["authorization"] != f"Bearer {KEY}":
            reply = Raw(401)
        else:
            reply = self.server.answer(Call(body)) if self.path.endswith("/messages") else Raw(404)
        content = {"type": "error", "error": {"type": "error", "message": f"no, {self.headers['authorization']}"}}
        if reply.status == 200:
            content = {"type": "message", "role": "assistant", "stop_reason": reply.stop_reason, "usage": USAGE}
            content |= {
                "id": "1",
                "model": body["model"],
                "content": [{"type": "text", "text": reply.text}, *reply.blocks],
            }
        payload = json.dumps(content).encode() if reply.body is None else reply.body
        self.send_response(reply.status)
        for name, value in (
            ("content-type", "application/json"),
            ("content-length", len(payload)),
            ("retry-after-ms", 1),
        ):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass
