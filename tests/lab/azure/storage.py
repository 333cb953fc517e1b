"""Makes Azurite the storage account `tfhop` of the Azure stand-in, with a container `state`.

usage: storage.py PORT KEY CERTIFICATE

Azurite listens on PORT, with that account's KEY and the stand-in's CERTIFICATE. This prints the URL of a proxy on
loopback, which tunnels the account's host to Azurite and refuses every other. It serves until it is ended.
"""

import base64
import hmac
import select
import socket
import ssl
import sys
from email.utils import formatdate
from http.client import HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from behaviour import SUFFIX

ACCOUNT = "tfhop"
PORT, KEY, CERTIFICATE = int(sys.argv[1]), sys.argv[2], sys.argv[3]


def create_container() -> None:
    headers = {"x-ms-date": formatdate(usegmt=True), "x-ms-version": "2021-08-06"}
    canonical = [f"{name}:{value}" for name, value in headers.items()]
    signed = "\n".join(["PUT", *[""] * 11, *canonical, f"/{ACCOUNT}/{ACCOUNT}/state", "restype:container"])
    signature = base64.b64encode(hmac.digest(base64.b64decode(KEY), signed.encode(), "sha256")).decode()
    headers["Authorization"] = f"SharedKey {ACCOUNT}:{signature}"
    connection = HTTPSConnection("127.0.0.1", PORT, context=ssl.create_default_context(cafile=CERTIFICATE))
    connection.request("PUT", f"/{ACCOUNT}/state?restype=container", headers=headers)
    if (status := connection.getresponse().status) != 201:
        sys.exit(f"Azurite answered {status}")


class Tunnel(BaseHTTPRequestHandler):
    def do_CONNECT(self) -> None:
        if self.path != f"{ACCOUNT}.blob.{SUFFIX}:443":
            return self.send_error(403)
        with socket.create_connection(("127.0.0.1", PORT)) as azurite:
            self.send_response(200)
            self.end_headers()
            other_end = {azurite: self.connection, self.connection: azurite}
            while data := (ready := select.select(list(other_end), [], [])[0][0]).recv(65536):
                other_end[ready].sendall(data)


if __name__ == "__main__":
    create_container()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Tunnel)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
