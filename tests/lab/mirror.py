#!/usr/bin/env python3
"""Serves the lab's builds of one provider as a network mirror, over TLS on loopback, and prints each request.

usage: mirror.py CERTIFICATE KEY PROVIDER_DIRECTORY     (the first line printed is the port)
"""

import io
import json
import ssl
import sys
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def answer(provider: Path, name: str) -> bytes:
    version, ending = name.rsplit(".", 1)
    if name == "index.json":
        return json.dumps({"versions": {each.name: {} for each in provider.iterdir()}}).encode()
    build = next((provider / version).iterdir())
    if ending == "json":
        return json.dumps({"archives": {build.name: {"url": f"{version}.zip"}}}).encode()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for file in build.iterdir():
            packed.write(file, file.name)
    return archive.getvalue()


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        name = self.path.rsplit("/", 1)[1]
        sys.stdout.write(f"{name}\n")
        sys.stdout.flush()
        body = answer(Path(sys.argv[3]), name)
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json" if name.endswith(".json") else "application/zip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[1], sys.argv[2])
    server.socket = context.wrap_socket(server.socket, server_side=True)
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
