"""A Kubernetes API server that only stores secrets, which is all that Helm needs for a chart without templates.

It prints its URL, and serves on loopback until it is ended.
"""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlparse

SECRETS: dict[str, Any] = {}
DISCOVERY: dict[str, Any] = {
    "/version": {"major": "1", "minor": "30", "gitVersion": "v1.30.0"},
    "/api": {"kind": "APIVersions", "versions": ["v1"]},
    "/apis": {"kind": "APIGroupList", "groups": []},
    "/api/v1": {
        "kind": "APIResourceList",
        "groupVersion": "v1",
        "resources": [{"name": "secrets", "namespaced": True, "kind": "Secret", "verbs": ["get"]}],
    },
}


class Handler(BaseHTTPRequestHandler):
    def answer(self, body: dict[str, Any], status: int = 200) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"apiVersion": "v1", **body}).encode())

    def do_GET(self) -> None:
        url = urlparse(self.path)
        name = url.path.rpartition("/")[2]
        if name == "secrets":
            selector = parse_qs(url.query).get("labelSelector", [""])[0]
            labels = {tuple(pair.split("=")) for pair in selector.split(",") if pair}
            items = [secret for secret in SECRETS.values() if labels <= set(secret["metadata"]["labels"].items())]
            self.answer({"kind": "SecretList", "items": items})
        elif found := DISCOVERY.get(url.path) or SECRETS.get(name):
            self.answer(found)
        else:
            self.answer({"kind": "Status", "status": "Failure", "reason": "NotFound", "code": 404}, 404)

    def do_POST(self) -> None:
        secret = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        SECRETS[secret["metadata"]["name"]] = secret
        self.answer(secret)

    do_PUT = do_POST


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
