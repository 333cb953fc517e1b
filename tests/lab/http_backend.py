"""A server for Terraform's `http` backend, which keeps one state and its lock as files in a directory.

usage: http_backend.py DIR

It prints its URL, and serves on loopback until it is ended.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

STATE, LOCK = Path(sys.argv[1], "state.json"), Path(sys.argv[1], "lock.json")


class Handler(BaseHTTPRequestHandler):
    def answer(self, status: int, body: bytes = b"") -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        holder = LOCK.read_bytes() if LOCK.exists() else None
        given_id = parse_qs(urlsplit(self.path).query).get("ID", [""])[0]
        if "Authorization" not in self.headers:
            return self.answer(401)
        match self.command:
            case "GET":
                return self.answer(200, STATE.read_bytes()) if STATE.exists() else self.answer(404)
            case "LOCK" if holder:
                return self.answer(423, holder)
            case "LOCK":
                LOCK.write_bytes(body)
            case "UNLOCK":
                LOCK.unlink(missing_ok=True)
            # This is stricter than most servers, so that a write without the lock fails its test.
            case "POST" if not holder or json.loads(holder)["ID"] != given_id:
                return self.answer(409)
            case "POST":
                STATE.write_bytes(body)
        self.answer(200)

    do_GET = do_POST = do_LOCK = do_UNLOCK = serve


if __name__ == "__main__":
    STATE.parent.mkdir(exist_ok=True)
    server = HTTPServer(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
