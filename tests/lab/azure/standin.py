#!/usr/bin/env python3
"""A loopback stand-in for Azure Resource Manager, enough for the real azurerm provider (2.x to 4.x).

usage: standin.py DIR                     serve until stopped; `source DIR/env` to use it
       standin.py DIR COMMAND [ARG...]    serve while COMMAND runs with that environment

DIR holds env (also as env.json), the TLS key and certificate, requests.log and resources.json. The last one is the
"cloud": it survives restarts, so copy it to take a snapshot and delete it to start over.

Providers 2.x and early 3.x treat this as a non-public cloud, where a storage account must keep
min_tls_version "TLS1_0" and public blob access off: other values plan, but do not apply.

Some hosts cannot be set through the metadata endpoint (the login host of early 3.x, storage data
planes), so env also sets HTTPS_PROXY to this server. It answers those hosts itself, refuses all
others and never opens a connection. Needs the openssl command, and Linux for SSL_CERT_FILE.
"""

import base64
import fnmatch
import json
import os
import shlex
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import parse_qs, unquote, urlsplit

from behaviour import CLIENT, HOSTS, SUBSCRIPTION, SUFFIX, TENANT, Json
from cloud import Cloud, error


def metadata(host: str, api: str) -> Json | list[Json]:
    url = f"https://{host}/"
    cloud = {
        "name": "global",
        "resourceManager": url,
        "graph": url,
        "graphAudience": url,
        "batch": url,
        "microsoftGraphResourceId": url,
        "authentication": {"loginEndpoint": url, "audiences": [url], "tenant": "common", "identityProvider": "AAD"},
        "suffixes": {"storage": SUFFIX, "keyVaultDns": f"vault.{SUFFIX}", "sqlServerHostname": f"sql.{SUFFIX}"},
    }
    return cloud if api >= "2022" else [cloud]


def token() -> Json:
    expiry = int(time.time()) + 86400
    parts: tuple[Json, ...] = ({"alg": "none"}, {"oid": CLIENT, "appid": CLIENT, "tid": TENANT, "exp": expiry}, {})
    jwt = ".".join(base64.urlsafe_b64encode(json.dumps(p).encode()).decode().rstrip("=") for p in parts)
    return {"access_token": jwt, "token_type": "Bearer", "expires_in": "86400", "expires_on": str(expiry)}


class Handler(BaseHTTPRequestHandler):
    server: "Server"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self) -> None:
        if self.request.recv(1, socket.MSG_PEEK) == b"\x16":  # a TLS handshake rather than a proxy request
            self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        super().setup()

    def do_CONNECT(self) -> None:
        if not any(fnmatch.fnmatch(self.path.rpartition(":")[0], host) for host in HOSTS):
            return self.send_error(403)
        self.send_response(200)
        self.end_headers()
        self.setup()
        self.close_connection = False

    def serve(self) -> None:
        url, host = urlsplit(self.path), self.headers.get("Host", "")
        path = "/" + "/".join(filter(None, unquote(url.path).split("/")))
        path = path.replace("/resourcegroups/", "/resourceGroups/")
        api = parse_qs(url.query).get("api-version", [""])[0]
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body: Json | list[Json] | None
        if SUFFIX in host:  # storage data plane: reports default service properties, stores nothing
            if self.command == "GET" and "comp=properties" in url.query:
                return self.reply(200, "<StorageServiceProperties/>", "application/xml")
            status, body = error(400, "UnsupportedDataPlaneCall", path)
        elif path == "/metadata/endpoints":
            status, body = 200, metadata(host, api)
        elif path.endswith("/token"):
            status, body = 200, token()
        else:
            try:
                with self.server.lock:
                    status, body = self.server.cloud.request(self.command, path, api, json.loads(raw or "{}"))
            except (ValueError, KeyError, TypeError, AttributeError) as problem:
                status, body = error(400, "BadRequest", repr(problem))  # a 5xx would be retried for minutes
        self.reply(status, "" if body is None else json.dumps(body), "application/json")

    do_GET = do_PUT = do_PATCH = do_POST = do_DELETE = serve

    def reply(self, status: int, text: str, content_type: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        print(time.strftime("%H:%M:%S"), format % args, file=self.server.log, flush=True)


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, home: Path, log: TextIO) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(home / "cert.pem", home / "key.pem")
        self.cloud, self.lock, self.log = Cloud(home / "resources.json"), threading.Lock(), log

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], OSError):  # providers exit without closing their connections
            super().handle_error(request, client_address)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    home, command = Path(sys.argv[1]).resolve(), sys.argv[2:]
    home.mkdir(parents=True, exist_ok=True)
    cert, key = home / "cert.pem", home / "key.pem"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes",
         "-days", "7", "-subj", "/CN=arm-standin", "-keyout", key, "-out", cert,
         "-addext", "subjectAltName=IP:127.0.0.1," + ",".join("DNS:" + h for h in HOSTS)],
        check=True, capture_output=True)  # fmt: skip

    server = Server(home, (home / "requests.log").open("a"))
    address = f"127.0.0.1:{server.server_port}"
    env = {
        "ARM_METADATA_HOSTNAME": address,
        # The one name that 2.x and early 3.x both accept and look up at the metadata host.
        "ARM_ENVIRONMENT": "global",
        "ARM_SUBSCRIPTION_ID": SUBSCRIPTION,
        "ARM_TENANT_ID": TENANT,
        "ARM_CLIENT_ID": CLIENT,
        # Keep the secret set: without one the provider tries the az command, whatever ARM_USE_CLI says.
        "ARM_CLIENT_SECRET": "dummy",
        "ARM_USE_CLI": "false",
        "ARM_USE_MSI": "false",
        "ARM_SKIP_PROVIDER_REGISTRATION": "true",
        "ARM_PROVIDER_ENHANCED_VALIDATION": "false",
        "SSL_CERT_FILE": str(cert),
        "HTTPS_PROXY": f"http://{address}",
        "NO_PROXY": "127.0.0.1",
    }
    (home / "env.json").write_text(json.dumps(env))
    (home / "env").write_text("".join(f"export {k}={shlex.quote(v)}\n" for k, v in env.items()))

    threading.Thread(target=server.serve_forever, daemon=True).start()
    if command:
        sys.exit(subprocess.call(command, env={**os.environ, **env}))
    print(f"listening on {address}; source {home / 'env'}", flush=True)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pause()


if __name__ == "__main__":
    main()
