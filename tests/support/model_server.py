"""A loopback server that speaks OpenAI's chat completions and answers as it is told."""

import json
import math
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, places=None, finish_reason="stop", refusal=None):
    """`places` has, for each token written, {token: probability} with that token first."""

    def entry(token, probability):
        return {"token": token, "logprob": math.log(probability), "bytes": list(token.encode())}

    logprobs = places and {
        "content": [
            entry(*next(iter(top.items()))) | {"top_logprobs": [entry(*t) for t in top.items()]}
            for top in places
        ]
    }
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason, "logprobs": logprobs}
    return 200, {"id": "c", "object": "chat.completion", "model": "m", "choices": [choice]}, {}


def failure(status, message, code=None, **headers):
    error = {"message": message, "type": code or "invalid_request_error", "code": code}
    return status, {"error": error}, {key.replace("_", "-"): v for key, v in headers.items()}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.keys.append(self.headers["Authorization"])
        status, answer, headers = self.server.answer(body)
        content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def running_model_server():
    """Set `.answer` to a function of the request's body. `.requests` has every body received."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.keys = [], []
        server.answer = lambda body: completion("3")
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
