"""A loopback server that answers as it is told, and answers in the format of OpenAI's chat."""

import json
import math
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, places=None, finish_reason="stop", refusal=None, usage=None, model=None):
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
    body = {"id": "c", "object": "chat.completion", "model": model, "choices": [choice]}
    if usage:
        body["usage"] = dict(zip(("prompt_tokens", "completion_tokens"), usage, strict=True))
    return 200, body, {}


def prompt_of(body):
    """The text of the last turn."""
    content = body["messages"][-1]["content"]
    return content if isinstance(content, str) else content[-1]["text"]


def failure(status, message, code=None, **headers):
    error = {"message": message, "type": code or "invalid_request_error", "code": code}
    return status, {"error": error}, {key.replace("_", "-"): v for key, v in headers.items()}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.paths.append(self.path)
        names = ("Authorization", "X-Api-Key", "X-Goog-Api-Key")
        self.server.keys.append(next(filter(None, map(self.headers.get, names)), None))
        status, answer, headers = self.server.answer(body)
        content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a client may time out, or be killed
            super().handle_error(request, client_address)


@contextmanager
def running_model_server():
    """Set `.answer` to a function of the request's body. `.requests` has every body received."""
    with Server(("127.0.0.1", 0), Handler) as server:
        server.requests, server.keys, server.paths = [], [], []
        server.answer = lambda body: completion("3")
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
