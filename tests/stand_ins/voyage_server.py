"""Voyage's rerank endpoint on loopback, with the limits of its smallest models. A byte counts as a token."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "pa-test-key"


class VoyageServer(ThreadingHTTPServer):
    """Passages that hold `favourite` score high. `reply` replaces the answer with a status and a body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.favourite = "31 March 2027"
        self.reply = None

    def answer(self, path, authorization, request):
        self.requests.append(request)
        query, sizes = len(request["query"].encode()), [len(text.encode()) for text in request["documents"]]
        if authorization != f"Bearer {KEY}":
            return 401, {"detail": "Provided API key is invalid."}
        too_long = query > 1000 or query + max(sizes) > 4000 or query * len(sizes) + sum(sizes) > 100_000
        if path != "/v1/rerank" or too_long or len(sizes) > 1000:
            return 400, {"detail": "The request is invalid."}
        data = [
            {"index": index, "relevance_score": 0.92 if self.favourite in text else 0.2}
            for index, text in enumerate(request["documents"])
        ]
        data.sort(key=lambda row: -row["relevance_score"])
        return self.reply or (200, {"object": "list", "data": data, "usage": {"total_tokens": sum(sizes)}})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply = self.server.answer(self.path, self.headers["Authorization"], request)
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
