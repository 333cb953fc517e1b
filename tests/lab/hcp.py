"""A stand-in for the workspaces and state versions of HCP Terraform's published API. It runs no plans.

usage: hcp.py DIR

It prints its URL, and serves on loopback until it is ended. DIR/cert.pem is its certificate. DIR/workspaces.json has
each workspace's attributes by name, and is read for every request.
"""

import base64
import json
import ssl
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Lock
from typing import Any
from urllib.parse import parse_qs, urlsplit

Json = dict[str, Any]
HOME = Path(sys.argv[1])
WORKSPACES = HOME / "workspaces.json"
NEW_WORKSPACE = {"execution-mode": "local", "terraform-version": "latest", "tag-names": ["app"], "locked": False}
ONE_AT_A_TIME = Lock()


def refusal(status: int, title: str) -> tuple[int, Json]:
    return status, {"errors": [{"status": str(status), "title": title}]}


def workspace(name: str, attributes: Json) -> Json:
    merged = {**NEW_WORKSPACE, **attributes, "name": name}
    merged["operations"] = merged["execution-mode"] != "local"
    return {"id": f"ws-{name}", "type": "workspaces", "attributes": merged}


def state_file(name: str) -> Path:
    return HOME / f"{name}.tfstate"


class Handler(BaseHTTPRequestHandler):
    def state_version(self, name: str) -> Json:
        files = f"https://{self.headers['Host']}/files"
        attributes = {
            "hosted-state-download-url": f"{files}/{name}",
            "hosted-state-upload-url": f"{files}/{name}",
            "hosted-json-state-upload-url": f"{files}/{name}.json",
        }
        return {"data": {"id": f"sv-{name}", "type": "state-versions", "attributes": attributes}}

    def add_state_version(self, name: str, attributes: Json, is_locked: bool) -> tuple[int, Json]:
        last = json.loads(state_file(name).read_bytes()) if state_file(name).exists() else None
        if not is_locked:
            return refusal(412, "the workspace must be locked")
        if last and (last["lineage"] != attributes["lineage"] or last["serial"] > attributes["serial"]):
            return refusal(409, "the lineage or the serial does not follow the current state")
        if attributes.get("state"):
            state_file(name).write_bytes(base64.b64decode(attributes["state"]))
        return 201, self.state_version(name)

    def api(self, path: list[str], query: dict[str, list[str]], body: Json, known: Json) -> tuple[int, Json]:
        attributes = body.get("data", {}).get("attributes", {}) if isinstance(body.get("data"), dict) else {}
        match self.command, path:
            case "GET", ["ping"]:
                return 200, {}
            case "GET", ["organizations", _, "entitlement-set"]:
                return 200, {"data": {"id": "org", "type": "entitlement-sets", "attributes": {"operations": True}}}
            case "GET", ["organizations", _, "workspaces"]:
                found = [workspace(name, known[name]) for name in known if query.get("search[name]", [""])[0] in name]
                return 200, {"data": found, "meta": {"pagination": {"current-page": 1, "total-pages": 1}}}
            case "POST", ["organizations", _, "workspaces"]:
                return 201, {"data": workspace(attributes["name"], known.setdefault(attributes["name"], {}))}
            case "GET", ["organizations", _, "workspaces", name] if name in known:
                return 200, {"data": workspace(name, known[name])}
            case "GET", ["state-versions", version]:
                return 200, self.state_version(version.removeprefix("sv-"))
            case _, ["workspaces", identifier, *rest] if (name := identifier.removeprefix("ws-")) in known:
                match self.command, rest:
                    case "GET", ["current-state-version"] if state_file(name).exists():
                        return 200, self.state_version(name)
                    case "POST", ["state-versions"]:
                        return self.add_state_version(name, attributes, known[name].get("locked", False))
                    case "POST", ["actions", "lock"] if known[name].get("locked"):
                        return refusal(409, "Unable to lock workspace. The workspace is already locked.")
                    case "POST", ["actions", "lock" | "unlock" as action]:
                        known[name]["locked"] = action == "lock"
                        return 200, {"data": workspace(name, known[name])}
                    case "GET" | "PATCH", []:
                        return 200, {"data": workspace(name, known[name])}
                    case "GET", ["tag-bindings" | "effective-tag-bindings" as kind]:
                        return 200, {"data": [{"id": "tb-app", "type": kind, "attributes": {"key": "app"}}]}
                    case "GET", ["vars" | "all-vars"]:
                        return 200, {"data": [], "meta": {"pagination": {"current-page": 1, "total-pages": 1}}}
        return refusal(404, "not found")

    def route(self, body: bytes) -> tuple[int, Json | bytes]:
        url = urlsplit(self.path)
        match self.command, url.path.strip("/").split("/"):
            case "GET", [".well-known", "terraform.json"]:
                return 200, dict.fromkeys(["state.v2", "tfe.v2", "tfe.v2.1", "tfe.v2.2"], "/api/v2/")
            case "GET", ["files", name]:
                return 200, state_file(name).read_bytes()
            case "PUT", ["files", name]:
                state_file(name).write_bytes(body)
                return 200, b""
            case _, ["api", "v2", *path] if "Authorization" in self.headers:
                known = json.loads(WORKSPACES.read_text())
                answer = self.api(path, parse_qs(url.query), json.loads(body or "{}"), known)
                WORKSPACES.write_text(json.dumps(known))
                return answer
        return refusal(401, "unauthorized")

    def serve(self) -> None:
        with ONE_AT_A_TIME:
            status, answer = self.route(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.api+json" if "/api/" in self.path else "application/json")
        self.send_header("TFP-API-Version", "2.6")
        self.send_header("TFP-AppName", "HCP Terraform")
        self.end_headers()
        self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    do_GET = do_PUT = do_POST = do_PATCH = serve


if __name__ == "__main__":
    HOME.mkdir(exist_ok=True)
    WORKSPACES.write_text("{}")
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-subj",
         "/CN=hcp", "-keyout", HOME / "key.pem", "-out", HOME / "cert.pem", "-addext", "subjectAltName=IP:127.0.0.1"],
        check=True, capture_output=True)  # fmt: skip
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(HOME / "cert.pem", HOME / "key.pem")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    print(f"https://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
